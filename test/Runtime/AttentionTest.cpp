#include "Runtime/CPU/Softmax.h"
#include "TestSupport.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace tuner::runtime {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kLowest = std::numeric_limits<float>::lowest();

struct Sizes {
  int64_t batch = 2, queries = 5, keys = 7, heads = 2, keyHeads = 2;
  int64_t keySize = 8, valueSize = 6;
};

struct Problem {
  Attention attention;
  Values query, key, value, outputGradient, bias;
  std::vector<uint8_t> mask;
};

/// Attention and its gradients, one query at a time.
class Reference {
public:
  explicit Reference(const Problem &problem)
      : output(problem.outputGradient.size()),
        queryGradient(problem.query.size()), keyGradient(problem.key.size()),
        valueGradient(problem.value.size()), problem(problem),
        attention(problem.attention), keySize(attention.key.shape[3]),
        valueSize(attention.value.shape[3]) {
    const Shape &query = attention.query.shape;
    forEachIndex({query[0], query[2], query[1]},
                 [&](const Shape &at) { addQuery(at[0], at[1], at[2]); });
  }

  Values output, logSumExp;
  Values queryGradient, keyGradient, valueGradient, scoreGradient;

private:
  double modifyScore(double score, const Shape &at) const {
    if ((attention.causal && at[3] > at[2]) ||
        (attention.maskShape &&
         problem.mask[flatten(*attention.maskShape, at)] == 0))
      return -std::numeric_limits<double>::infinity();
    return attention.biasShape
               ? score + problem.bias[flatten(*attention.biasShape, at)]
               : score;
  }

  Values softmax(Values row) {
    double maximum = kLowest;
    double sum = 0;
    for (const double score : row)
      maximum = std::max(maximum, score);
    for (double &score : row)
      sum += score = std::exp(score - maximum);
    for (double &score : row)
      score = sum == 0 ? 0 : score / sum;
    logSumExp.push_back(maximum + std::log(sum));
    return row;
  }

  void addQuery(int64_t b, int64_t h, int64_t s) {
    const int64_t heads = attention.query.shape[2];
    const int64_t keys = attention.key.shape[1];
    const int64_t keyHeads = attention.key.shape[2];
    const int64_t q = (((b * attention.query.shape[1]) + s) * heads) + h;
    const auto findKey = [&](int64_t t) {
      return (((b * keys) + t) * keyHeads) + (h / (heads / keyHeads));
    };

    Values scores(keys);
    Values dp(keys);
    for (int64_t t = 0; t < keys; ++t) {
      const int64_t k = findKey(t);
      scores[t] = modifyScore(
          attention.scale * dot(problem.query, q, problem.key, k, keySize),
          {b, h, s, t});
      dp[t] = dot(problem.outputGradient, q, problem.value, k, valueSize);
    }
    const Values p = softmax(scores);
    const double mean = dot(p, 0, dp, 0, keys);
    for (int64_t t = 0; t < keys; ++t) {
      const int64_t k = findKey(t);
      const double ds =
          attention.scale * scoreGradient.emplace_back(p[t] * (dp[t] - mean));
      addRow(output, q, p[t], problem.value, k, valueSize);
      addRow(valueGradient, k, p[t], problem.outputGradient, q, valueSize);
      addRow(queryGradient, q, ds, problem.key, k, keySize);
      addRow(keyGradient, k, ds, problem.query, q, keySize);
    }
  }

  static double dot(const Values &lhs, int64_t lhsRow, const Values &rhs,
                    int64_t rhsRow, int64_t size) {
    const double *row = lhs.data() + (lhsRow * size);
    return std::inner_product(row, row + size, rhs.data() + (rhsRow * size),
                              0.0);
  }

  static void addRow(Values &to, int64_t toRow, double factor,
                     const Values &from, int64_t fromRow, int64_t size) {
    for (int64_t i = 0; i < size; ++i)
      to[(toRow * size) + i] += factor * from[(fromRow * size) + i];
  }

  const Problem &problem;
  const Attention &attention;
  int64_t keySize, valueSize;
};

class AttentionLaunch : public LaunchTest {
protected:
  Problem create(Sizes sizes, bool causal = false) {
    const ElementType element = pickFloatType();
    const auto getType = [&](int64_t positions, int64_t heads, int64_t size) {
      return TensorType{.element = element,
                        .shape = {sizes.batch, positions, heads, size}};
    };
    const Attention attention{
        .query = getType(sizes.queries, sizes.heads, sizes.keySize),
        .key = getType(sizes.keys, sizes.keyHeads, sizes.keySize),
        .value = getType(sizes.keys, sizes.keyHeads, sizes.valueSize),
        .outputElement = pickFloatType(),
        .scale = 0.75,
        .causal = causal};
    return {.attention = attention,
            .query = pickValues(attention.query.countElements()),
            .key = pickValues(attention.key.countElements()),
            .value = pickValues(attention.value.countElements()),
            .outputGradient = pickValues(sizes.batch * sizes.queries *
                                         sizes.heads * sizes.valueSize)};
  }

  void addBias(Problem &problem, const Shape &shape) {
    problem.attention.biasShape = shape;
    problem.bias = pickValues(countElements(shape));
  }

  void addMask(Problem &problem, const Shape &shape) {
    problem.attention.maskShape = shape;
    problem.mask.resize(countElements(shape));
    for (uint8_t &shown : problem.mask)
      shown = flip() ? 1 : 0;
  }

