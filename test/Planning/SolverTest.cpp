#include "tuner/Planning/Solver.h"

#include "Problems.h"

#include <gmock/gmock.h>

namespace tuner::planning {

static void expectValid(const Problem &problem, const Solution &solution) {
  ASSERT_NO_THROW(checkSchedule(solution.schedule, problem.microBatches));
  ASSERT_EQ(solution.schedule.size(), problem.stages.size());
  Timing timing = simulate(problem, solution.schedule);
  EXPECT_EQ(timing.makespan, solution.makespan);
  for (size_t stage = 0; stage < problem.stages.size(); ++stage) {
    EXPECT_LE(timing.peakMemory[stage], problem.stages[stage].memory);
    EXPECT_EQ(solution.schedule[stage].size() * problem.stages.size(),
              3 * problem.chunks.size() * problem.microBatches);
  }
  EXPECT_LE(findLowerBound(problem, {}), solution.makespan);
  EXPECT_LE(findLowerBound(problem, {getPlacement(solution.schedule)}),
            solution.makespan);
}

namespace {
// NOLINTNEXTLINE(bugprone-random-generator-seed)
class Solver : public testing::Test {
protected:
  PipelineShape drawShape() {
    auto draw = [&](int32_t most) {
      return 1 + static_cast<int32_t>(random() % most);
    };
    return {draw(6), draw(5), draw(12)};
  }

  std::vector<int32_t> drawPlacement(const PipelineShape &shape) {
    std::vector<int32_t> placement = placeLooped(shape.stages, shape.chunks);
    for (size_t chunk = 1; chunk < placement.size(); ++chunk)
      std::swap(placement[chunk], placement[random() % (chunk + 1)]);
    return placement;
  }

  std::mt19937 random;
};
} // namespace

TEST_F(Solver, GivesValidSchedules) {
  int solved = 0;
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    Problem problem = makeRandomProblem(drawShape(), random);
    if (auto solution = solve(problem, {.effort = trial % 2 * 0.001})) {
      expectValid(problem, *solution);
      ++solved;
    }
  }
  EXPECT_GT(solved, 120);
}

TEST_F(Solver, NeedsOnlyTheMemoryOfOneMicroBatch) {
  for (int trial = 0; trial < 1000; ++trial) {
    SCOPED_TRACE(trial);
    PipelineShape shape = drawShape();
    Problem problem = makeRandomProblem(shape, random);
    SolverOptions options{0, {drawPlacement(shape)}};
    std::vector<int64_t> held(shape.stages);
    std::vector<int64_t> peaks(shape.stages);
    for (size_t chunk = 0; chunk < problem.chunks.size(); ++chunk) {
      const ChunkCost &cost = problem.chunks[chunk];
      int32_t stage = options.placements[0][chunk];
      peaks[stage] = std::max(
          peaks[stage], held[stage] + std::max(cost.activation, cost.stash));
      held[stage] += cost.activation;
    }
    for (int32_t stage = 0; stage < shape.stages; ++stage)
      problem.stages[stage].memory = peaks[stage] + trial % 8;

    std::optional<Solution> solution = solve(problem, options);
    ASSERT_TRUE(solution);
    EXPECT_EQ(getPlacement(solution->schedule), options.placements[0]);
    EXPECT_NO_THROW(checkSchedule(solution->schedule, shape.microBatches));
    Timing timing = simulate(problem, solution->schedule);
    for (int32_t stage = 0; stage < shape.stages; ++stage)
      EXPECT_LE(timing.peakMemory[stage], problem.stages[stage].memory);

    problem.stages[0].memory = peaks[0] - 1;
    EXPECT_FALSE(solve(problem, options));
  }
}

TEST_F(Solver, EqualsExhaustiveSearch) {
  for (PipelineShape shape : {PipelineShape{1, 2, 2},
                              {2, 1, 3},
                              {3, 1, 2},
                              {2, 2, 2},
                              {2, 3, 1},
                              {3, 2, 1}}) {
    for (int trial = 0; trial < 80; ++trial) {
      SCOPED_TRACE(trial);
      Problem problem = makeRandomProblem(shape, random);
      std::optional<int64_t> optimum = searchExhaustively(problem);
      std::optional<Solution> solution = solve(problem, {});
      ASSERT_EQ(solution.has_value(), optimum.has_value());
      if (!solution)
        continue;
      EXPECT_EQ(solution->makespan, *optimum);
      expectValid(problem, *solution);
    }
  }
}

