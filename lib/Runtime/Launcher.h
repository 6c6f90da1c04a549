// Prepares the routines of an executable, and runs them.

#ifndef TUNER_LIB_RUNTIME_LAUNCHER_H
#define TUNER_LIB_RUNTIME_LAUNCHER_H

#include "Runtime/Device.h"

namespace tuner::runtime {

class Launcher {
public:
  /// Prepares what these stages run. The executable must outlive the launcher.
  Launcher(const Executable &executable, std::span<const Stage> stages,
           Device &device);

  /// The most that a launch of these stages needs.
  int64_t getScratchBytes(std::span<const Stage> stages) const;

  /// Runs one launch of a job. An error names the launch's origin.
  void run(const Job &job, size_t index, std::byte *arena, std::byte *scratch);

private:
  struct PreparedRoutine {
    /// One for each launch. Equal contractions share theirs.
    std::vector<std::shared_ptr<Task>> tasks;
    int64_t scratchBytes = 0;
  };

  const Executable &executable;
  std::vector<PreparedRoutine> routines;
  /// Room for the operands of any launch.
  std::vector<void *> operands;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_LAUNCHER_H
