#include "tuner/Trials/Trial.h"

#include "../Storage/TestSupport.h"

#include <cmath>

using namespace tuner::trials;
using tuner::storage::failsWith;

TEST(Series, KnowsItsBestStep) {
  Series series{Direction::Maximize};
  EXPECT_EQ(series.getBest(), std::nullopt);
  EXPECT_TRUE(series.update(2, 0));
  EXPECT_FALSE(series.update(1, 1));
  EXPECT_FALSE(series.update(NAN, 2));
  EXPECT_TRUE(series.update(3, 1));
  EXPECT_EQ(series.getBest(), std::pair(int64_t(1), 3.0));
}

TEST(Series, StatisticsIgnoreNaN) {
  Series unknown{.values = {{0, NAN}}};
  EXPECT_FALSE(unknown.getStatistics());
  auto [min, max, mean, median, variance, deviation] = *Series{
      .values = {{0, 7}, {1, NAN}, {2, 1}, {3, 1}, {4, 3}}}.getStatistics();
  EXPECT_THAT(std::vector({min, max, mean, median, variance, deviation}),
              testing::ElementsAre(1, 7, 3, 2, 6, std::sqrt(6)));
}

TEST(Series, TheSteadyValueSkipsWarmUp) {
  for (auto [count, expected] : {std::pair(1, 1.0),
                                 {9, 9},
                                 {10, 10},
                                 {12, 11},
                                 {19, 14.5},
                                 {30, 25.5}}) {
    Series series;
    for (int step = 1; step <= count; ++step)
      series.update(step, step);
    EXPECT_DOUBLE_EQ(*series.getSteadyValue(), expected) << count;
  }
}

static Trial makeTrial() {
  Trial trial{.id = "trial-7", .candidate = 3, .fate = Fate::Ok, .score = 0.1};
  trial.bestStep = 4;
  trial.space.declare(Variable::fixed("name", std::string("1")));
  trial.space.declare(Variable::boolean("fused", true));
  trial.space.declare(Variable::choice("switch", {true, false}, false));
  trial.space.declare(Variable::intRange("stage", 1, 3, 1, true));
  trial.space.declare(Variable::floatRange("share", {0, 1}));
  trial.space.set("share", 1.0);
  trial.metrics["rate"] = {Direction::Maximize, {{4, 0.1}, {5, -INFINITY}}};
  trial.readings["step_time_s"] = 2;
  return trial;
}

TEST(Trial, StateLoadsAsItWasSaved) {
  Trial trial = makeTrial();
  for (uint8_t fate = 0; fate <= static_cast<uint8_t>(Fate::Skipped); ++fate) {
    trial.fate = Fate(fate);
    EXPECT_EQ(Trial::loadState(trial.saveState(), "t"), trial);
  }
  EXPECT_EQ(Trial::loadState(Trial().saveState(), "t"), Trial());
}

TEST(Trial, RefusesDamagedState) {
  auto loadWith = [](std::string_view old, std::string_view text) {
    std::string state = makeTrial().saveState();
    state.replace(state.find(old), old.size(), text);
    return [state] { Trial::loadState(state, "t.json"); };
  };
  EXPECT_THAT(loadWith("1,", "2,"), failsWith("t.json", "version 2"));
  EXPECT_THAT(loadWith("\"seconds", "\"x"), failsWith("t.json", "seconds"));
  EXPECT_THAT(loadWith("Boolean", "Dice"), failsWith("t.json", "'Dice'"));
  EXPECT_THAT(loadWith("{", std::string(99, '[')), failsWith("32 deep"));
}

TEST(Trial, StatusFollowsFate) {
  EXPECT_EQ(Trial().getStatus(), Status::Running);
  EXPECT_EQ(Trial{.fate = Fate::Ok}.getStatus(), Status::Completed);
  EXPECT_EQ(Trial{.fate = Fate::TimedOut}.getStatus(), Status::Stopped);
  EXPECT_EQ(Trial{.fate = Fate::OutOfMemory}.getStatus(), Status::Invalid);
}

TEST(Trial, SummaryHasValuesAndScore) {
  EXPECT_EQ(makeTrial().summarize(),
            "Tunable space:\nname: 1\nfused: true\nswitch: false\nstage: 1\n"
            "share: 1\nScore: 0.1\n");
}
