#include "CUDA/GpuFixture.h"
#include "Runtime/CUDA/Blas.h"

namespace tuner::runtime::cuda {
namespace {

using enum ElementType;

class GpuMatmulTest : public GpuTest {
protected:
  /// Gives the matmul random sizes and transposes.
  Matmul pickShape(Matmul matmul) {
    matmul.batch = flip() ? 1 : pick(2, 3);
    matmul.m = pick(1, 20);
    matmul.n = pick(1, 20);
    matmul.k = pick(1, 40);
    matmul.transposeLhs = flip();
    matmul.transposeRhs = flip();
    return matmul;
  }

  /// The sums are exact in f32, so a result may be rounded only once.
  void check(Blas &blas, const Matmul &matmul) {
    const TensorType result{matmul.resultElement,
                            {matmul.batch, matmul.m, matmul.n}};
    const TensorType lhs{matmul.operandElement,
                         {matmul.batch, matmul.m, matmul.k}};
    SCOPED_TRACE(testing::Message()
                 << lhs.str() << " to " << result.str() << ", transposes "
                 << matmul.transposeLhs << matmul.transposeRhs << ", bias "
                 << matmul.hasBias << ", accumulate " << matmul.accumulate);
    Operands operands = {
        pickOperand(lhs),
        pickOperand({lhs.element, {matmul.batch, matmul.k, matmul.n}}),
        matmul.accumulate ? Operand::updated(pickValues(result.countElements()))
                          : Operand::result(result)};
    if (matmul.hasBias)
      operands.push_back(pickOperand({F32, {matmul.n}}));
    Matmul wide = matmul;
    wide.operandElement = wide.resultElement = F32;
    expectClose(*blas.prepare(matmul), *runtime::prepare(wide), operands, 0);
  }

  /// Calls `body` with each pair of types, with and without bias and sum.
  static void forEachVariant(const std::function<void(Matmul)> &body) {
    for (const ElementType operand : {F32, BF16, F16})
      for (const ElementType result : {F32, BF16, F16})
        for (const bool hasBias : {false, true})
          for (const bool accumulate : {false, true})
            if (!accumulate || result == F32)
              body({.hasBias = hasBias,
                    .accumulate = accumulate,
                    .operandElement = operand,
                    .resultElement = result});
  }

  Blas plain{gpu};
  Blas padding{gpu, /*paddedSize=*/0};
};

TEST_F(GpuMatmulTest, MatchesTheCpu) {
  for (int trial = 0; trial < 4; ++trial)
    forEachVariant([&](Matmul matmul) { check(plain, pickShape(matmul)); });
}

TEST_F(GpuMatmulTest, PaddingChangesNothing) {
  for (int trial = 0; trial < 3; ++trial)
    forEachVariant([&](Matmul matmul) { check(padding, pickShape(matmul)); });
}

TEST_F(GpuMatmulTest, AnyAxisMayBeEmptyOrSingle) {
  for (int64_t Matmul::*axis :
       {&Matmul::batch, &Matmul::m, &Matmul::n, &Matmul::k})
    forEachVariant([&](Matmul matmul) {
      matmul = pickShape(matmul);
      for (const int64_t size : {0, 1}) {
        matmul.*axis = size;
        check(flip() ? plain : padding, matmul);
      }
    });
}

TEST_F(GpuMatmulTest, KeepsAllBitsOfF32) {
  // Large enough for tensor cores, which would keep 10 bits.
  constexpr int64_t kSize = 128;
  const Values lhs(kSize * kSize, 1 + 0x1p-16);
  const Operands operands =
      runOnGpu(*plain.prepare({.m = kSize, .n = kSize, .k = kSize}),
               {Operand(lhs), Operand(Values(lhs.size(), 1.0 / kSize)),
                Operand::result({F32, {kSize, kSize}})});
  EXPECT_TRUE(operands[2].matches(lhs));
}

TEST_F(GpuMatmulTest, PadsOnlyWhereItPays) {
  const auto isPadded = [&](int64_t tokens, int64_t vocabulary,
                            ElementType element) {
    constexpr int64_t kMaxWorkspaceBytes = 32 << 20;
    return plain
               .prepare({.m = tokens,
                         .n = vocabulary,
                         .k = 768,
                         .transposeRhs = true,
                         .operandElement = element,
                         .resultElement = element})
               ->getScratchBytes() > kMaxWorkspaceBytes;
  };
  EXPECT_TRUE(isPadded(1024, 50257, BF16));
  EXPECT_FALSE(isPadded(1024, 50264, BF16));
  EXPECT_FALSE(isPadded(1023, 50264, BF16));
  EXPECT_FALSE(isPadded(64, 50257, BF16));
  EXPECT_FALSE(isPadded(1024, 50257, F32));
}

TEST_F(GpuMatmulTest, RefusesWhatCublasCannotTake) {
  EXPECT_TRUE(
      failsWith([&] { plain.prepare({.m = int64_t{1} << 31, .n = 1, .k = 1}); },
                {"2^31", "f32[1, 2147483648, 1]"}));
  EXPECT_TRUE(failsWith(
      [&] { plain.prepare({.m = 1, .n = 1, .k = 1, .operandElement = F64}); },
      {"f32, bf16 or f16"}));
}

} // namespace
} // namespace tuner::runtime::cuda
