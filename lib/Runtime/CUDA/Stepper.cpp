#include "Runtime/CUDA/Stepper.h"

namespace tuner::runtime::cuda {
namespace {

/// Inputs and reports pass through pinned memory, each at a place of its own,
/// so that a graph can hold the copies.
class GraphStepper final : public Stepper {
public:
  GraphStepper(Gpu &gpu, Transport &transport, const FaultLog &faults)
      : gpu(gpu), transport(transport), faults(faults) {}

  void run(const std::function<void()> &walk, bool isUsual) override {
    if (isUsual && graph) {
      for (const auto &[bytes, produce] : feeds)
        produce(bytes);
      TUNER_CUDA(cuGraphLaunch, graph.get(), gpu.getStream());
    } else if (isUsual && hasRun) {
      graph = capture(walk);
      TUNER_CUDA(cuGraphLaunch, graph.get(), gpu.getStream());
    } else {
      // What allocates does so now, since it cannot while it is captured.
      issue(walk);
      hasRun = true;
    }
    wait();
    readStamps();
    for (const auto &[bytes, consume] : observations)
      consume(bytes);
  }

  void feed(std::byte *destination, int64_t bytes, Producer produce) override {
    std::byte *place = stage(bytes);
    produce(place);
    gpu.copy(place, destination, bytes);
    feeds.emplace_back(place, std::move(produce));
  }

  void observe(const std::byte *source, int64_t bytes,
               Consumer consume) override {
    std::byte *place = stage(bytes);
    gpu.copy(source, place, bytes);
    observations.emplace_back(place, std::move(consume));
  }

  void stamp(double &seconds) override {
    if (stamps.size() == events.size())
      events.push_back(createEvent(/*isTimed=*/true));
    TUNER_CUDA(cuEventRecord, events[stamps.size()].get(), gpu.getStream());
    stamps.push_back(&seconds);
  }

private:
  struct Buffers {
    std::vector<std::shared_ptr<std::byte>> all;
    size_t used = 0;
  };

  std::byte *stage(int64_t bytes) {
    auto &[buffers, used] = staging[bytes];
    if (used == buffers.size())
      buffers.push_back(gpu.allocatePinned(bytes));
    return buffers[used++].get();
  }

  /// Where there is a graph, all steps take the same places, so it stays valid.
  void issue(const std::function<void()> &walk) {
    for (auto &[bytes, buffers] : staging)
      buffers.used = 0;
    feeds.clear();
    observations.clear();
    stamps.clear();
    gpu.zero(faults.getRecord(), sizeof(Fault));
    walk();
    observe(faults.getRecord(), sizeof(Fault), [this](const std::byte *fault) {
      faults.check(*reinterpret_cast<const Fault *>(fault));
    });
  }

  Owned<CUgraphExec> capture(const std::function<void()> &walk) {
    // NCCL's own threads go on using the driver meanwhile.
    TUNER_CUDA(cuStreamBeginCapture, gpu.getStream(),
               CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    CUgraph captured = nullptr;
    try {
      issue(walk);
    } catch (...) {
      if (getDriver().cuStreamEndCapture(gpu.getStream(), &captured) ==
          CUDA_SUCCESS)
        Release()(captured);
      throw;
    }
    TUNER_CUDA(cuStreamEndCapture, gpu.getStream(), &captured);
    const Owned<CUgraph> owned(captured);
    CUgraphExec runnable = nullptr;
    TUNER_CUDA(cuGraphInstantiateWithFlags, &runnable, captured, 0);
    return Owned<CUgraphExec>(runnable);
  }

  /// Blocking would miss a failure of the network, which ends no kernel.
  void wait() {
    CUresult status = getDriver().cuStreamQuery(gpu.getStream());
    while (status == CUDA_ERROR_NOT_READY) {
      transport.poll();
      status = getDriver().cuStreamQuery(gpu.getStream());
    }
    check(status, "the step");
  }

  /// Times count from the first launch.
  void readStamps() {
    for (size_t index = 0; index < stamps.size(); ++index) {
      float milliseconds = 0;
      TUNER_CUDA(cuEventElapsedTime, &milliseconds, events.front().get(),
                 events[index].get());
      *stamps[index] = milliseconds / 1e3;
    }
    stamps.clear();
  }

  Gpu &gpu;
  Transport &transport;
  const FaultLog &faults;

  /// By size.
  std::map<int64_t, Buffers> staging;
  std::vector<std::pair<std::byte *, Producer>> feeds;
  std::vector<std::pair<std::byte *, Consumer>> observations;
  std::vector<Owned<CUevent>> events;
  std::vector<double *> stamps;

  bool hasRun = false;
  Owned<CUgraphExec> graph;
};

} // namespace

std::unique_ptr<Stepper> createStepper(Gpu &gpu, Transport &transport,
                                       const FaultLog &faults) {
  return std::make_unique<GraphStepper>(gpu, transport, faults);
}

} // namespace tuner::runtime::cuda
