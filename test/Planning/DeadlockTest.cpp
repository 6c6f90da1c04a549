#include "tuner/Planning/Deadlock.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>

namespace tuner::planning {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

using Stages = std::vector<std::vector<Transfer>>;

static Transfer send(size_t message) {
  return {.isSend = true, .message = message};
}

static Transfer receive(size_t message) {
  return {.isSend = false, .message = message};
}

/// Puts each end of some messages at a random place of a random stage.
static Stages drawStages(unsigned seed) {
  std::mt19937 random(seed);
  Stages stages(1 + (random() % 6));
  for (size_t message = random() % 8; message > 0; --message) {
    for (Transfer transfer : {send(message), receive(message)}) {
      std::vector<Transfer> &stage = stages[random() % stages.size()];
      auto position = static_cast<ptrdiff_t>(random() % (stage.size() + 1));
      stage.insert(stage.begin() + position, transfer);
    }
  }
  return stages;
}

/// Offers each stage one step in turn until none moves. Returns the receives at
/// which stages are left.
static std::vector<TransferRef> simulate(const Stages &stages) {
  std::vector<size_t> progress(stages.size());
  std::set<size_t> sent;
  while (true) {
    std::vector<TransferRef> stuck;
    std::vector<size_t> before = progress;
    for (size_t stage = 0; stage < stages.size(); ++stage) {
      if (progress[stage] == stages[stage].size())
        continue;
      Transfer next = stages[stage][progress[stage]];
      if (next.isSend)
        sent.insert(next.message);
      if (sent.contains(next.message))
        ++progress[stage];
      else
        stuck.push_back({.stage = stage, .position = progress[stage]});
    }
    if (progress == before)
      return stuck;
  }
}

TEST(FindWaitCycle, FindsNoneWithoutTransfers) {
  EXPECT_THAT(findWaitCycle(Stages()), IsEmpty());
  EXPECT_THAT(findWaitCycle(Stages(3)), IsEmpty());
}

TEST(FindWaitCycle, SendsDoNotWait) {
  EXPECT_THAT(
      findWaitCycle(Stages{{send(0), receive(1)}, {send(1), receive(0)}}),
      IsEmpty());
}

TEST(FindWaitCycle, FindsAStageThatWaitsForItself) {
  EXPECT_THAT(findWaitCycle(Stages{{receive(0), send(0)}}),
              ElementsAre(FieldsAre(0, 0)));
}

TEST(FindWaitCycle, LeavesOutAStageThatOnlyWaitsForTheCycle) {
  Stages stages = {
      {receive(2)}, {receive(0), send(1), send(2)}, {receive(1), send(0)}};
  EXPECT_THAT(findWaitCycle(stages),
              UnorderedElementsAre(FieldsAre(1, 0), FieldsAre(2, 0)));
}

TEST(FindWaitCycle, AgreesWithASimulation) {
  constexpr unsigned kTrials = 3000;
  unsigned deadlocks = 0;
  for (unsigned seed = 0; seed < kTrials; ++seed) {
    Stages stages = drawStages(seed);
    std::vector<TransferRef> stuck = simulate(stages);
    std::vector<TransferRef> cycle = findWaitCycle(stages);
    ASSERT_EQ(cycle.empty(), stuck.empty()) << "seed " << seed;
    ASSERT_THAT(cycle, testing::IsSubsetOf(stuck)) << "seed " << seed;
    deadlocks += stuck.empty() ? 0 : 1;
  }
  EXPECT_GT(deadlocks, kTrials / 10);
  EXPECT_LT(deadlocks, kTrials - (kTrials / 10));
}

TEST(FindWaitCycle, EachReceiveWaitsForTheStageOfTheNext) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Stages stages = drawStages(seed);
    std::vector<TransferRef> cycle = findWaitCycle(stages);
    for (size_t i = 0; i < cycle.size(); ++i) {
      size_t awaited = stages[cycle[i].stage][cycle[i].position].message;
      TransferRef next = cycle[(i + 1) % cycle.size()];
      ASSERT_THAT(std::span(stages[next.stage]).subspan(next.position),
                  testing::Contains(FieldsAre(true, awaited)))
          << "seed " << seed;
    }
  }
}

} // namespace tuner::planning
