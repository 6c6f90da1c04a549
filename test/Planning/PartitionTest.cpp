#include "tuner/Planning/Partition.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <utility>

namespace tuner::planning {

using testing::ElementsAre;

/// The most work in a stage, then the cost of the cuts. Less is better.
using Score = std::pair<double, double>;

static Score score(std::span<const Link> chain,
                   std::span<const size_t> firsts) {
  Score result;
  double work = 0;
  for (size_t link = 0; link < chain.size(); ++link) {
    if (link > 0 && std::ranges::binary_search(firsts, link)) {
      work = 0;
      result.second += chain[link].cutCost;
    }
    work += chain[link].work;
    result.first = std::max(result.first, work);
  }
  return result;
}

/// Tries every set of cuts.
static Score findBestScore(std::span<const Link> chain, size_t stages) {
  Score best(std::numeric_limits<double>::infinity(), 0);
  for (unsigned set = 1; set < 1U << chain.size(); set += 2) {
    if (std::cmp_not_equal(std::popcount(set), stages))
      continue;
    std::vector<size_t> firsts;
    for (size_t link = 0; link < chain.size(); ++link)
      if ((set >> link & 1) != 0)
        firsts.push_back(link);
    best = std::min(best, score(chain, firsts));
  }
  return best;
}

static void checkShape(std::span<const size_t> firsts, size_t links,
                       size_t stages) {
  ASSERT_EQ(firsts.size(), stages);
  ASSERT_EQ(firsts.front(), 0U);
  ASSERT_LT(firsts.back(), links);
  ASSERT_EQ(std::ranges::adjacent_find(firsts, std::greater_equal()),
            firsts.end())
      << "a stage is empty";
}

/// Draws chains of up to ten links, and tries every count of stages on each.
/// The sums of what `drawWork` gives must be exact.
static void
compareWithBruteForce(const std::function<double(std::mt19937 &)> &drawWork) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::vector<Link> chain(1 + (random() % 10));
    for (Link &link : chain)
      link = {.work = drawWork(random),
              .cutCost = static_cast<double>(random() % 8)};
    for (size_t stages = 1; stages <= chain.size(); ++stages) {
      SCOPED_TRACE(testing::Message()
                   << "seed " << seed << ", " << stages << " stages");
      std::vector<size_t> firsts = partition(chain, stages);
      ASSERT_NO_FATAL_FAILURE(checkShape(firsts, chain.size(), stages));
      ASSERT_EQ(score(chain, firsts), findBestScore(chain, stages));
    }
  }
}

TEST(Partition, CutsEqualLinksEvenly) {
  EXPECT_THAT(partition(std::vector<Link>(6, {.work = 1}), 3),
              ElementsAre(0, 2, 4));
}

TEST(Partition, PrefersBalanceToACheapCut) {
  std::vector<Link> chain(4, {.work = 1});
  chain[2].cutCost = 1e9;
  EXPECT_THAT(partition(chain, 2), ElementsAre(0, 2));
}

TEST(Partition, TakesTheCheapestOfEquallyBalancedCuts) {
  std::vector<Link> chain = {{.work = 5, .cutCost = 0},
                             {.work = 0, .cutCost = 9},
                             {.work = 0, .cutCost = 1},
                             {.work = 5, .cutCost = 9}};
  EXPECT_THAT(partition(chain, 2), ElementsAre(0, 2));
}

TEST(Partition, IsOptimalWithManyTies) {
  compareWithBruteForce(
      [](std::mt19937 &random) { return static_cast<double>(random() % 3); });
}

TEST(Partition, IsOptimalWithUnevenWork) {
  compareWithBruteForce([](std::mt19937 &random) {
    return static_cast<double>(random() % 1000);
  });
}

TEST(Partition, IsOptimalAcrossOrdersOfMagnitude) {
  compareWithBruteForce([](std::mt19937 &random) {
    return std::ldexp(1.0, static_cast<int>(random() % 48) - 8);
  });
}

TEST(Partition, IsOptimalWithoutWork) {
  compareWithBruteForce([](std::mt19937 &) { return 0.0; });
}

TEST(Partition, FillsEveryStageWhenSumsRound) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    std::vector<Link> chain(1 + (random() % 200));
    for (Link &link : chain)
      link.work = std::pow(1.1, random() % 500);
    size_t stages = 1 + (random() % chain.size());
    ASSERT_NO_FATAL_FAILURE(
        checkShape(partition(chain, stages), chain.size(), stages));
  }
}

} // namespace tuner::planning
