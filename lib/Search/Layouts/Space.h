// The layouts that a search considers, before any rule.

#ifndef TUNER_LIB_SEARCH_LAYOUTS_SPACE_H
#define TUNER_LIB_SEARCH_LAYOUTS_SPACE_H

#include "Search/Layouts/Problem.h"

namespace tuner::search {

/// The values of each dimension. An empty list stands for those that suit the
/// problem, its target and the dimensions before it.
struct Space {
  std::vector<int64_t> tensor, pipeline, data, shardingStages;
  std::vector<bool> sequenceParallel;
  std::vector<Recompute> recomputes;
  /// By their main names.
  std::vector<std::string> schedules;
  std::vector<int64_t> chunks;
  std::vector<Split> splits;
  std::vector<int64_t> microBatches;
  /// By default the first of the target's that the device has.
  std::optional<Precision> precision;
};

/// Every combination of all dimensions but the micro-batch size. A dimension
/// that has no effect, such as sharding with one replica, takes one value.
std::vector<Layout> listCombinations(const Problem &problem,
                                     const Space &space);

/// The sizes to try with one of those, in rising order.
std::vector<int64_t> listMicroBatches(const Problem &problem,
                                      const Space &space, const Layout &layout);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_LAYOUTS_SPACE_H
