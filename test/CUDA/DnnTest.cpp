#include "Runtime/CUDA/DNN/Dnn.h"
#include "CUDA/DnnCases.h"
#include "CUDA/GpuFixture.h"
#include "Runtime/CUDA/DNN/Attention.h"

#include <gmock/gmock.h>

#include <cmath>

namespace tuner::runtime::cuda {

using enum ElementType;

/// cuDNN rounds probabilities and results to the type of the operands.
static double getTolerance(const Attention &attention) {
  return attention.query.element == BF16 ? 0x1p-7 : 0x1p-10;
}

/// A key's gradient has a term for each query of each head that shares it.
static double getGradientTolerance(const Attention &attention) {
  const Shape &query = attention.query.shape;
  const int64_t terms = query[1] * query[2] / attention.key.shape[2];
  return getTolerance(attention) * (2 + std::sqrt(terms));
}

static Attention widen(Attention attention) {
  attention.query.element = attention.key.element = attention.value.element =
      attention.outputElement = F32;
  return attention;
}

static Shape getOutputShape(const Attention &attention) {
  const Shape &query = attention.query.shape;
  return {query[0], query[1], query[2], attention.value.shape[3]};
}

static TensorType getLogSumExpType(const Attention &attention) {
  const Shape &query = attention.query.shape;
  return {F32, {query[0], query[2], query[1]}};
}

static Attention makeAttention(ElementType element, const Shape &shape) {
  const TensorType type{element, shape};
  return {.query = type,
          .key = type,
          .value = type,
          .outputElement = element,
          .scale = 0.125F,
          .causal = true};
}

namespace {

class DnnTest : public GpuTest {
protected:
  /// Throws if cuDNN refuses.
  template <typename Work>
  std::unique_ptr<Task> accept(const Work &work) {
    Offer offer = dnn.prepare(work);
    if (const auto *reason = std::get_if<std::string>(&offer))
      throw std::runtime_error("refused: " + *reason);
    return std::get<std::unique_ptr<Task>>(std::move(offer));
  }

  template <typename Work>
  void expectRefusal(const Work &work, const char *words) {
    EXPECT_THAT(dnn.prepare(work),
                testing::VariantWith<std::string>(testing::HasSubstr(words)));
  }

  Convolution pickConvolution() {
    return cuda::pickConvolution(
        [&](int64_t low, int64_t high) { return pick(low, high); });
  }

  Operands pickOperands(Convolution convolution) {
    const auto [lhs, rhs, result] = getTensors(convolution);
    Operands operands = {pickOperand(*lhs), pickOperand(*rhs),
                         Operand::result(*result)};
    if (convolution.hasBias)
      operands.push_back(pickOperand({F32, {result->shape[1]}}));
    return operands;
  }

  void check(const Convolution &convolution, const Operands &operands) {
    SCOPED_TRACE(convolution.input.str() + " with " + convolution.filter.str());
    expectClose(*accept(convolution),
                *runtime::prepare(withElements(convolution, F32, F32)),
                operands, 1e-4);
  }

  Attention pickAttention() {
    const ElementType element = flip() ? BF16 : F16;
    const int64_t batch = pick(1, 2);
    const int64_t keyHeads = pick(1, 2);
    const int64_t keys = pick(2, 40);
    const int64_t keySize = 8 * pick(1, 3);
    return {.query = {element,
                      {batch, pick(2, 20), keyHeads * pick(1, 3), keySize}},
            .key = {element, {batch, keys, keyHeads, keySize}},
            .value = {element, {batch, keys, keyHeads, 8 * pick(1, 3)}},
            .outputElement = flip() ? element : F32,
            .scale = 0.125F * static_cast<float>(pick(2, 6)),
            .causal = flip()};
  }

  /// Adds a mask if it has one, which leaves some queries nothing to see.
  void addMask(const Attention &attention, Operands &operands) {
    if (!attention.maskShape)
      return;
    Values shown(countElements(*attention.maskShape));
    const int64_t rarity = pick(1, 8);
    for (double &value : shown)
      value = pick(0, rarity) == 0 ? 1 : 0;
    operands.emplace_back(shown, Bool);
  }

  void check(const Attention &attention) {
    check(attention, [&](const auto &work) { return accept(work); });
  }

  /// Checks the gradient too.
  template <typename Prepare>
  void check(const Attention &attention, Prepare prepare) {
    SCOPED_TRACE(attention.query.str() + " with " + attention.value.str());
    Operands forward = {
        pickOperand(attention.query), pickOperand(attention.key),
        pickOperand(attention.value),
        Operand::result({attention.outputElement, getOutputShape(attention)}),
        Operand::result(getLogSumExpType(attention))};
    addMask(attention, forward);
    forward =
        expectClose(*prepare(attention), *runtime::prepare(widen(attention)),
                    forward, getTolerance(attention));

    const ElementType element = attention.query.element;
    const AttentionGradient gradient{attention, flip() ? element : F32,
                                     flip() ? element : F32,
                                     flip() ? element : F32};
    Operands backward = {
        pickOperand({element, getOutputShape(attention)}),
        forward[0],
        forward[1],
        forward[2],
        Operand(forward[4].getValues()),
        Operand::result({gradient.queryGradientElement, attention.query.shape}),
        Operand::result({gradient.keyGradientElement, attention.key.shape}),
        Operand::result(
            {gradient.valueGradientElement, attention.value.shape})};
    if (attention.maskShape)
      backward.push_back(forward.back());
    expectClose(*prepare(gradient),
                *runtime::prepare(AttentionGradient{widen(attention)}),
                backward, getGradientTolerance(attention));
  }

