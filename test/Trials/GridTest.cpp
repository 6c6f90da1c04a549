#include "../Storage/TestSupport.h"
#include "Trials/Paddle/Algorithms.h"
#include "Trials/Paddle/Rules.h"

#include <random>
#include <set>
#include <utility>

using namespace tuner::trials;
using namespace tuner::trials::paddle;
using tuner::storage::failsWith;

static Config drawConfig(std::mt19937 &random) {
  auto draw = [&](std::vector<int64_t> values) {
    return values[random() % values.size()];
  };
  Config config{.cluster = {draw({1, 2, 3}), draw({2, 4})}};
  config.model = {{"num_layers", draw({6, 8, 12})},
                  {"num_attention_heads", draw({2, 6, 8})}};
  config.globalBatch = draw({12, 24, 48});
  config.startsWithFastest = draw({0, 1});
  config.limitsMp = draw({0, 1});
  config.limitsPp = draw({0, 1});
  return config;
}

static bool isValid(const Config &config, const Layout &layout) {
  auto [nodes, perNode, device] = config.cluster;
  int64_t steps = layout.countMicroBatches();
  return layout.countGpus() == nodes * perNode &&
         steps * layout.countReplicas() * layout.microBatch ==
             layout.globalBatch &&
         config.getSize("num_attention_heads") % layout.mp == 0 &&
         config.getSize("num_layers") % (layout.pp * layout.vpp) == 0 &&
         (!config.limitsMp || perNode % layout.mp == 0) &&
         (!config.limitsPp || nodes == 1 || layout.pp <= nodes + 1) &&
         (layout.vpp == 1 || (layout.pp > 2 && steps % layout.pp == 0)) &&
         steps >= layout.pp &&
         (layout.sharding == 1
              ? layout.stage == (config.startsWithFastest ? 1 : 3)
              : layout.stage == 1 || layout.pp == 1);
}

static std::vector<Layout> listByBruteForce(const Config &config) {
  std::vector<Layout> layouts;
  for (int code = 0; code < 12 * 12 * 12 * 3 * 48 * 4; ++code) {
    int64_t rest = code;
    auto take = [&](int64_t count) {
      return std::exchange(rest, rest / count) % count + 1;
    };
    Layout layout{take(12), take(12), take(12), 1, take(3), take(48), take(4)};
    layout.dp = config.cluster.countGpus() / layout.countGpus();
    layout.globalBatch = *config.globalBatch;
    if (layout.dp > 0 && isValid(config, layout))
      layouts.push_back(layout);
  }
  return layouts;
}

TEST(Grid, HasEachValidLayoutOnce) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 12; ++round) {
    Config config = drawConfig(random);
    std::multiset<Layout> listed;
    for (const Candidate &candidate : listGrid(config))
      if (!candidate.pruning)
        listed.insert(candidate.layout);
    std::vector<Layout> expected = listByBruteForce(config);
    EXPECT_EQ(listed, std::multiset(expected.begin(), expected.end())) << round;
  }
}

/// A model in which the rules' assumptions hold, with a bubble.
static std::pair<double, double> getTimeAndMemory(const Layout &layout) {
  auto level = static_cast<double>(layout.getRecompute());
  auto batch = static_cast<double>(layout.microBatch);
  double bubble = static_cast<double>(layout.pp - 1) /
                  static_cast<double>(layout.countMicroBatches() * layout.vpp);
  double interleaving =
      layout.vpp > 1 ? 1 + 1 / static_cast<double>(layout.vpp) : 1;
  return {(1 + 0.1 * level) * (1 + 0.2 / batch) * (1 + bubble) *
              (1 + 0.1 * static_cast<double>(layout.stage + layout.mp)) /
              std::sqrt(static_cast<double>(layout.pp)),
          batch * interleaving / (1 + level) / static_cast<double>(layout.mp) +
              4 / static_cast<double>(layout.mp * layout.pp * layout.stage)};
}

TEST(Grid, HistoryRulesNeverPruneTheBest) {
  std::seed_seq seed{2};
  std::mt19937 random(seed);
  size_t pruned = 0;
  for (int round = 0; round < 40; ++round) {
    Config config = drawConfig(random);
    config.recomputeSwitches = {true, false};
    config.granularities = {Recompute::Full, Recompute::CoreAttention};
    std::vector<Candidate> candidates = listGrid(config);
    std::erase_if(candidates,
                  [](const Candidate &each) { return each.pruning; });
    std::ranges::shuffle(candidates, random);
    std::vector<PruneRule> rules = makeHistoryRules(config, candidates);
    double limit = 1.5 + static_cast<double>(random() % 40) / 10;
    double best = 1e9;
    double found = 1e9;

    Search search{.standings = std::vector<Standing>(candidates.size())};
    for (size_t index = 0; index < candidates.size(); ++index) {
      auto [time, memory] = getTimeAndMemory(candidates[index].layout);
      Fate fate = memory > limit ? Fate::OutOfMemory : Fate::Ok;
      double score = fate == Fate::Ok ? time : 1e9;
      best = std::min(best, score);
      Standing &standing = search.standings[index];
      for (const PruneRule &rule : rules)
        if (std::optional<Pruning> pruning = rule(search, index))
          standing = {.fate = Fate::Pruned, .presumed = pruning->presumed};
      if (standing.presumed) {
        ASSERT_EQ(standing.presumed, fate);
        ++pruned;
        continue;
      }
      standing = {.fate = fate, .trial = search.trials.size()};
      search.trials.push_back({.candidate = index, .fate = fate});
      found = std::min(found, score);
    }
    EXPECT_EQ(found, best) << round;
  }
  EXPECT_GT(pruned, 1000U);
}

TEST(Pattern, ReadsWholeNumbersAndStars) {
  Layout layout{.mp = 4, .pp = 16, .stage = 2, .usesRecompute = true};
  layout.granularity = Recompute::FullAttention;
  for (const char *text : {"pp16", "mp4_pp*_recompute1", "granularity*", "mbs*",
                           "granularity1", "stage2_dp1"})
    EXPECT_TRUE(Pattern(text).matches(layout)) << text;
  for (const char *text : {"pp1", "mp4_dp*", "stage*", "recompute0", "vpp*"})
    EXPECT_FALSE(Pattern(text).matches(layout)) << text;
  for (const char *text : {"tp4", "mp", "mp4x", "mp4_"})
    EXPECT_THAT([&] { return Pattern(text); }, failsWith(text, "number or *"));
}
