#include "CUDA/GpuFixture.h"
#include "Runtime/CUDA/Builtins/Builtins.h"

#include <cmath>
#include <limits>

namespace tuner::runtime::cuda {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

class GpuElementwiseTest : public GpuTest {
protected:
  GpuElementwiseTest() { loadElementwiseKernels(gpu); }

  /// Floats of all sizes, among them ties between two bf16 or two f16.
  Values pickHardValues(int64_t count) {
    const Values special = {0.0,        -0.0,       kInfinity,   -kInfinity,
                            1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-11, 1 + 0x3p-11,
                            0x1p-25,    0x3p-25,    65519,       65520,
                            0x1p-149,   0x1.ffp127};
    Values values(count);
    for (double &value : values)
      value = pick(0, 7) == 0 ? special[pick(0, std::ssize(special) - 1)]
                              : std::ldexp(pick(-(1 << 23), 1 << 23),
                                           static_cast<int>(pick(-40, -10)));
    return values;
  }

  void checkConvert(ElementType from, ElementType to, int64_t rows,
                    int64_t columns, int64_t sourcePitch, int64_t pitch) {
    SCOPED_TRACE((testing::Message()
                  << TensorType{from, {rows, sourcePitch}}.str() << " to "
                  << TensorType{to, {rows, pitch}}.str()));
    const Operand source(pickHardValues(rows * sourcePitch), from);
    const Values values = source.getValues();
    Values expected(rows * pitch);
    forEachIndex({rows, columns}, [&](const Shape &at) {
      expected[(at[0] * pitch) + at[1]] = values[(at[0] * sourcePitch) + at[1]];
    });
    const auto task = makeTask([&](void *const *operands) {
      convert(gpu, {operands[0], from, sourcePitch}, {operands[1], to, pitch},
              rows, columns);
    });
    EXPECT_TRUE(
        runOnGpu(*task, {source, Operand::result({to, {rows, pitch}})})[1]
            .hasBitsOf(Operand(expected, to)));
  }

  /// The results are the last of the terms, and one more buffer.
  void checkReduce(const Reduction &reduction, size_t terms, size_t results,
                   int64_t skipped, int64_t count) {
    SCOPED_TRACE((testing::Message()
                  << terms << " of "
                  << TensorType{reduction.element, {count}}.str() << ", max "
                  << reduction.isMax << ", f16 " << reduction.roundsToF16));
    Operands operands;
    for (size_t i = 0; i <= terms; ++i) {
      Values values = pickHardValues(skipped + count);
      if (count > 0)
        values[skipped + pick(0, count - 1)] = -std::nan("");
      operands.emplace_back(values, reduction.element).isWritten =
          i + results > terms;
    }
    const auto bind = [&](auto reduceOn) {
      return makeTask([&, reduceOn](void *const *pointers) {
        std::vector<std::byte *> buffers;
        for (size_t i = 0; i <= terms; ++i)
          buffers.push_back(static_cast<std::byte *>(pointers[i]));
        const int64_t offset = skipped * sizeOf(reduction.element);
        reduceOn(Places{std::span(buffers).first(terms), offset},
                 Places{std::span(buffers).last(results), offset});
      });
    };
    expectSameBits(*bind([&](Places from, Places to) {
      reduce(gpu, reduction, from, to, count);
    }),
                   *bind([&](Places from, Places to) {
                     runtime::reduce(reduction, from, to, count);
                   }),
                   operands);
  }
};

TEST_F(GpuElementwiseTest, ConvertRoundsToNearestEven) {
  using enum ElementType;
  for (const ElementType from : {F32, BF16, F16})
    for (const ElementType to : {F32, BF16, F16})
      checkConvert(from, to, 1, 2500, 2500, 2500);
}

TEST_F(GpuElementwiseTest, ConvertPadsAndTrimsRows) {
  for (const int64_t columns : {0, 1, 7, 100, 256, 300, 2049})
    for (const int64_t padding : {0, 5})
      checkConvert(pickGpuFloatType(), pickGpuFloatType(),
                   (3000 / (columns + 5)) + 1, columns, columns + pick(0, 3),
                   columns + padding);
  checkConvert(ElementType::F32, ElementType::F16, 0, 4, 4, 4);
}

TEST_F(GpuElementwiseTest, ReduceHasTheBitsOfTheCpu) {
  using enum ElementType;
  for (const ElementType element : {BF16, F16, F32, F64})
    for (const bool isMax : {false, true})
      checkReduce({.isMax = isMax, .element = element}, pick(2, 4), pick(1, 3),
                  pick(0, 3), pick(2049, 2400));
  checkReduce({.roundsToF16 = true}, 3, 4, 1, 2100);
}

TEST_F(GpuElementwiseTest, ReduceTakesFewAndMany) {
  checkReduce({}, 1, 2, 0, 100);
  checkReduce({}, 2, 1, 1, 0);
  checkReduce({}, 128, 128, 0, 40);
}

TEST_F(GpuElementwiseTest, ReduceRefusesTooManyBuffers) {
  const std::vector<std::byte *> one(1);
  const std::vector<std::byte *> many(129);
  EXPECT_TRUE(
      failsWith([&] { reduce(gpu, {}, {many}, {one}, 0); }, {"128", "129"}));
  EXPECT_TRUE(
      failsWith([&] { reduce(gpu, {}, {one}, {many}, 0); }, {"128", "129"}));
}

} // namespace
} // namespace tuner::runtime::cuda
