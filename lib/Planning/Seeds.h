// The list policies and the schedules that a search starts from.

#ifndef TUNER_PLANNING_SEEDS_H
#define TUNER_PLANNING_SEEDS_H

#include "Planning/ListScheduler.h"
#include "Planning/Random.h"

namespace tuner::planning {

/// A few policies, each of which does well where those before it do badly.
std::span<const ListPolicy> getUsualPolicies();

/// Redraws some of the rules that hold for all passes.
void changeRules(ListPolicy &policy, Random &random);

/// Adds or drops some exceptions.
void changeExceptions(ListPolicy &policy, int64_t chunks, Random &random);

/// The published schedules that fit the memory, with their placements. Their
/// backward passes are split, and their chunks too if the problem has more.
std::vector<std::pair<Placement, Ordering>>
listPublishedOrderings(const Problem &problem);

} // namespace tuner::planning

#endif // TUNER_PLANNING_SEEDS_H
