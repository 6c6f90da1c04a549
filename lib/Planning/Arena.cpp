#include "tuner/Planning/Arena.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace tuner::planning {
namespace {

/// The gaps in an arena that grows at its end.
class Gaps {
public:
  int64_t getEnd() const { return end; }

  int64_t take(int64_t bytes) {
    if (auto fit = bySize.lower_bound({bytes, 0}); fit != bySize.end()) {
      auto [size, offset] = *fit;
      remove(offset);
      add(offset + bytes, size - bytes);
      return offset;
    }
    int64_t offset = absorbGapBefore(end);
    end = offset + bytes;
    return offset;
  }

  void release(int64_t offset, int64_t bytes) {
    int64_t stop = offset + bytes;
    if (byOffset.contains(stop))
      stop += remove(stop);
    int64_t start = absorbGapBefore(offset);
    add(start, stop - start);
  }

private:
  void add(int64_t offset, int64_t bytes) {
    if (bytes == 0)
      return;
    byOffset[offset] = bytes;
    bySize.emplace(bytes, offset);
  }

  int64_t remove(int64_t offset) {
    int64_t bytes = byOffset.extract(offset).mapped();
    bySize.erase({bytes, offset});
    return bytes;
  }

  /// Removes the gap that ends at `position`, if any, and returns its start.
  int64_t absorbGapBefore(int64_t position) {
    auto next = byOffset.lower_bound(position);
    if (next == byOffset.begin())
      return position;
    auto [offset, bytes] = *std::prev(next);
    return offset + bytes == position ? position - remove(offset) : position;
  }

  std::map<int64_t, int64_t> byOffset;
  std::set<std::pair<int64_t, int64_t>> bySize;
  int64_t end = 0;
};

} // namespace

ArenaLayout layOutArena(std::span<const Allocation> allocations,
                        int64_t alignment) {
  // At one time, buffers arrive before others leave, and large ones first.
  std::vector<std::tuple<int64_t, bool, int64_t, size_t>> events;
  for (size_t index = 0; index < allocations.size(); ++index) {
    auto [bytes, first, last] = allocations[index];
    int64_t padded = (bytes + alignment - 1) / alignment * alignment;
    if (padded == 0)
      continue;
    events.emplace_back(first, false, -padded, index);
    events.emplace_back(last, true, padded, index);
  }
  std::ranges::sort(events);

  Gaps gaps;
  std::vector<int64_t> offsets(allocations.size());
  for (auto [time, leaves, bytes, index] : events) {
    if (leaves)
      gaps.release(offsets[index], bytes);
    else
      offsets[index] = gaps.take(-bytes);
  }
  return {std::move(offsets), gaps.getEnd()};
}

} // namespace tuner::planning
