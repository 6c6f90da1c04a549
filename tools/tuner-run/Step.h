// A program or plan, compiled and ready to train.

#ifndef TUNER_TOOLS_TUNER_RUN_STEP_H
#define TUNER_TOOLS_TUNER_RUN_STEP_H

#include "Common/Tool.h"
#include "tuner-run/Data.h"
#include "tuner-run/Flags.h"
#include "tuner/Export/Measurement.h"
#include "tuner/Runtime/Checkpoint.h"
#include "tuner/Transforms/RangeProbes.h"

#include <chrono>

namespace tuner {

struct Score {
  int64_t step = 0;
  double loss = 0;
  /// If the loss is a cross entropy.
  std::optional<double> accuracy;
};

/// All of the team take part in each call, and the leader gets the values.
class Step {
public:
  struct Sources {
    /// These must outlive the step.
    Data data, evalData;
    /// Takes the place of the weights if it is not null.
    std::unique_ptr<storage::TensorSource> checkpoint;
  };

  /// Returns null after a diagnostic, or throws.
  static std::unique_ptr<Step> load(StringRef path, const Flags &flags,
                                    const Sources &sources, Team &team);

  runtime::Trainer &getTrainer() { return *trainer; }
  runtime::Tensors collectParameters();
  runtime::Tensors collectState();
  runtime::Tensors collectCheckpoint();
  /// What the steps so far have recorded.
  Ranges collectRanges();
  /// Needs data to evaluate on.
  Score evaluate();

  /// The file that the program was imported from, or nothing.
  const std::filesystem::path &getModel() const { return model; }
  /// Empty unless the trainer times its launches.
  const LaunchIndex &getLaunches() const { return launches; }
  /// From reading the file to having machine code.
  double getCompileSeconds() const { return compileSeconds; }

private:
  LogicalResult compile(StringRef path, const Flags &flags);
  void checkUse(StringRef path, const Flags &flags, const Sources &sources);

  runtime::Executable executable, evaluation;
  runtime::TrainerOptions options;
  std::unique_ptr<runtime::Trainer> trainer, evaluator;
  std::vector<RangeProbe> probes;
  LaunchIndex launches;
  std::filesystem::path model;
  std::string plainLabels;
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
