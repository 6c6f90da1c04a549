// `gbs`: doubles the batch on one layout until a trial fails.

#include "Trials/Paddle/Algorithms.h"
#include "Trials/Paddle/Rules.h"

#include <cmath>

namespace tuner::trials::paddle {

constexpr int64_t kMaxMicroBatch = 512;

static int64_t findDivisorUpTo(int64_t number, double bound) {
  int64_t divisor = std::lround(bound);
  while (number % divisor != 0)
    --divisor;
  return divisor;
}

/// Three near-equal factors of the GPU count. If the model does not allow them,
/// the valid ones that are nearest.
static Layout splitCluster(const Config &config) {
  int64_t gpus = config.cluster.countGpus();
  int64_t sharding = findDivisorUpTo(gpus, std::cbrt(gpus));
  int64_t mp = findDivisorUpTo(gpus / sharding, std::sqrt(gpus / sharding));
  int64_t pp = gpus / sharding / mp;
  auto getDistance = [&](const Layout &layout) {
    return std::abs(std::log2(static_cast<double>(layout.mp) /
                              static_cast<double>(mp))) +
           std::abs(std::log2(static_cast<double>(layout.pp) /
                              static_cast<double>(pp)));
  };
  Layout best{.sharding = gpus};
  for (int64_t width : listDivisors(gpus)) {
    for (int64_t depth : listDivisors(gpus / width)) {
      Layout layout{.mp = width, .sharding = gpus / width / depth, .pp = depth};
      if (!checkDegrees(config, layout) &&
          getDistance(layout) < getDistance(best))
        best = layout;
    }
  }
  return best;
}

namespace {

class Doubling : public Algorithm {
public:
  Decision decide(const Search &search) override {
    if (!search.trials.empty() && search.trials.back().fate != Fate::Ok)
      return {.reason = "a smaller batch failed"};
    for (size_t index = 0; index < search.standings.size(); ++index)
      if (search.isPending(index))
        return {index};
    return {};
  }

  std::optional<size_t> pickWinner(const Search &search) const override {
    for (size_t index = search.trials.size(); index-- > 0;)
      if (search.trials[index].fate == Fate::Ok)
        return index;
    return std::nullopt;
  }
};

} // namespace

Plan planBatchSearch(const Config &config) {
  Plan plan{.makeAlgorithm = [](const Search &) {
    return std::make_unique<Doubling>();
  }};
  Layout layout = splitCluster(config);
  layout.usesRecompute = false;
  layout.custom.resize(config.custom.size());
  for (; layout.microBatch <= kMaxMicroBatch; layout.microBatch *= 2) {
    layout.globalBatch = layout.sharding * layout.pp * layout.microBatch;
    plan.candidates.push_back({layout});
  }
  return plan;
}

} // namespace tuner::trials::paddle
