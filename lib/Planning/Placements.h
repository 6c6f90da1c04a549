// Proposes assignments of chunks to stages.

#ifndef TUNER_PLANNING_PLACEMENTS_H
#define TUNER_PLANNING_PLACEMENTS_H

#include "Planning/PassGraph.h"
#include "Planning/Random.h"

namespace tuner::planning {

/// Renumbers stages with equal limits in the order of their first chunks, so
/// that placements which differ in nothing else become equal.
Placement normalize(const Problem &problem, Placement placement);

/// Every normal placement, or none if there are more than `most`.
std::vector<Placement> listAllPlacements(const Problem &problem, size_t most);

/// The V, the loop, consecutive chunks, and one that evens out memory.
std::vector<Placement> listUsualPlacements(const Problem &problem);

/// A V on the first `arms` stages, and in its middle the other stages with
/// consecutive chunks. These save transfers, and cost warm-up and memory.
Placement placeInU(const Problem &problem, int32_t arms);

/// Makes a small change, which may be none.
void perturb(Placement &placement, Random &random);

struct BalanceOptions {
  int64_t moves = 0;
  /// A makespan that no placement beats.
  int64_t goal = 0;
  /// The first temperature, as a share of the mean time of a pass. At 0 only
  /// moves that help are made.
  double heat = 0;
  /// How much the time of one micro-batch counts.
  int64_t latencyPercent = 0;
  /// The share of moves that trade a chunk of the worst stage. Other moves
  /// stray further from the placement's shape, whose merits a bound may miss.
  int32_t focusPercent = 25;
};

/// Anneals toward a placement that fits, and whose stages have low bounds.
Placement balance(const Problem &problem, Placement placement,
                  const BalanceOptions &options, Random &random);

/// Looks for a placement that fits the memory. It tries all, unless they are
/// many.
Placement pack(const Problem &problem, Random &random);

} // namespace tuner::planning

#endif // TUNER_PLANNING_PLACEMENTS_H