  void check(Problem problem) {
    constexpr double kTolerance = 2e-5;
    const Attention &attention = problem.attention;
    SCOPED_TRACE(attention.query.str() + ' ' + attention.value.str());
    const Reference expected(problem);
    const auto createResult = [](const Values &values, ElementType element) {
      return Buffer({.element = element, .shape = {std::ssize(values)}});
    };
    const ElementType element = attention.query.element;
    Buffer query(problem.query, element);
    Buffer key(problem.key, element);
    Buffer value(problem.value, element);
    Buffer bias(problem.bias);
    const auto withModifiers = [&](std::vector<void *> operands) {
      if (attention.biasShape)
        operands.push_back(bias.data());
      if (attention.maskShape)
        operands.push_back(problem.mask.data());
      return operands;
    };

    Buffer output = createResult(expected.output, attention.outputElement);
    Buffer logSumExp = createResult(expected.logSumExp, ElementType::F32);
    run(*prepare(attention),
        withModifiers({query.data(), key.data(), value.data(), output.data(),
                       logSumExp.data()}));
    EXPECT_TRUE(output.matches(expected.output, kTolerance));
    EXPECT_TRUE(logSumExp.matches(expected.logSumExp, kTolerance));

    const AttentionGradient gradient{.forward = attention,
                                     .queryGradientElement = pickFloatType(),
                                     .keyGradientElement = pickFloatType(),
                                     .valueGradientElement = pickFloatType(),
                                     .hasScoreGradient = flip()};
    Buffer dy(problem.outputGradient, element);
    Buffer dq = createResult(problem.query, gradient.queryGradientElement);
    Buffer dk = createResult(problem.key, gradient.keyGradientElement);
    Buffer dv = createResult(problem.value, gradient.valueGradientElement);
    Buffer ds = createResult(expected.scoreGradient, ElementType::F32);
    std::vector<void *> operands =
        withModifiers({dy.data(), query.data(), key.data(), value.data(),
                       logSumExp.data(), dq.data(), dk.data(), dv.data()});
    operands.push_back(ds.data());
    run(*prepare(gradient), operands);
    EXPECT_TRUE(dq.matches(expected.queryGradient, kTolerance));
    EXPECT_TRUE(dk.matches(expected.keyGradient, kTolerance));
    EXPECT_TRUE(dv.matches(expected.valueGradient, kTolerance));
    EXPECT_TRUE(!gradient.hasScoreGradient ||
                ds.matches(expected.scoreGradient, kTolerance));
  }
};

TEST_F(AttentionLaunch, RandomSizes) {
  for (int i = 0; i < 24; ++i) {
    const int64_t keyHeads = pick(1, 2);
    check(create({.batch = pick(1, 2),
                  .queries = pick(1, 80),
                  .keys = pick(1, 80),
                  .heads = keyHeads * pick(1, 2),
                  .keyHeads = keyHeads,
                  .keySize = pick(1, 19),
                  .valueSize = pick(1, 19)},
                 flip()));
  }
}

TEST_F(AttentionLaunch, EmptyAndUnitSizes) {
  forEachIndex({2, 3, 3, 2, 2, 2}, [&](const Shape &sizes) {
    check(create({.batch = sizes[0],
                  .queries = sizes[1],
                  .keys = sizes[2],
                  .heads = sizes[3],
                  .keyHeads = 1,
                  .keySize = sizes[4],
                  .valueSize = sizes[5]},
                 flip()));
  });
  check(create({.heads = 0, .keyHeads = 0}));
}

TEST_F(AttentionLaunch, FewerAndMoreGroupsThanThreads) {
  for (const int64_t keyHeads : {1, 2, 4})
    check(create({.batch = 1,
                  .queries = 150,
                  .keys = 140,
                  .heads = 4,
                  .keyHeads = keyHeads},
                 /*causal=*/true));
}

TEST_F(AttentionLaunch, BroadcastsBiasAndMask) {
  forEachIndex({2, 2, 2, 2, 3}, [&](const Shape &choice) {
    Shape shape = {2, 4, 67, 19};
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = choice[axis] == 0 ? 1 : shape[axis];
    Problem problem = create({.queries = 67, .keys = 19, .heads = 4}, flip());
    if (choice[4] != 0)
      addBias(problem, shape);
    if (choice[4] != 1)
      addMask(problem, shape);
    check(problem);
  });
}

TEST_F(AttentionLaunch, RowsOfHugeNegativeBias) {
  for (const float bias : {-kInfinity, kLowest}) {
    Problem problem = create({});
    addBias(problem, {1, 1, 5, 7});
    std::fill_n(problem.bias.begin(), 10, bias);
    check(problem);
  }
}

TEST_F(AttentionLaunch, NaNScoreGivesNaN) {
  Problem problem = create({});
  addBias(problem, {2, 1, 5, 7});
  std::fill_n(problem.bias.begin(), 7, -kInfinity);
  problem.bias[3] = -std::nan("");
  problem.bias[9] = std::nan("");
  check(problem);
}

TEST(Softmax, IsAccurateAndAvoidsSubnormals) {
  std::vector<float> scores(1000);
  double sum = 0;
  for (size_t i = 0; i < scores.size(); ++i)
    sum += std::exp(double{scores[i] = static_cast<float>(i) * -0.11F});
  scores.push_back(-kInfinity);

  std::vector<float> probabilities = scores;
  EXPECT_NEAR(computeSoftmax(probabilities.data(), std::ssize(scores)),
              std::log(sum), 1e-6);
  for (size_t i = 0; i < scores.size(); ++i) {
    const double expected = std::exp(double{scores[i]}) / sum;
    EXPECT_NEAR(probabilities[i], expected, (1e-6 * expected) + 1e-26);
    EXPECT_NE(std::fpclassify(probabilities[i]), FP_SUBNORMAL);
  }
  EXPECT_EQ(probabilities.back(), 0);
}

} // namespace
} // namespace tuner::runtime
