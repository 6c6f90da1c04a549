// A program or plan, compiled and ready to train.

#ifndef TUNER_TOOLS_TUNER_RUN_STEP_H
#define TUNER_TOOLS_TUNER_RUN_STEP_H

#include "Common/Tool.h"
#include "tuner/Codegen/Compile.h"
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
                                    const StepOptions &options);

  runtime::Trainer &getTrainer() { return *trainer; }
  int64_t countRows() const;
  /// The parameters by their names, and the rest as `stageN.NAME`.
  std::map<std::string, storage::TensorView> getState() const;
  /// What the steps so far have recorded.
  Ranges getRanges() const;
  /// From reading the file to having machine code.
  double getCompileSeconds() const { return compileSeconds; }

private:
  std::map<std::string, storage::TensorView> viewAll() const;

  runtime::Executable executable;
  std::unique_ptr<runtime::Trainer> trainer;
  std::vector<RangeProbe> probes;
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
