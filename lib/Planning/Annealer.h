// Improves the order of each stage by simulated annealing.

#ifndef TUNER_PLANNING_ANNEALER_H
#define TUNER_PLANNING_ANNEALER_H

#include "Planning/PassGraph.h"
#include "Planning/Random.h"

namespace tuner::planning {

struct AnnealingOptions {
  /// How often each task is looked at.
  int64_t sweeps = 0;
  /// The first temperature, as a share of the mean time of a pass.
  double heat = 0;
  /// A makespan at which to stop.
  int64_t goal = 0;
};

/// The work of a sweep, where timing a task is 1. Idle stages add to it.
int64_t countSweepSteps(const PassGraph &graph, const Ordering &ordering);

/// The best ordering seen, which fits the memory if `start` does.
Ordering anneal(const PassGraph &graph, Ordering start,
                const AnnealingOptions &options, Random &random);

} // namespace tuner::planning

#endif // TUNER_PLANNING_ANNEALER_H
