// Finds the best schedule of a tiny problem.

#ifndef TUNER_PLANNING_BRANCHANDBOUND_H
#define TUNER_PLANNING_BRANCHANDBOUND_H

#include "Planning/PassGraph.h"

namespace tuner::planning {

/// The fastest ordering that ends before `record`, if there is one. Takes its
/// work from `steps`, and gives the best so far when those run out.
std::optional<Ordering> branchAndBound(const PassGraph &graph, int64_t record,
                                       int64_t &steps);

} // namespace tuner::planning

#endif // TUNER_PLANNING_BRANCHANDBOUND_H
