// Runs a plan on the cost model, without weights or generated code.

#ifndef TUNER_LIB_ANALYSIS_PREDICTION_H
#define TUNER_LIB_ANALYSIS_PREDICTION_H

#include "Analysis/Timeline.h"

namespace tuner {

/// What one rank of a stage does. All of them do the same.
struct StagePrediction {
  /// A job, an exchange or a send, in seconds from the start of the step.
  struct Span {
    Operation *op = nullptr;
    double start = 0, end = 0;
  };

  int64_t getPeakBytes() const {
    return timeline.arena.bytes + messageBytes + scratchBytes;
  }

  Timeline timeline;
  /// For each of the timeline's jobs.
  std::vector<Span> jobs;
  std::vector<Span> communication;
  /// When each time of the timeline's pieces ends.
  std::vector<double> clock;
  /// In jobs, their waits for collectives included.
  double busySeconds = 0;
  /// The copies of sent messages, if the stage runs as far ahead as it can.
  int64_t messageBytes = 0;
  /// The most that a library call needs beside its operands.
  int64_t scratchBytes = 0;
};

struct Prediction {
  /// The stage that needs the most memory.
  size_t findFullestStage() const;
  int64_t getPeakBytes() const {
    return stages[findFullestStage()].getPeakBytes();
  }

  double stepSeconds = 0;
  /// With a profile, how much of the distinct launches' time it has measured.
  std::optional<double> profiledShare;
  SmallVector<StagePrediction, 0> stages;
};

/// The result refers to the plan.
FailureOr<Prediction> predict(PlanOp plan);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_PREDICTION_H
