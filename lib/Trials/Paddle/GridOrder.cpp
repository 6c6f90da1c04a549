// The order in which `grid` takes its candidates.

#include "Trials/Paddle/Algorithms.h"
#include "Trials/Paddle/Rules.h"

#include <algorithm>
#include <numeric>

namespace tuner::trials::paddle {

namespace {

class GridOrder : public Algorithm {
public:
  GridOrder(const Config &config, const std::vector<Candidate> &candidates)
      : prior(config.prior), awaitsBaseline(config.needsBaseline),
        order(candidates.size()) {
    for (const Candidate &candidate : candidates)
      layouts.push_back(candidate.layout);
    std::iota(order.begin(), order.end(), 0);
    // The one that is likeliest to fit comes first.
    if (awaitsBaseline)
      sortBy([](const Layout &layout) {
        return std::tuple(-layout.mp, -layout.pp, -layout.vpp, -layout.sharding,
                          -layout.stage, layout.microBatch,
                          layout.getRecompute() == Recompute::Off);
      });
    applyPrior();
  }

  Decision decide(const Search &search) override {
    if (awaitsBaseline && !search.trials.empty() &&
        search.trials.back().fate == Fate::Ok) {
      awaitsBaseline = false;
      sortBy([](const Layout &layout) { return -layout.microBatch; });
      applyPrior();
    }
    for (; next < order.size(); ++next)
      if (search.isPending(order[next]))
        return {order[next]};
    return {};
  }

private:
  /// Keeps the order of equals, and starts from the front again.
  template <typename GetKey>
  void sortBy(GetKey getKey) {
    std::multimap<std::invoke_result_t<GetKey, Layout>, size_t> sorted;
    for (size_t candidate : order)
      sorted.emplace(getKey(layouts[candidate]), candidate);
    std::ranges::transform(sorted, order.begin(),
                           [](const auto &entry) { return entry.second; });
    next = 0;
  }

  void applyPrior() {
    sortBy([&](const Layout &layout) {
      return std::ranges::find_if(prior, [&](const Pattern &pattern) {
        return pattern.matches(layout);
      });
    });
  }

  std::vector<Pattern> prior;
  bool awaitsBaseline;
  std::vector<Layout> layouts;
  std::vector<size_t> order;
  size_t next = 0;
};

} // namespace

Plan planGrid(Config &config) {
  Plan plan{listGrid(config)};
  estimateMemory(config, plan.candidates);
  // Another algorithm draws its own conclusions from the trials.
  if (config.algorithm != "grid")
    return plan;
  plan.rules = makeHistoryRules(config, plan.candidates);
  plan.makeAlgorithm =
      [order = GridOrder(config, plan.candidates)](const Search &) {
        return std::make_unique<GridOrder>(order);
      };
  return plan;
}

} // namespace tuner::trials::paddle