TEST_F(Solver, BoundsTheOptimumOfAPlacement) {
  for (PipelineShape shape : {PipelineShape{2, 1, 3}, {2, 2, 2}, {2, 4, 1}}) {
    for (int trial = 0; trial < 200; ++trial) {
      Problem problem = makeRandomProblem(shape, random);
      std::vector<int32_t> placement = drawPlacement(shape);
      if (auto optimum = searchExhaustively(problem, placement)) {
        int64_t bound = findLowerBound(problem, {placement});
        EXPECT_LE(bound, *optimum) << trial;
        EXPECT_GE(bound, findLowerBound(problem, {})) << trial;
      }
    }
  }
}

TEST_F(Solver, IsNeverBehindANamedSchedule) {
  for (const NamedSchedule &named : listSchedules()) {
    PipelineShape shape{4, named.defaultChunks, 9};
    Schedule schedule = named.generate(shape);
    for (int trial = 0; trial < 5; ++trial) {
      Problem problem = makeRandomProblem(shape, random);
      // The solver splits each backward, and so holds its stash for a while.
      for (ChunkCost &cost : problem.chunks)
        cost.stash = std::min(cost.stash, cost.activation);
      Timing timing = simulate(problem, schedule);
      for (int32_t stage = 0; stage < shape.stages; ++stage)
        problem.stages[stage].memory = timing.peakMemory[stage];
      EXPECT_LE(solve(problem, {.effort = 1e-4})->makespan, timing.makespan)
          << named.name;
    }
  }
}

TEST_F(Solver, MatchesThePublishedSchedulesAtEffortZero) {
  for (auto [name, chunks] : {std::pair("zb-h1", 1), std::pair("zb-v", 2)}) {
    PipelineShape shape{8, chunks, 32};
    Problem problem = makeUniformProblem(shape, {100, 105, 70, 10, 5, 4},
                                         int64_t{80} * chunks);
    int64_t published =
        simulate(problem, findSchedule(name)->generate(shape)).makespan;
    EXPECT_LE(solve(problem, {0, {placeInV(8, chunks)}})->makespan,
              published + published / 100);
  }
}

TEST_F(Solver, MeetsTheBoundWithEqualPasses) {
  Problem problem = makeUniformProblem({8, 2, 24}, {1, 1, 1, 1, 1}, 16);
  EXPECT_EQ(findLowerBound(problem, {}), 6 * 24 + 7);
  // It would take minutes if it did not stop there.
  EXPECT_EQ(solve(problem, {.effort = 100})->makespan, 6 * 24 + 7);
}

TEST_F(Solver, SavesTransfersOnSlowLinks) {
  Problem problem = makeUniformProblem({4, 2, 8}, {1, 1, 1, 1, 1, 20});
  EXPECT_THAT(getPlacement(solve(problem, {.effort = 0.01})->schedule),
              testing::ElementsAre(0, 0, 1, 1, 2, 2, 3, 3));
}

TEST_F(Solver, FindsThePlacementThatFits) {
  // Only sizes that add up to 100 may share a stage.
  Problem problem = makeUniformProblem({4, 3, 2}, {1, 1, 1}, 100);
  std::array sizes{50, 26, 40, 45, 30, 33, 38, 28, 20, 34, 29, 27};
  for (size_t chunk = 0; chunk < sizes.size(); ++chunk)
    problem.chunks[chunk].activation = sizes[chunk];
  std::optional<Solution> solution = solve(problem, {.effort = 0});
  ASSERT_TRUE(solution);
  expectValid(problem, *solution);
}

TEST_F(Solver, TakesExtremeCosts) {
  constexpr int64_t kHuge = 1'000'000'000'000;
  for (ChunkCost cost : {ChunkCost{},
                         {0, 0, 0, 1, 1, 0},
                         {0, 0, 0, 0, 0, kHuge},
                         {kHuge, kHuge, kHuge, kHuge, kHuge, kHuge}}) {
    for (int64_t memory : {3 * cost.activation, INT64_MAX}) {
      Problem problem = makeUniformProblem({5, 2, 7}, cost, memory);
      expectValid(problem, solve(problem, {.effort = 0.002}).value());
    }
  }
}

TEST_F(Solver, RepeatsItself) {
  Problem problem = makeUniformProblem({5, 2, 12}, {31, 37, 19, 4, 2, 11}, 24);
  EXPECT_EQ(solve(problem, {.effort = 0.01})->schedule,
            solve(problem, {.effort = 0.01})->schedule);
}

} // namespace tuner::planning
