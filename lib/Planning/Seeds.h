// Schedules that a search starts from.

#ifndef TUNER_PLANNING_SEEDS_H
#define TUNER_PLANNING_SEEDS_H

#include "Planning/ListScheduler.h"

#include <array>

namespace tuner::planning {

/// Chosen by a random search, each to do well where those before it do badly.
inline constexpr std::array<ListPolicy, 4> kUsualPolicies = {{
    {100, 760, 73, 150, 371, 1107, 46},
    {138, 706, 86, 328, 829, 100000, 31},
    {81, 207, 40, 183, 7774, 331, 25},
    {99, 472, 51, 246, 296, 2357, 60},
}};

/// The published schedules that fit the memory, with their placements. Their
/// backward passes are split, and their chunks too if the problem has more.
std::vector<std::pair<Placement, Ordering>>
listPublishedOrderings(const Problem &problem);

} // namespace tuner::planning

#endif // TUNER_PLANNING_SEEDS_H
