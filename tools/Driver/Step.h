// A program, plan or bundle, ready to train.

#ifndef TUNER_TOOLS_DRIVER_STEP_H
#define TUNER_TOOLS_DRIVER_STEP_H

#include "Driver/Data.h"
#include "Driver/Frontend.h"

#include <chrono>

namespace tuner {

struct Score {
  int64_t step = 0;
  double loss = 0;
  /// If the loss is a cross entropy.
  std::optional<double> accuracy;
};

/// What the steps of a run are made from. It must outlive them.
struct Sources {
  const Flags &flags;
  Team &team;
  Frontend &frontend;
  Data data, evalData;
  /// Takes the place of the weights if it is not null.
  std::unique_ptr<storage::TensorSource> checkpoint;
};

/// All of the team take part in each call, and the leader gets the values.
class Step {
public:
  /// Returns null after a diagnostic, or throws.
  static std::unique_ptr<Step> load(const std::string &path,
                                    const Sources &sources);

  runtime::Trainer &getTrainer() { return *trainer; }
  const runtime::Executable &getExecutable() const { return bundle.training; }
  runtime::Tensors collectCheckpoint();
  /// Needs data to evaluate on.
  Score evaluate();

  /// The file that the program was imported from, or nothing.
  const std::string &getModel() const { return bundle.model; }
  bool timesLaunches() const { return options.timesLaunches; }
  /// From reading the file to having machine code.
  double getCompileSeconds() const { return compileSeconds; }

private:
  bool read(const std::string &path, const Sources &sources);
  void checkUse(const std::string &path, const Sources &sources);
  void createTrainers(const Sources &sources);

  runtime::Bundle bundle;
  /// A bundle's file, if it has weights and they are needed.
  std::unique_ptr<storage::TensorSource> weights;
  runtime::TrainerOptions options;
  std::unique_ptr<runtime::Trainer> trainer, evaluator;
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

#endif // TUNER_TOOLS_DRIVER_STEP_H
