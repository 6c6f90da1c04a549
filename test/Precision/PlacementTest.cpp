#include "Precision/Placement.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <random>

namespace tuner {

using Answer = std::vector<bool>;

/// The bytes cast and saved, or infinity if an implication is broken.
static double countBytes(const PlacementProblem &problem,
                         const Answer &isNarrow) {
  for (auto [premise, consequence] : problem.implications)
    if (isNarrow[premise] && !isNarrow[consequence])
      return std::numeric_limits<double>::infinity();
  auto has = [&](const std::vector<Choice> &choices, bool narrow) {
    return std::ranges::any_of(
        choices, [&](Choice choice) { return isNarrow[choice] == narrow; });
  };
  double bytes = 0;
  for (const PlacementProblem::Tensor &tensor : problem.tensors) {
    if (has(tensor.users, !isNarrow[tensor.producer]))
      bytes += tensor.castBytes;
    if (has(tensor.keepers, false))
      bytes += tensor.wideBytes;
    if (has(tensor.keepers, true))
      bytes += tensor.narrowBytes;
  }
  return bytes;
}

static Answer tryAll(const PlacementProblem &problem, bool preferNarrow) {
  std::vector<Answer> answers;
  for (size_t bits = 0; bits < size_t{1} << problem.choices; ++bits) {
    Answer answer(problem.choices);
    for (Choice choice = 0; choice < problem.choices; ++choice)
      answer[choice] = ((bits >> choice) & 1) != 0;
    if (answer[kNarrow] && !answer[kWide])
      answers.push_back(std::move(answer));
  }
  return std::ranges::min(answers, {}, [&](const Answer &answer) {
    ptrdiff_t unwanted = std::ranges::count(answer, !preferNarrow);
    return std::pair(countBytes(problem, answer), unwanted);
  });
}

/// Sizes are small whole numbers, so that sums are exact and ties are common.
static PlacementProblem drawProblem(unsigned seed) {
  std::mt19937 random(seed);
  PlacementProblem problem;
  problem.choices += random() % 8;
  auto drawChoice = [&] { return Choice{random() % problem.choices}; };
  auto drawChoices = [&] {
    std::vector<Choice> choices(random() % 4);
    std::ranges::generate(choices, drawChoice);
    return choices;
  };
  auto drawBytes = [&] { return static_cast<double>(random() % 5); };
  problem.tensors.resize(random() % 12);
  for (PlacementProblem::Tensor &tensor : problem.tensors)
    tensor = {drawChoice(), drawChoices(), drawChoices(),
              drawBytes(),  drawBytes(),   drawBytes()};
  for (Choice premise : drawChoices())
    if (premise != kNarrow)
      problem.implications.emplace_back(premise, drawChoice());
  return problem;
}

constexpr unsigned kSeeds = 2000;

TEST(Placement, EqualsBruteForce) {
  unsigned ties = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    PlacementProblem problem = drawProblem(seed);
    Answer widest = tryAll(problem, /*preferNarrow=*/false);
    Answer narrowest = tryAll(problem, /*preferNarrow=*/true);
    ASSERT_EQ(problem.solve(/*preferNarrow=*/false), widest) << "seed " << seed;
    ASSERT_EQ(problem.solve(/*preferNarrow=*/true), narrowest)
        << "seed " << seed;
    ties += widest != narrowest ? 1 : 0;
  }
  EXPECT_GT(ties, kSeeds / 10) << "too few problems test the rule for ties";
}

TEST(Placement, ReportsTheBytesOfItsAnswer) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    PlacementProblem problem = drawProblem(seed);
    Answer answer = problem.solve(/*preferNarrow=*/false);
    PlacementProblem::Cost cost = problem.evaluate(answer);
    ASSERT_EQ(cost.castBytes + cost.savedBytes, countBytes(problem, answer))
        << "seed " << seed;
  }
}

TEST(Placement, CutsALongChainAtItsSmallestTensor) {
  constexpr size_t kLength = 300'000;
  constexpr size_t kSmallest = 200'000;
  PlacementProblem problem;
  Answer expected = {false, true};
  Choice producer = kWide;
  for (size_t link = 0; link < kLength; ++link) {
    Choice user = problem.addChoice();
    problem.tensors.push_back({.producer = producer,
                               .users = {user},
                               .castBytes = link == kSmallest ? 1.0 : 2.0});
    expected.push_back(link >= kSmallest);
    producer = user;
  }
  problem.tensors.push_back(
      {.producer = producer, .users = {kNarrow}, .castBytes = 2});
  EXPECT_EQ(problem.solve(/*preferNarrow=*/false), expected);
  EXPECT_EQ(problem.solve(/*preferNarrow=*/true), expected);
}

} // namespace tuner
