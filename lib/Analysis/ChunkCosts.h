// Reads off a plan what the solver works with: its schedule, and the costs of
// its chunks in nanoseconds and bytes.

#ifndef TUNER_LIB_ANALYSIS_CHUNKCOSTS_H
#define TUNER_LIB_ANALYSIS_CHUNKCOSTS_H

#include "Analysis/Prediction.h"
#include "tuner/Planning/Cuts.h"

namespace tuner {

constexpr double kSecondsPerTick = 1e-9;

/// Saturates at over an hour, so that the solver's sums cannot overflow.
int64_t toTicks(double seconds);

/// What a job is in a schedule, if it is a forward or a backward job.
std::optional<planning::Task> getTask(JobOp job);

/// For each chunk, in a plan that `--pipeline-split` made. A whole backward
/// pass counts as an input part. Transfers are those between neighbours.
std::vector<planning::LinkCost> measureChunks(const Prediction &prediction);

/// No order of the plan's jobs takes fewer seconds.
double boundStepSeconds(PlanOp plan, const Prediction &prediction);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_CHUNKCOSTS_H
