// Turns a plan that trains into one that only measures.

#ifndef TUNER_TRANSFORMS_EVALUATION_H
#define TUNER_TRANSFORMS_EVALUATION_H

#include "tuner/IR/Ops.h"

namespace tuner {

/// Leaves the jobs and transfers that lead to the loss, on the same stages and
/// parameters. Dropout is off, batch norms use their running statistics, and no
/// parameter changes. A cross entropy counts its labels, in the state
/// `runtime::kCorrectLabels` and `runtime::kCountedLabels`.
void reduceToEvaluation(PlanOp plan);

/// The input whose elements are the labels of the loss's cross entropy as they
/// are, or null.
StringAttr findPlainLabels(PlanOp plan);

} // namespace tuner

#endif // TUNER_TRANSFORMS_EVALUATION_H