  Dnn dnn{gpu};
};

} // namespace

TEST_F(DnnTest, ConvolutionsMatchTheCpu) {
  for (int i = 0; i < 150; ++i) {
    const ElementType read = pickGpuFloatType();
    const ElementType written = flip() ? read : pickGpuFloatType();
    const Convolution convolution =
        withElements(pickConvolution(), read, written);
    check(convolution, pickOperands(convolution));
  }
}

TEST_F(DnnTest, ConvolutionsKeepAllBitsOfF32) {
  for (int i = 0; i < 10; ++i) {
    const Convolution convolution = pickConvolution();
    Operands operands = pickOperands(convolution);
    Values thirds = operands[0].getValues();
    for (double &value : thirds)
      value /= 3;
    operands[0] = Operand(thirds);
    check(convolution, operands);
  }
}

TEST_F(DnnTest, ConvolutionsGiveTheSameBitsEachTime) {
  for (int i = 0; i < 10; ++i) {
    const Convolution convolution = pickConvolution();
    const Operands operands = pickOperands(convolution);
    const std::unique_ptr<Task> task = accept(convolution);
    EXPECT_TRUE(
        runOnGpu(*task, operands)[2].hasBitsOf(runOnGpu(*task, operands)[2]));
  }
}

TEST_F(DnnTest, AttentionMatchesTheCpu) {
  for (int i = 0; i < 25; ++i)
    check(pickAttention());
}

TEST_F(DnnTest, MaskedAttentionMatchesTheCpu) {
  // Each bit says whether the mask broadcasts along an axis.
  for (int bits = 0; bits < 16; ++bits) {
    Attention attention = pickAttention();
    const Shape &query = attention.query.shape;
    attention.maskShape = {query[0], query[2], query[1],
                           attention.key.shape[1]};
    for (int axis = 0; axis < 4; ++axis)
      if (((bits >> axis) & 1) != 0)
        (*attention.maskShape)[axis] = 1;
    check(attention);
  }
}

TEST_F(DnnTest, AtomicSumsMatchTheCpu) {
  const dnn::Context context(gpu);
  dnn::AttentionPlanner planner(context, dnn::QuerySum::Atomic);
  for (int i = 0; i < 6; ++i) {
    Attention attention = pickAttention();
    if (i % 2 == 0)
      attention.maskShape = {1, 1, 1, attention.key.shape[1]};
    check(attention, [&](const auto &work) { return planner.prepare(work); });
  }
}

TEST_F(DnnTest, SimilarAttentionsGetPlansOfTheirOwn) {
  Attention attention = makeAttention(F16, {1, 8, 2, 8});
  check(attention);
  attention.scale = 1;
  check(attention);
  attention.causal = false;
  check(attention);
}

TEST_F(DnnTest, TakesTheAttentionOfGpt2) {
  const Attention attention = makeAttention(BF16, {8, 1024, 12, 64});
  EXPECT_NO_THROW(accept(attention));
  EXPECT_NO_THROW(accept(AttentionGradient{attention}));
}

TEST_F(DnnTest, RefusesWhatCudnnMayGetWrong) {
  expectRefusal(makeAttention(F32, {1, 8, 2, 8}), "bf16");
  expectRefusal(makeAttention(BF16, {0, 8, 2, 8}), "empty");
  expectRefusal(makeAttention(BF16, {1, 1, 2, 8}), "one query");
  expectRefusal(makeAttention(BF16, {1, 8, 2, 12}), "multiple of 8");
  expectRefusal(makeAttention(BF16, {1, 8, 2, 264}), "up to 256");

  Attention attention = makeAttention(BF16, {1, 8, 2, 8});
  expectRefusal(
      AttentionGradient{.forward = attention, .hasScoreGradient = true},
      "scores");
  attention.scale = -1;
  expectRefusal(attention, "scale");
  attention.biasShape = {1, 1, 8, 8};
  expectRefusal(attention, "bias");
  expectRefusal(AttentionGradient{attention}, "bias");

  Convolution convolution = pickConvolution();
  convolution.input.shape[0] = convolution.output.shape[0] = 0;
  expectRefusal(convolution, "empty");
}

TEST_F(DnnTest, AFaultIsNoRefusal) {
  Convolution convolution = pickConvolution();
  ++convolution.output.shape[2];
  EXPECT_TRUE(failsWith([&] { dnn.prepare(convolution); },
                        {"cudnnBackendFinalize", "CUDNN_STATUS_BAD_PARAM"}));
}

} // namespace tuner::runtime::cuda
