#include "Runtime/Device.h"

#include "Runtime/CPU/Tasks.h"
#include "Runtime/Parallel.h"

#include <chrono>

namespace tuner::runtime {
namespace {

/// Does everything at once.
class CpuStepper final : public Stepper {
public:
  void run(const std::function<void()> &walk, bool /*isUsual*/) override {
    start = Clock::now();
    walk();
  }

  void feed(std::byte *destination, int64_t /*bytes*/,
            Producer produce) override {
    produce(destination);
  }

  void observe(const std::byte *source, int64_t /*bytes*/,
               Consumer consume) override {
    consume(source);
  }

  void stamp(double &seconds) override {
    seconds = std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start;
};

class CpuDevice final : public Device {
public:
  explicit CpuDevice(const Executable &executable) : executable(executable) {}

  Memory &getMemory() override { return getHostMemory(); }

  std::unique_ptr<Task> prepare(const Launch &launch) override {
    return std::visit([&](const auto &work) { return prepareWork(work); },
                      launch.work);
  }

  std::unique_ptr<Transport>
  connect(std::unique_ptr<Transport> hosts) override {
    return hosts;
  }

  std::unique_ptr<Stepper> createStepper(Transport & /*transport*/) override {
    return std::make_unique<CpuStepper>();
  }

private:
  std::unique_ptr<Task> prepareWork(const KernelCall &call) const {
    return makeTask([kernel = executable.kernels[call.kernel],
                     threads = chooseThreads(call.elements),
                     items = call.items](void *const *operands) {
      parallelFor(threads, items, [&](int64_t begin, int64_t end) {
        kernel(operands, begin, end);
      });
    });
  }

  template <typename Work>
  std::unique_ptr<Task> prepareWork(const Work &work) const {
    return runtime::prepare(work);
  }

  const Executable &executable;
};

} // namespace

std::unique_ptr<Device> createCpuDevice(const Executable &executable) {
  if (executable.machineCode.instructions > findInstructionSet())
    throw storage::Error("the step was compiled for " +
                         getName(executable.machineCode.instructions) +
                         ", which this CPU does not have");
  return std::make_unique<CpuDevice>(executable);
}

} // namespace tuner::runtime
