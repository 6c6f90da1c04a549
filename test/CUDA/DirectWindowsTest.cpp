#include "CUDA/GpuFixture.h"
#include "Runtime/CUDA/Builtins/Builtins.h"

#include <cmath>
#include <limits>

namespace tuner::runtime::cuda {
namespace {

using enum ElementType;
using Kind = Convolution::Kind;

class DirectWindowsTest : public GpuTest {
protected:
  /// Some windows hold only padding, and some of the input is in no window.
  MaxPool pickWindows(int64_t rank, int64_t rows, int64_t channels) {
    MaxPool pool{.inputShape = {rows, channels},
                 .outputShape = {rows, channels}};
    Window &window = pool.window;
    for (int64_t axis = 0; axis < rank; ++axis) {
      const int64_t size = pool.size.emplace_back(pick(1, rank == 3 ? 2 : 3));
      const int64_t stride = window.strides.emplace_back(pick(1, 3));
      const int64_t dilation = window.dilations.emplace_back(pick(1, 2));
      const int64_t pads = window.padsBefore.emplace_back(pick(0, 2)) +
                           window.padsAfter.emplace_back(pick(0, 2));
      const int64_t extent = ((size - 1) * dilation) + 1;
      const int64_t input = std::max<int64_t>(extent - pads, 1) +
                            pick(0, 40 / (rank * rank * rank) + 1);
      pool.inputShape.push_back(input);
      pool.outputShape.push_back(((input + pads - extent) / stride) + 1);
    }
    return pool;
  }

  /// The input has many ties, and some NaNs and infinities.
  void checkPool(MaxPool pool) {
    const TensorType input{F32, pool.inputShape};
    const TensorType output{F32, pool.outputShape};
    SCOPED_TRACE(input.str() + " to " + output.str());
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const Values choices = {-kInfinity, -kInfinity, -1,        -1,
                            -0.0,       0.0,        1,         1,
                            2,          3,          kInfinity, std::nan("")};
    Values values(input.countElements());
    for (double &value : values)
      value = choices[pick(0, flip() ? 5 : 11)];
    expectSameBits(*prepare(gpu, pool), *runtime::prepare(pool),
                   {Operand(values), Operand::result(output)});

    Values gradients = pickValues(output.countElements());
    for (double &gradient : gradients)
      gradient /= 3;
    pool.gradient = true;
    expectSameBits(
        *prepare(gpu, pool), *runtime::prepare(pool),
        {Operand(gradients), Operand(values), Operand::result(input)});
  }

  Convolution pickConvolution(int64_t rank, int64_t rows) {
    const int64_t groups = pick(1, 3);
    const int64_t channels = pick(1, rank == 1 ? 5 : 2);
    const int64_t filters = groups * pick(1, 3);
    MaxPool pool = pickWindows(rank, rows, groups * channels);
    pool.outputShape[1] = filters;
    pool.size.insert(pool.size.begin(), {filters, channels});
    return {.input = {F32, pool.inputShape},
            .filter = {F32, pool.size},
            .output = {F32, pool.outputShape},
            .window = pool.window,
            .groups = groups,
            .hasBias = flip()};
  }

  /// Takes one in f32, and gives it other types.
  void checkConvolution(Convolution convolution, Kind kind) {
    SCOPED_TRACE(testing::Message() << convolution.input.str() << " with "
                                    << convolution.filter.str() << " to "
                                    << convolution.output.str() << ", kind "
                                    << static_cast<int>(kind));
    convolution.kind = kind;
    const std::unique_ptr<Task> reference = runtime::prepare(convolution);
    TensorType *lhs = &convolution.input;
    TensorType *rhs = &convolution.filter;
    TensorType *result = &convolution.output;
    if (kind != Kind::Forward)
      std::swap(lhs, result);
    if (kind == Kind::FilterGradient)
      std::swap(rhs, result);
    lhs->element = rhs->element = pickGpuFloatType();
    result->element = pickGpuFloatType();
    Operands operands = {pickOperand(*lhs), pickOperand(*rhs),
                         Operand::result(*result)};
    if (convolution.hasBias && kind == Kind::Forward)
      operands.push_back(pickOperand({F32, {result->shape[1]}}));
    expectClose(*prepare(gpu, convolution), *reference, operands, 1e-5);
  }

  void checkAllKinds(const Convolution &convolution) {
    for (const Kind kind :
         {Kind::Forward, Kind::InputGradient, Kind::FilterGradient})
      checkConvolution(convolution, kind);
  }
};

TEST_F(DirectWindowsTest, MaxPoolHasTheBitsOfTheCpu) {
  for (int trial = 0; trial < 45; ++trial)
    checkPool(pickWindows(1 + (trial % 3), pick(1, 2), pick(1, 3)));
}

TEST_F(DirectWindowsTest, MaxPoolOfResNet) {
  checkPool({.inputShape = {1, 2, 28, 28},
             .outputShape = {1, 2, 14, 14},
             .size = {3, 3},
             .window = {{2, 2}, {1, 1}, {1, 1}, {1, 1}}});
}

TEST_F(DirectWindowsTest, MaxPoolMayBeEmpty) {
  checkPool(pickWindows(2, 0, 3));
  checkPool({.inputShape = {1, 2, 0},
             .outputShape = {1, 2, 1},
             .size = {2},
             .window = {{1}, {1}, {1}, {1}}});
}

TEST_F(DirectWindowsTest, RefusesAHugeChannel) {
  const MaxPool pool{.inputShape = {1, 1, 1 << 16, 1 << 15},
                     .outputShape = {1, 1, 1 << 15, 1 << 14},
                     .size = {2, 2},
                     .window = {{2, 2}, {1, 1}, {0, 0}, {0, 0}}};
  EXPECT_TRUE(failsWith([&] { prepare(gpu, pool); }, {"2147483648"}));
}

TEST_F(DirectWindowsTest, ConvolutionMatchesTheCpu) {
  for (int trial = 0; trial < 24; ++trial)
    checkAllKinds(pickConvolution(1 + (trial % 3), pick(1, 3)));
}

TEST_F(DirectWindowsTest, ConvolutionMayHaveNoRows) {
  checkAllKinds(pickConvolution(2, 0));
}

TEST_F(DirectWindowsTest, ConvolutionOfNoChannelsIsItsBias) {
  checkAllKinds({.input = {F32, {2, 0, 4}},
                 .filter = {F32, {3, 0, 2}},
                 .output = {F32, {2, 3, 3}},
                 .window = {{1}, {1}, {0}, {0}},
                 .hasBias = true});
}

} // namespace
} // namespace tuner::runtime::cuda
