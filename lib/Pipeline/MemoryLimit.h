// Recomputes, on each stage, as little as lets it fit its memory.

#ifndef TUNER_LIB_PIPELINE_MEMORYLIMIT_H
#define TUNER_LIB_PIPELINE_MEMORYLIMIT_H

#include "Pipeline/Placement.h"

namespace tuner {

/// Rewrites the program, and annotates it with `placement`. `assemble` makes
/// the plan of such a program, and is tried on copies.
LogicalResult
recomputeToFit(const Dataflow &dataflow, const Placement &placement,
               int64_t limit,
               function_ref<FailureOr<PlanOp>(ProgramOp)> assemble);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_MEMORYLIMIT_H
