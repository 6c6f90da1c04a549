#include "CUDA/GpuFixture.h"
#include "Runtime/CUDA/Builtins/Builtins.h"

#include <cmath>
#include <limits>

namespace tuner::runtime::cuda {
namespace {

using enum ElementType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Sizes {
  int64_t batch = 1, queries = 3, keys = 4, heads = 1, keyHeads = 1,
          keySize = 2, valueSize = 2;
};

class DirectAttentionTest : public GpuTest {
protected:
  static Attention describe(const Sizes &sizes, bool causal = false) {
    const auto [b, s, t, h, g, d, e] = sizes;
    return {.query = {F32, {b, s, h, d}},
            .key = {F32, {b, t, g, d}},
            .value = {F32, {b, t, g, e}},
            .scale = 0.375,
            .causal = causal};
  }

  static Shape getScoreShape(const Attention &attention) {
    const Shape &query = attention.query.shape;
    return {query[0], query[2], query[1], attention.key.shape[1]};
  }

  Shape pickBroadcastShape(const Attention &attention) {
    Shape shape = getScoreShape(attention);
    for (int64_t &size : shape)
      size = pick(0, 2) == 0 ? 1 : size;
    return shape;
  }

  Operands pickModifiers(const Attention &attention) {
    Operands modifiers;
    if (attention.biasShape)
      modifiers.push_back(pickOperand({F32, *attention.biasShape}));
    if (attention.maskShape) {
      Values mask(countElements(*attention.maskShape));
      for (double &shown : mask)
        shown = pick(0, 2) != 0;
      modifiers.emplace_back(mask, Bool);
    }
    return modifiers;
  }

  /// Checks an attention in f32, or with `mixesTypes` in others, and then its
  /// gradient.
  void check(const Attention &wide, const Operands &modifiers,
             bool hasScoreGradient = true, bool mixesTypes = false) {
    SCOPED_TRACE(wide.query.str() + " with " + wide.value.str() +
                 (wide.causal ? ", causal" : ""));
    constexpr double kTolerance = 2e-5;
    const auto pickType = [&] { return mixesTypes ? pickGpuFloatType() : F32; };
    Attention attention = wide;
    const ElementType element = pickType();
    attention.query.element = attention.key.element = attention.value.element =
        element;
    attention.outputElement = pickType();
    const Shape scores = getScoreShape(wide);
    const Shape output = {scores[0], scores[2], scores[1], wide.value.shape[3]};

    Operands operands = {
        pickOperand(attention.query), pickOperand(attention.key),
        pickOperand(attention.value),
        Operand::result({attention.outputElement, output}),
        Operand::result({F32, {scores[0], scores[1], scores[2]}})};
    operands.insert(operands.end(), modifiers.begin(), modifiers.end());
    Operand logSumExp =
        expectClose(*prepare(gpu, attention), *runtime::prepare(wide), operands,
                    kTolerance)[4];
    logSumExp.isWritten = false;

    const AttentionGradient gradient{attention, pickType(), pickType(),
                                     pickType(), hasScoreGradient};
    operands = {
        pickOperand({element, output}),
        operands[0],
        operands[1],
        operands[2],
        logSumExp,
        Operand::result({gradient.queryGradientElement, wide.query.shape}),
        Operand::result({gradient.keyGradientElement, wide.key.shape}),
        Operand::result({gradient.valueGradientElement, wide.value.shape})};
    operands.insert(operands.end(), modifiers.begin(), modifiers.end());
    if (hasScoreGradient)
      operands.push_back(Operand::result({F32, scores}));
    expectClose(*prepare(gpu, gradient),
                *runtime::prepare(AttentionGradient{
                    .forward = wide, .hasScoreGradient = hasScoreGradient}),
                operands, kTolerance);
  }
};

TEST_F(DirectAttentionTest, MatchesTheCpu) {
  for (int trial = 0; trial < 12; ++trial) {
    const int64_t keyHeads = pick(1, 2);
    Attention attention =
        describe({pick(1, 2), pick(1, 9), pick(1, 9), keyHeads * pick(1, 2),
                  keyHeads, pick(1, 9), pick(1, 9)},
                 flip());
    if (flip())
      attention.biasShape = pickBroadcastShape(attention);
    if (flip())
      attention.maskShape = pickBroadcastShape(attention);
    check(attention, pickModifiers(attention), flip(), /*mixesTypes=*/true);
  }
}

TEST_F(DirectAttentionTest, SequencesSpanSeveralTiles) {
  check(describe({.queries = 66, .keys = 130}, /*causal=*/true), {});
  check(describe({.queries = 130, .keys = 65}, /*causal=*/true), {});
  Attention attention = describe({.queries = 65, .keys = 70, .heads = 2});
  attention.biasShape = attention.maskShape = getScoreShape(attention);
  check(attention, pickModifiers(attention));
}

TEST_F(DirectAttentionTest, HeadsSpanSeveralTiles) {
  check(describe({.heads = 2, .keySize = 70, .valueSize = 3}), {});
  check(describe({.heads = 2, .keyHeads = 2, .keySize = 64, .valueSize = 130}),
        {});
}

TEST_F(DirectAttentionTest, AQueryMaySeeNothingOrOnlyLateKeys) {
  Attention attention = describe({.queries = 3, .keys = 70});
  attention.biasShape = attention.maskShape = getScoreShape(attention);
  Values bias(210);
  Values mask(210, 1);
  std::fill_n(bias.begin(), 70, -kInfinity);
  std::fill_n(mask.begin() + 70, 70 + 66, 0);
  check(attention, {Operand(bias), Operand(mask, Bool)});
}

TEST_F(DirectAttentionTest, HugeScoresAreNormalised) {
  Attention attention = describe({});
  attention.biasShape = {1, 1, 3, 1};
  check(attention, {Operand({-1e30, 0, 1e30})});
}

TEST_F(DirectAttentionTest, ANaNSpreadsUnlessItIsHidden) {
  Attention attention = describe({.heads = 2, .keyHeads = 2}, /*causal=*/true);
  attention.biasShape = getScoreShape(attention);
  Values bias(24);
  bias[1] = bias[12 + 5] = std::nan("");
  check(attention, {Operand(bias)});
}

TEST_F(DirectAttentionTest, AnyAxisMayBeEmpty) {
  for (const Sizes &sizes :
       {Sizes{.batch = 0}, Sizes{.queries = 0}, Sizes{.keys = 0},
        Sizes{.heads = 0}, Sizes{.keySize = 0}, Sizes{.valueSize = 0}})
    check(describe(sizes), {});
}

} // namespace
} // namespace tuner::runtime::cuda
