#include "tuner/Planning/Cuts.h"

#include "Planning/Random.h"

#include <gmock/gmock.h>

using namespace tuner::planning;
using testing::Each;
using testing::ElementsAre;

static LinkCost makeLink(int64_t time, int64_t bytes) {
  return {{time, time, time, bytes, bytes / 2}, 2 * time};
}

/// Each link is a block, which recompute shrinks to a tenth.
static Chain makeChain(const std::vector<int64_t> &times) {
  Chain chain;
  for (int64_t time : times) {
    size_t link = chain.links.size();
    chain.links.push_back(makeLink(time, 100));
    chain.blocks.push_back({link, link + 1, {{time, -90, -45}}});
  }
  return chain;
}

/// Adds up the cutting's costs anew.
static Timing replay(const Chain &chain, const Cutting &cutting,
                     const PipelineShape &shape) {
  Problem problem{std::vector<ChunkCost>(cutting.starts.size()),
                  std::vector<StageLimits>(shape.stages), shape.microBatches};
  for (size_t link = 0; link < chain.links.size(); ++link) {
    size_t chunk = std::ranges::upper_bound(cutting.starts, link) -
                   cutting.starts.begin() - 1;
    int64_t time = chain.links[link].forward;
    bool repeats = cutting.levels[link] > 0;
    ChunkCost &cost = problem.chunks[chunk];
    cost.forward += time;
    cost.backwardInput += repeats ? 2 * time : time;
    cost.backwardWeight += time;
    cost.activation += repeats ? 10 : 100;
    cost.stash += repeats ? 5 : 50;
  }
  return simulate(problem, joinBackward(cutting.schedule, cutting.isWhole));
}

TEST(CutsTest, GivesAHeavyHeadAStageOfItsOwn) {
  Chain chain = makeChain({10, 10, 10, 10, 10, 10, 30});
  Cutting best = searchCuts(chain, {{3, 1, 12}}).front();
  EXPECT_THAT(best.starts, ElementsAre(0, 3, 6));
  EXPECT_THAT(best.levels, Each(0));
}

TEST(CutsTest, SaysWhatIsLacking) {
  Chain chain = makeChain({10, 10, 10, 10});
  Cutting best = searchCuts(chain, {{2, 1, 4}, /*memoryLimit=*/15}).front();
  EXPECT_EQ(best.shortage, 5);
  EXPECT_THAT(best.levels, Each(1));
}

TEST(CutsTest, KeepsItsPromisesOnRandomChains) {
  Random random;
  for (int trial = 0; trial < 30; ++trial) {
    SCOPED_TRACE(trial);
    PipelineShape shape{1 + random.draw(4), 2, 1 + random.draw(6)};
    std::vector<int64_t> times(8 + random.draw(8));
    for (int64_t &time : times)
      time = 1 + random.draw(40);
    int64_t limit = 200 + random.draw(1500);
    Chain chain = makeChain(times);
    Cutting best = searchCuts(chain, {shape, limit, /*effort=*/0.2}).front();
    ASSERT_EQ(best.shortage, 0);
    checkSchedule(best.schedule, shape.microBatches);
    Timing timing = replay(chain, best, shape);
    EXPECT_EQ(timing.makespan, best.time);
    EXPECT_THAT(timing.peakMemory, Each(testing::Le(limit)));
  }
}
