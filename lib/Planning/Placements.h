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

/// Makes a small change, which may be none.
void perturb(Placement &placement, Random &random);

/// Anneals for so many moves toward a placement that fits, and whose stages
/// have low bounds.
Placement balance(const Problem &problem, Placement placement, int64_t moves,
                  Random &random);

} // namespace tuner::planning

#endif // TUNER_PLANNING_PLACEMENTS_H
