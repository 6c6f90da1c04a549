#include "tuner/Planning/Partition.h"

#include <algorithm>
#include <cassert>
#include <deque>
#include <limits>

namespace tuner::planning {
namespace {

/// The work of any run of links, in constant time.
class RunningWork {
public:
  explicit RunningWork(std::span<const Link> chain) : sums(1) {
    for (const Link &link : chain)
      sums.push_back(sums.back() + link.work);
  }

  size_t size() const { return sums.size() - 1; }
  double between(size_t begin, size_t end) const {
    return sums[end] - sums[begin];
  }

  /// Whether `stages` runs of at most `limit` cover the chain.
  bool fits(size_t stages, double limit) const {
    size_t begin = 0;
    for (size_t end = 1; end <= size(); ++end) {
      if (between(begin, end) <= limit)
        continue;
      begin = end - 1;
      if (--stages == 0 || between(begin, end) > limit)
        return false;
    }
    return true;
  }

private:
  std::vector<double> sums;
};

} // namespace

/// Bisects until the bounds are neighbouring doubles, so the answer is exact.
static double findLeastLimit(const RunningWork &work, size_t stages) {
  double low = 0;
  double high = work.between(0, work.size());
  while (true) {
    double middle = low + (high - low) / 2;
    if (middle <= low || middle >= high)
      return high;
    (work.fits(stages, middle) ? high : low) = middle;
  }
}

std::vector<size_t> partition(std::span<const Link> chain, size_t stages) {
  assert(stages >= 1 && stages <= chain.size());
  constexpr double kNever = std::numeric_limits<double>::infinity();
  RunningWork work(chain);
  double limit = findLeastLimit(work, stages);

  // cost[end] is the least that covers links [0, end) with the stages so far,
  // the cut at `end` included. The last of them starts at starts[stage][end].
  size_t size = chain.size();
  std::vector<double> cost(size + 1, kNever);
  cost[0] = 0;
  std::vector<std::vector<size_t>> starts(stages,
                                          std::vector<size_t>(size + 1));
  for (std::vector<size_t> &start : starts) {
    std::vector<double> next(size + 1, kNever);
    // The starts that keep the stage within the limit, by rising cost.
    std::deque<size_t> candidates;
    for (size_t end = 1; end <= size; ++end) {
      while (!candidates.empty() && cost[candidates.back()] > cost[end - 1])
        candidates.pop_back();
      candidates.push_back(end - 1);
      while (work.between(candidates.front(), end) > limit)
        candidates.pop_front();
      start[end] = candidates.front();
      next[end] = cost[start[end]] + (end < size ? chain[end].cutCost : 0);
    }
    cost = std::move(next);
  }

  std::vector<size_t> firsts(stages);
  size_t end = size;
  for (size_t stage = stages; stage-- > 0;)
    end = firsts[stage] = starts[stage][end];
  return firsts;
}

} // namespace tuner::planning
