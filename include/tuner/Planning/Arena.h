// Lays out buffers of known lifetimes in one block of memory.

#ifndef TUNER_PLANNING_ARENA_H
#define TUNER_PLANNING_ARENA_H

#include <cstdint>
#include <span>
#include <vector>

namespace tuner::planning {

/// A buffer that is in use from time `first` to time `last`, both included.
struct Allocation {
  int64_t bytes = 0;
  int64_t first = 0, last = 0;
};

struct ArenaLayout {
  /// For each allocation.
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Gives buffers that are in use at the same time disjoint ranges, which start
/// at multiples of `alignment`. Each takes the smallest gap that fits it when
/// its time comes. Takes O(n log n) time. The sizes' sum must fit an i64.
ArenaLayout layOutArena(std::span<const Allocation> allocations,
                        int64_t alignment);

} // namespace tuner::planning

#endif // TUNER_PLANNING_ARENA_H
