#include "Runtime/CUDA/Stepper.h"

#include "Runtime/Dataset.h"

#include <cassert>

namespace tuner::runtime::cuda {

/// All that goes between the host and these ranks in a step.
static int64_t countStagingBytes(const Executable &executable,
                                 std::span<const Stage *const> stages) {
  ScratchLayout layout;
  layout.add(sizeof(Fault));
  for (const Stage *stage : stages) {
    for (const Instruction &instruction : stage->instructions) {
      if (const auto *load = std::get_if<LoadInput>(&instruction))
        layout.add(executable.inputs[load->input].type.countBytes());
      if (std::holds_alternative<LoadRandomKey>(instruction))
        layout.add(kRandomKeyBytes);
      if (std::holds_alternative<ReportOverflow>(instruction))
        layout.addFloats(1);
      if (std::holds_alternative<ReportLoss>(instruction)) {
        layout.addFloats(1);
        layout.addFloats(1);
      }
    }
  }
  return layout.getBytes();
}

namespace {

/// Inputs and reports pass through pinned memory, each at a place of its own,
/// so that a graph can hold the copies.
class GraphStepper final : public Stepper {
public:
  GraphStepper(Gpu &gpu, Transport &transport, const FaultLog &faults,
               int64_t stagingBytes)
      : gpu(gpu), transport(transport), faults(faults),
        stagingBytes(stagingBytes), staging(gpu.allocatePinned(stagingBytes)) {}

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
  std::byte *stage(int64_t bytes) {
    const Offset offset = layout.add(bytes);
    assert(layout.getBytes() <= stagingBytes && "a copy was not counted");
    return staging.get() + offset;
  }

  /// Every step feeds and observes the same, so a graph stays valid.
  void issue(const std::function<void()> &walk) {
    layout = {};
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

  [[maybe_unused]] int64_t stagingBytes;
  std::shared_ptr<std::byte> staging;
  ScratchLayout layout;
  std::vector<std::pair<std::byte *, Producer>> feeds;
  std::vector<std::pair<std::byte *, Consumer>> observations;
  std::vector<Owned<CUevent>> events;
  std::vector<double *> stamps;

  bool hasRun = false;
  Owned<CUgraphExec> graph;
};

} // namespace

std::unique_ptr<Stepper> createStepper(Gpu &gpu, Transport &transport,
                                       const FaultLog &faults,
                                       const Executable &executable,
                                       std::span<const Stage *const> stages) {
  return std::make_unique<GraphStepper>(gpu, transport, faults,
                                        countStagingBytes(executable, stages));
}

} // namespace tuner::runtime::cuda
