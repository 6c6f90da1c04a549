// The memory of one rank, and its progress through a step.

#ifndef TUNER_LIB_RUNTIME_RANKRUNNER_H
#define TUNER_LIB_RUNTIME_RANKRUNNER_H

#include "Runtime/Memory.h"
#include "tuner/Runtime/Trainer.h"

namespace tuner::runtime {

class Dataset;
class Launcher;
class Transport;

/// What the ranks of a process share during a step.
struct StepContext {
  const Dataset &dataset;
  Launcher &launcher;
  Transport &transport;
  std::byte *scratch = nullptr;
  /// If not null, has an entry for each gradient that a rank reports.
  Gradients *gradients = nullptr;
  double lossSum = 0, lossCount = 0;
  bool hasOverflowed = false;
};

class RankRunner {
public:
  /// Allocates the arena, and loads parameters and constants into it.
  RankRunner(const Rank &rank, size_t index, storage::TensorSource &weights);

  void startStep() { next = 0; }
  bool isDone() const { return next == rank.instructions.size(); }

  /// Runs until the step ends or a message has yet to arrive. Returns whether
  /// it got any further.
  bool advance(StepContext &context);

  /// Says what a rank that is not done waits for.
  std::string describeWait() const;

  storage::TensorView view(const PlacedTensor &tensor) const {
    return {tensor.type,
            {arena.data() + tensor.offset,
             static_cast<size_t>(tensor.type.countBytes())}};
  }

private:
  // Each returns whether the instruction is complete.
  bool execute(const RunJob &job, StepContext &context) const;
  bool execute(const LoadInput &load, StepContext &context) const;
  bool execute(const LoadRandomKey &load, StepContext &context) const;
  bool execute(const Send &send, StepContext &context) const;
  bool execute(const Receive &receive, StepContext &context) const;
  bool execute(const ReportLoss &report, StepContext &context) const;
  bool execute(const ReportOverflow &report, StepContext &context) const;
  bool execute(const ReportGradients &report, StepContext &context) const;

  const Rank &rank;
  size_t index;
  PageBuffer arena;
  size_t next = 0;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_RANKRUNNER_H
