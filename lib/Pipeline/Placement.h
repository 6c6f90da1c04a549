// Decides which stage each op runs on. It leaves the IR alone.

#ifndef TUNER_LIB_PIPELINE_PLACEMENT_H
#define TUNER_LIB_PIPELINE_PLACEMENT_H

#include "Analysis/Dataflow.h"

namespace tuner {

/// Forward values only flow to later stages, and backward values to earlier
/// ones. The objective is on the last stage.
struct Placement {
  explicit Placement(int64_t stages = 1) : stages(stages) {}

  int64_t stages;
  DenseMap<Operation *, int64_t> stageOf;
};

/// Places every live op but the recomputed ones, which run where they are
/// needed. Without `stages`, the annotations say how many.
FailureOr<Placement> placeOps(const Dataflow &dataflow,
                              std::optional<int64_t> stages);

/// Records the stages of `ops` as their `tuner.stage`.
void annotate(ArrayRef<Operation *> ops, const Placement &placement);

/// Places the anchored forward ops so that the stages' FLOPs are balanced.
FailureOr<Placement> balanceForwardOps(const Dataflow &dataflow,
                                       int64_t stages);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_PLACEMENT_H
