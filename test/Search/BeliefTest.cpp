#include "Search/Belief.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

using namespace tuner::search;

/// Any two numbers share a part of variance 1.
static Belief makeBelief(size_t count, double noise) {
  return {Vector(count), [](size_t, size_t) { return 1.0; }, noise};
}

TEST(BeliefTest, ValuesGiveTheTextbookPosterior) {
  Belief belief = makeBelief(4, /*noise=*/2);
  for (size_t index : {0, 1, 2})
    belief.observe(index, static_cast<double>(index + 1));
  double precision = 1 + (3.0 / 4);
  EXPECT_NEAR(belief.getMean(3), 6.0 / 4 / precision, 1e-12);
  EXPECT_NEAR(belief.getDeviation(3), std::sqrt((1 / precision) + 4), 1e-12);
}

TEST(BeliefTest, ASignGivesTheMomentsOfAHalfNormal) {
  Belief belief = makeBelief(2, /*noise=*/0);
  belief.observeSign(0, /*isPositive=*/false, /*doubt=*/0);
  EXPECT_NEAR(belief.getMean(1), -std::sqrt(2 / std::numbers::pi), 1e-12);
  EXPECT_NEAR(belief.getDeviation(1), std::sqrt(1 - (2 / std::numbers::pi)),
              1e-12);
}

TEST(CholeskyTest, SolvesRandomSystems) {
  for (size_t size = 1; size <= 12; ++size) {
    std::mt19937 random(size);
    std::vector<Vector> rows(size + 1, Vector(size));
    for (Vector &row : rows)
      for (double &entry : row)
        entry = (static_cast<double>(random() % 200) / 100) - 1;
    Cholesky factor;
    Vector products;
    for (size_t i = 0; i < size; ++i) {
      Vector row;
      for (size_t j = 0; j < size; ++j)
        row.push_back(dot(rows[i], rows[j]) + (i == j ? 1 : 0));
      products.push_back(dot(row, rows.back()));
      row.resize(i + 1);
      factor.addRow(row);
    }
    Vector solution = factor.solve(products);
    for (size_t i = 0; i < size; ++i)
      EXPECT_NEAR(solution[i], rows.back()[i], 1e-9);
  }
}
