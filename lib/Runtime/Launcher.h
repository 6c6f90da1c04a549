// Prepares the routines of an executable, and runs them.

#ifndef TUNER_LIB_RUNTIME_LAUNCHER_H
#define TUNER_LIB_RUNTIME_LAUNCHER_H

#include "Runtime/Task.h"
#include "tuner/Runtime/Executable.h"

namespace tuner::runtime {

class Launcher {
public:
  /// The executable must outlive the launcher.
  explicit Launcher(const Executable &executable);

  int64_t getScratchBytes(const RunJob &job) const {
    return routines[job.routine].scratchBytes;
  }

  /// An error names the origin of the launch that failed.
  void run(const RunJob &job, std::byte *arena, std::byte *scratch);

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
