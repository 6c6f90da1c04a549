// Times a schedule from the costs of its chunks, and finds a fast one.

#ifndef TUNER_PLANNING_SOLVER_H
#define TUNER_PLANNING_SOLVER_H

#include "tuner/Planning/Schedule.h"

namespace tuner::planning {

/// What one micro-batch costs on a chunk, in any units. Each may be zero.
struct ChunkCost {
  /// A whole backward pass takes the sum of its parts.
  int64_t forward = 0, backwardInput = 0, backwardWeight = 0;
  /// Forward takes `activation`. The input part swaps it for `stash`, which may
  /// be larger, and the weight part frees that. A whole backward frees it.
  int64_t activation = 0, stash = 0;
  /// The time that a value or its gradient takes between this chunk and the
  /// next, if they are on different stages. It keeps no stage busy.
  int64_t transfer = 0;
};

struct StageLimits {
  /// For activations and stashes.
  int64_t memory = INT64_MAX;
  /// A pass of time `t` takes `ceil(t * timePercent / 100)` here.
  int64_t timePercent = 100;
};

struct Problem {
  /// Each stage gets as many as the others.
  std::vector<ChunkCost> chunks;
  std::vector<StageLimits> stages;
  int32_t microBatches = 1;
};

struct Timing {
  int64_t makespan = 0;
  /// For each stage: when each task starts and ends, and the most that it
  /// holds.
  std::vector<std::vector<int64_t>> starts, ends;
  std::vector<int64_t> peakMemory;
};

/// Runs each task as early as it can. The schedule must have passed
/// `checkSchedule`, and have the problem's chunks and stages.
Timing simulate(const Problem &problem, const Schedule &schedule);

/// The stage of each chunk, if the chunks go round the stages again and again,
/// and if they go back and forth. torchtitan can build these two.
std::vector<int32_t> placeLooped(int32_t stages, int32_t chunks);
std::vector<int32_t> placeInV(int32_t stages, int32_t chunks);

struct SolverOptions {
  /// Multiplies the work of the search, which is counted in steps and not in
  /// time. At 1 it takes some seconds. At 0 it makes a few list schedules for
  /// each placement, in about 0.3 microseconds for each task.
  double effort = 1;
  /// The placements to choose from. With none, any.
  std::vector<std::vector<int32_t>> placements;
};

struct Solution {
  /// Every backward is split, and each chunk does each kind of work in the
  /// order of the micro-batches.
  Schedule schedule;
  int64_t makespan = 0;
};

/// The fastest schedule found within the memory limits, or nothing if not even
/// one micro-batch at a time fits. Equal arguments give equal results. Among
/// very many placements it may miss one that fits only just.
std::optional<Solution> solve(const Problem &problem,
                              const SolverOptions &options);

/// No schedule that fits, with one of these placements or with none given any,
/// ends earlier. If plainly none fits, it is the bound without memory limits.
int64_t findLowerBound(const Problem &problem,
                       const std::vector<std::vector<int32_t>> &placements);

} // namespace tuner::planning

#endif // TUNER_PLANNING_SOLVER_H
