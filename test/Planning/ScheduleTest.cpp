#include "tuner/Planning/Schedule.h"

#include "tuner/Planning/Deadlock.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <tuple>

namespace tuner::planning {

/// Spells tasks like `F0 F1 B0 B1`.
static std::string spell(const std::vector<Task> &tasks) {
  std::string text;
  for (const Task &task : tasks) {
    text += text.empty() ? "" : " ";
    text += task.isBackward ? 'B' : 'F';
    text += std::to_string(task.microBatch);
  }
  return text;
}

TEST(ParseSchedule, TakesEachSpelling) {
  for (const char *name : {"fthenb", "FThenB", "F-then-B", "GPipe"})
    EXPECT_EQ(parseSchedule(name), Schedule::ForwardThenBackward) << name;
  for (const char *name : {"1f1b", "1F1B"})
    EXPECT_EQ(parseSchedule(name), Schedule::OneForwardOneBackward) << name;
}

TEST(ParseSchedule, RefusesOtherNames) {
  for (const char *name : {"", "-", "1f1", "1f1b1", "fthenb ", "\xC3\xA9"})
    EXPECT_EQ(parseSchedule(name), std::nullopt) << name;
}

TEST(OrderTasks, ForwardThenBackwardFinishesAllForwardsFirst) {
  EXPECT_EQ(spell(orderTasks(Schedule::ForwardThenBackward, 1, 2, 3)),
            "F0 F1 F2 B0 B1 B2");
}

TEST(OrderTasks, OneForwardOneBackwardWarmsUpThenAlternates) {
  EXPECT_EQ(spell(orderTasks(Schedule::OneForwardOneBackward, 0, 3, 5)),
            "F0 F1 F2 B0 F3 B1 F4 B2 B3 B4");
  EXPECT_EQ(spell(orderTasks(Schedule::OneForwardOneBackward, 2, 3, 3)),
            "F0 B0 F1 B1 F2 B2");
}

namespace {

/// A schedule, a count of stages and a count of micro-batches.
class AnyPipeline
    : public testing::TestWithParam<std::tuple<Schedule, int64_t, int64_t>> {};

} // namespace

INSTANTIATE_TEST_SUITE_P(
    OrderTasks, AnyPipeline,
    testing::Combine(testing::Values(Schedule::ForwardThenBackward,
                                     Schedule::OneForwardOneBackward),
                     testing::Values(1, 2, 3, 8), testing::Values(1, 3, 17)));

TEST_P(AnyPipeline, RunsEachMicroBatchForwardThenBackwardOnce) {
  auto [schedule, stages, microBatches] = GetParam();
  for (int64_t stage = 0; stage < stages; ++stage) {
    std::vector<std::string> passes(microBatches);
    for (const Task &task : orderTasks(schedule, stage, stages, microBatches))
      passes.at(task.microBatch) += task.isBackward ? 'B' : 'F';
    EXPECT_THAT(passes, testing::Each("FB")) << "stage " << stage;
  }
}

TEST_P(AnyPipeline, HoldsJustItsBoundOfMicroBatches) {
  auto [schedule, stages, microBatches] = GetParam();
  for (int64_t stage = 0; stage < stages; ++stage) {
    int64_t held = 0;
    int64_t peak = 0;
    for (const Task &task : orderTasks(schedule, stage, stages, microBatches)) {
      held += task.isBackward ? -1 : 1;
      peak = std::max(peak, held);
    }
    int64_t bound = schedule == Schedule::ForwardThenBackward
                        ? microBatches
                        : std::min(microBatches, stages - stage);
    EXPECT_EQ(peak, bound) << "stage " << stage;
  }
}

TEST_P(AnyPipeline, NeverDeadlocks) {
  auto [schedule, stages, microBatches] = GetParam();
  std::vector<std::vector<Transfer>> transfers(stages);
  for (int64_t stage = 0; stage < stages; ++stage) {
    for (const Task &task : orderTasks(schedule, stage, stages, microBatches)) {
      int64_t step = task.isBackward ? -1 : 1;
      int64_t pass = (2 * task.microBatch) + (task.isBackward ? 1 : 0);
      auto add = [&](bool isSend, int64_t sender, int64_t peer) {
        if (peer >= 0 && peer < stages)
          transfers[stage].push_back(
              {.isSend = isSend,
               .message = static_cast<size_t>((pass * stages) + sender)});
      };
      add(/*isSend=*/false, stage - step, stage - step);
      add(/*isSend=*/true, stage, stage + step);
    }
  }
  EXPECT_THAT(findWaitCycle(transfers), testing::IsEmpty());
}

} // namespace tuner::planning
