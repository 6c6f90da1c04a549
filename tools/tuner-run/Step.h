// A program or plan, compiled and ready to train.

#ifndef TUNER_TOOLS_TUNER_RUN_STEP_H
#define TUNER_TOOLS_TUNER_RUN_STEP_H

#include "Common/Tool.h"
#include "tuner-run/Team.h"
#include "tuner/Codegen/Compile.h"
#include "tuner/Export/Measurement.h"
#include "tuner/Runtime/Trainer.h"
#include "tuner/Transforms/RangeProbes.h"

#include <chrono>

namespace tuner {

struct StepOptions {
  CompileOptions compile;
  runtime::TrainerOptions trainer;
  /// By default the file that the program was imported from.
  std::string weights;
  /// Must not be the weights.
  std::vector<std::string> outputs;
  bool recordsRanges = false;
};

class Step {
public:
  /// Returns null after a diagnostic, or throws. `data` must outlive the step.
  static std::unique_ptr<Step> load(StringRef path, storage::TensorSource &data,
                                    const StepOptions &options, Team &team);

  runtime::Trainer &getTrainer() { return *trainer; }
  /// The parameters by their names, and the rest as `stageN.NAME`. Here and
  /// below, all of the team take part, and the leader gets the values.
  std::map<std::string, runtime::Tensor> collectState();
  /// What the steps so far have recorded.
  Ranges collectRanges();
  /// Empty unless the trainer times its launches.
  const LaunchIndex &getLaunches() const { return launches; }
  /// From reading the file to having machine code.
  double getCompileSeconds() const { return compileSeconds; }

private:
  LogicalResult compile(StringRef path, const StepOptions &options);

  runtime::Executable executable;
  std::unique_ptr<runtime::Trainer> trainer;
  std::vector<RangeProbe> probes;
  LaunchIndex launches;
  std::filesystem::path weightsPath;
  double compileSeconds = 0;
};

/// Measures the time since it was made.
class Stopwatch {
public:
  double getSeconds() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_RUN_STEP_H
