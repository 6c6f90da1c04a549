// A plan's predicted step, as the charts take it.

#ifndef TUNER_LIB_EXPORT_PLANCHART_H
#define TUNER_LIB_EXPORT_PLANCHART_H

#include "Analysis/Prediction.h"
#include "tuner/Charts/Chart.h"

namespace tuner {

/// Without the tables.
FailureOr<charts::Chart> chartPlan(PlanOp plan, const Prediction &prediction);

/// What each chunk holds and costs.
charts::Table tabulateChunks(PlanOp plan, const Prediction &prediction);

/// The types in which the ops of the forward and backward jobs compute.
charts::Table tabulatePrecision(PlanOp plan);

} // namespace tuner

#endif // TUNER_LIB_EXPORT_PLANCHART_H
