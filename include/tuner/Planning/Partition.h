// Cuts a chain of work into balanced stages.

#ifndef TUNER_PLANNING_PARTITION_H
#define TUNER_PLANNING_PARTITION_H

#include <cstddef>
#include <span>
#include <vector>

namespace tuner::planning {

/// A piece of a chain that stays together.
struct Link {
  /// Not negative.
  double work = 0;
  /// What a cut just before this link costs.
  double cutCost = 0;
};

/// Returns the first link of each of `stages` runs, none of them empty, such
/// that the most work in a run is as small as can be and, among such answers,
/// the cuts cost least. Needs `1 <= stages <= chain.size()`. Takes time and
/// memory proportional to at most their product.
std::vector<size_t> partition(std::span<const Link> chain, size_t stages);

} // namespace tuner::planning

#endif // TUNER_PLANNING_PARTITION_H
