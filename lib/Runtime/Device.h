// What the ranks of a process compute on: its CPU, or one GPU.

#ifndef TUNER_LIB_RUNTIME_DEVICE_H
#define TUNER_LIB_RUNTIME_DEVICE_H

#include "Runtime/Memory.h"
#include "Runtime/Mesh.h"
#include "Runtime/Task.h"
#include "Runtime/Transport.h"
#include "tuner/Runtime/Processes.h"

namespace tuner::runtime {

struct RankRange {
  size_t first = 0, count = 0;
};

/// The ranks of this process: its own among `processes`, or else all.
inline RankRange getLocalRanks(const Executable &executable,
                               const Processes *processes) {
  return processes ? RankRange{processes->getRank(), 1}
                   : RankRange{0, countRanks(executable)};
}

/// The host's part in a step. A GPU records a step once and replays it, so the
/// host says what it gives and takes, and is called back for that in each step.
class Stepper {
public:
  using Producer = std::function<void(std::byte *)>;
  using Consumer = std::function<void(const std::byte *)>;

  virtual ~Stepper() = default;

  /// Runs a step to its end. `walk` issues its work. It need not be called if
  /// the step `isUsual`, which says that all such steps issue the same.
  virtual void run(const std::function<void()> &walk, bool isUsual) = 0;

  // The rest is for `walk`.

  /// `produce` may be called as early as the start of the step.
  virtual void feed(std::byte *destination, int64_t bytes,
                    Producer produce) = 0;
  /// `consume` gets the bytes as they are now, perhaps as late as its end.
  virtual void observe(const std::byte *source, int64_t bytes,
                       Consumer consume) = 0;
  /// By the end of a step that is not usual, `seconds` holds the time from
  /// about its start to this point.
  virtual void stamp(double &seconds) = 0;
};

/// It must outlive all that it makes.
class Device {
public:
  virtual ~Device() = default;

  virtual Memory &getMemory() = 0;

  /// The launch must outlive the task.
  virtual std::unique_ptr<Task> prepare(const Launch &launch) = 0;

  /// All processes call this together. It turns a transport between the memory
  /// of their hosts into one between that of their devices.
  virtual std::unique_ptr<Transport>
  connect(std::unique_ptr<Transport> hosts) = 0;

  /// The transport must outlive the stepper.
  virtual std::unique_ptr<Stepper> createStepper(Transport &transport) = 0;

  virtual std::vector<std::string> getWarnings() const { return {}; }
};

// Each throws if this machine, or this build, cannot run the executable, which
// must outlive the device. All `processes`, if given, call it together.
std::unique_ptr<Device> createCpuDevice(const Executable &executable);
std::unique_ptr<Device> createCudaDevice(const Executable &executable,
                                         Processes *processes);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_DEVICE_H
