// Sums of one number from each stage, which all stages get.

#ifndef TUNER_LIB_PIPELINE_VOTES_H
#define TUNER_LIB_PIPELINE_VOTES_H

#include "Pipeline/Steps.h"

namespace tuner {

struct Vote {
  /// The stage's own `tensor<f32>`, and the slot for the sum.
  Value term;
  SlotOp verdict;
};

/// Takes a vote for each stage, whose term is a value in its job of this kind.
/// All sums of a step travel in the same two messages.
void sumOverStages(StageBuilders &stages, JobKind kind, ArrayRef<Vote> votes);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_VOTES_H
