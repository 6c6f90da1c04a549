#include "TestSupport.h"

namespace tuner::runtime {

static void addProducts(const Matmul &matmul, const Values &lhs,
                        const Values &rhs, Values &result) {
  const int64_t m = matmul.m;
  const int64_t n = matmul.n;
  const int64_t k = matmul.k;
  for (int64_t position = 0; position < std::ssize(result); ++position) {
    const int64_t b = position / n / m;
    const int64_t i = position / n % m;
    const int64_t j = position % n;
    for (int64_t p = 0; p < k; ++p)
      result[position] +=
          lhs[(b * m * k) + (matmul.transposeLhs ? (p * m) + i : (i * k) + p)] *
          rhs[(b * k * n) + (matmul.transposeRhs ? (j * k) + p : (p * n) + j)];
  }
}

namespace {

class MatmulLaunch : public LaunchTest {
protected:
  /// Checks these sizes with random options.
  void check(int64_t batch, int64_t m, int64_t n, int64_t k) {
    Matmul matmul{.batch = batch,
                  .m = m,
                  .n = n,
                  .k = k,
                  .transposeLhs = flip(),
                  .transposeRhs = flip(),
                  .hasBias = flip(),
                  .operandElement = pickFloatType(),
                  .resultElement = pickFloatType()};
    matmul.accumulate = matmul.resultElement == ElementType::F32 && flip();

    const Values lhs = pickValues(batch * m * k);
    const Values rhs = pickValues(batch * k * n);
    const Values bias = pickValues(n);
    Values expected(batch * m * n);
    Buffer result({.element = matmul.resultElement, .shape = {batch, m, n}});
    if (matmul.accumulate) {
      expected = pickValues(batch * m * n);
      result = Buffer(expected);
    }
    for (size_t i = 0; matmul.hasBias && i < expected.size(); ++i)
      expected[i] += bias[i % n];
    addProducts(matmul, lhs, rhs, expected);

    run(*prepare(matmul), {Buffer(lhs, matmul.operandElement).data(),
                           Buffer(rhs, matmul.operandElement).data(),
                           result.data(), Buffer(bias).data()});
    EXPECT_TRUE(result.matches(expected, 1e-5))
        << batch << " x " << m << " x " << n << " x " << k;
  }
};

} // namespace

TEST_F(MatmulLaunch, EmptyAndUnitSizes) {
  forEachIndex({3, 3, 3, 3, 8}, [&](const Shape &sizes) {
    check(sizes[0], sizes[1], sizes[2], sizes[3]);
  });
}

TEST_F(MatmulLaunch, Vectors) {
  for (int i = 0; i < 20; ++i) {
    check(pick(1, 2), 1, pick(2, 70), pick(2, 70));
    check(pick(1, 2), pick(2, 70), 1, pick(2, 70));
    check(pick(1, 2), pick(2, 70), pick(2, 70), 1);
  }
}

TEST_F(MatmulLaunch, OddSizes) {
  for (int i = 0; i < 40; ++i)
    check(pick(1, 3), pick(2, 40), pick(2, 40), pick(2, 40));
}

TEST_F(MatmulLaunch, SizesThatUseThePool) {
  for (int i = 0; i < 6; ++i) {
    check(1, 131, 129, 127);
    check(5, 50, 47, 53);
  }
}

TEST_F(MatmulLaunch, AccumulatesBF16InF32) {
  Buffer ones(Values(4096, 1), ElementType::BF16);
  Buffer result({.element = ElementType::BF16});
  run(*prepare(Matmul{.m = 1,
                      .n = 1,
                      .k = 4096,
                      .operandElement = ElementType::BF16,
                      .resultElement = ElementType::BF16}),
      {ones.data(), ones.data(), result.data()});
  EXPECT_TRUE(result.matches({4096}));
}

} // namespace tuner::runtime
