#include "CUDA/GpuFixture.h"
#include "Runtime/CUDA/Builtins/Builtins.h"

#include <cmath>
#include <limits>

namespace tuner::runtime::cuda {
namespace {

using enum ElementType;
using Integers = std::vector<int64_t>;

constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();

class GpuIndexingTest : public GpuTest {
protected:
  FaultSite getSite(int64_t number = 1) {
    return {reinterpret_cast<Fault *>(fault.get()), number};
  }

  /// Returns the site and the value, and clears them.
  Integers takeFault() {
    Fault found;
    gpu.copy(fault.get(), &found, sizeof(Fault));
    gpu.zero(fault.get(), sizeof(Fault));
    gpu.finish();
    return {found.site, found.value};
  }

  Operand pickIndices(const Lookup &lookup) {
    Integers indices(lookup.count);
    for (int64_t &index : indices)
      index = pick(-lookup.size, lookup.size - 1);
    return Operand::fromBits(indices, I64);
  }

  Operand pickBits(const TensorType &type) {
    std::vector<uint8_t> bytes(type.countBytes());
    for (uint8_t &byte : bytes)
      byte = pick(0, 255);
    return Operand::fromBits(bytes, type.element);
  }

  /// Values whose sum depends on their order.
  Values pickTerms(int64_t count) {
    Values values = pickValues(count);
    for (double &value : values)
      value = std::ldexp(-value / 3, static_cast<int>(pick(-8, 8)));
    return values;
  }

  void checkGather(const Gather &gather) {
    const auto [outer, size, inner, count] = gather.lookup;
    const TensorType table{gather.element, {outer, size, inner}};
    SCOPED_TRACE(testing::Message() << count << " of " << table.str());
    expectSameBits(*prepare(gpu, gather, getSite()), *runtime::prepare(gather),
                   {pickBits(table), pickIndices(gather.lookup),
                    Operand::result({gather.element, {outer, count, inner}})});
    EXPECT_EQ(takeFault(), Integers({0, 0}));
  }

  void checkScatterAdd(const ScatterAdd &scatter) {
    const auto [outer, size, inner, count] = scatter.lookup;
    const TensorType table{F32, {outer, size, inner}};
    SCOPED_TRACE(testing::Message() << count << " into " << table.str());
    expectSameBits(
        *prepare(gpu, scatter, getSite()), *runtime::prepare(scatter),
        {Operand(pickTerms(outer * count * inner)), pickIndices(scatter.lookup),
         scatter.accumulate ? Operand::updated(pickTerms(table.countElements()))
                            : Operand::result(table)});
    EXPECT_EQ(takeFault(), Integers({0, 0}));
  }

  void checkLabels(const Integers &labels, int64_t site = 1) {
    const CheckLabels check{
        .count = std::ssize(labels), .classes = 10, .ignoreIndex = -100};
    runOnGpu(*prepare(gpu, check, getSite(site)),
             {Operand::fromBits(labels, I64)});
  }

  void checkCumSum(const CumSum &sum) {
    const TensorType type{sum.element, {sum.outer, sum.size, sum.inner}};
    SCOPED_TRACE(testing::Message() << type.str() << ' ' << sum.reverse);
    const bool isFloat = sum.element == F32 || sum.element == F64;
    expectSameBits(*prepare(gpu, sum), *runtime::prepare(sum),
                   {isFloat
                        ? Operand(pickTerms(type.countElements()), sum.element)
                        : pickBits(type),
                    Operand::result(type)});
  }

  void checkTopK(const TopK &top, const Values &values) {
    SCOPED_TRACE(testing::Message() << top.count << " of " << top.size);
    expectSameBits(
        *prepare(gpu, top), *runtime::prepare(top),
        {Operand(values), Operand::result({I64, {top.rows, top.count}})});
  }

private:
  std::shared_ptr<std::byte> fault = gpu.allocate(sizeof(Fault), "a fault");
};

TEST_F(GpuIndexingTest, GatherTakesRowsOfEveryWidth) {
  for (const ElementType element : {Bool, BF16, F32, I64})
    for (const int64_t inner : {1, 3, 6, 8, 48})
      checkGather({{pick(1, 3), pick(1, 20), inner, pick(1, 40)}, element});
}

TEST_F(GpuIndexingTest, LookupsMayBeEmpty) {
  for (const Lookup lookup : {Lookup{0, 3, 2, 4}, Lookup{2, 0, 2, 0},
                              Lookup{2, 3, 0, 4}, Lookup{2, 3, 2, 0}}) {
    checkGather({lookup});
    checkScatterAdd({lookup, false});
    checkScatterAdd({lookup, true});
  }
}

TEST_F(GpuIndexingTest, ScatterAddSumsInTheOrderOfTheCpu) {
  for (int trial = 0; trial < 12; ++trial)
    checkScatterAdd(
        {{pick(1, 3), pick(1, 30), pick(1, 9), pick(1, 120)}, flip()});
}

TEST_F(GpuIndexingTest, ScatterAddTakesManyRepeats) {
  for (const int64_t count : {15, 16, 17, 32, 33, 256, 257})
    checkScatterAdd({{1, 1, 2, count}, flip()});
  checkScatterAdd({{1, 70, 2, 2100}, true});
}

TEST_F(GpuIndexingTest, GatherNotesTheFirstBadIndex) {
  for (const int64_t bad : {int64_t{3}, int64_t{-4}, kLowest, kHighest}) {
    const Operands operands = runOnGpu(
        *prepare(gpu, Gather{{1, 3, 1, 4}}, getSite(7)),
        {Operand({1, 2, 3}), Operand::fromBits(Integers{-3, bad, 2, 9}, I64),
         Operand::result({F32, {4}})});
    EXPECT_TRUE(operands[2].matches({1, 0, 3, 0}));
    EXPECT_EQ(takeFault(), Integers({7, bad}));
  }
}

TEST_F(GpuIndexingTest, ScatterAddSkipsBadIndices) {
  for (const int64_t bad : {int64_t{3}, int64_t{-4}, kLowest, kHighest}) {
    const Operands operands = runOnGpu(
        *prepare(gpu, ScatterAdd{{1, 3, 1, 4}}, getSite(7)),
        {Operand({1, 2, 3, 4}), Operand::fromBits(Integers{-3, bad, 2, 9}, I64),
         Operand::result({F32, {3}})});
    EXPECT_TRUE(operands[2].matches({1, 0, 3}));
    EXPECT_EQ(takeFault(), Integers({7, bad}));
  }
}

TEST_F(GpuIndexingTest, LabelsMayBeIgnored) {
  checkLabels({});
  checkLabels({0, 9, -100});
  EXPECT_EQ(takeFault(), Integers({0, 0}));
  checkLabels({0, -1});
  EXPECT_EQ(takeFault(), Integers({1, -1}));
}

TEST_F(GpuIndexingTest, TheFirstBadLabelOfTheFirstLaunchIsKept) {
  Integers labels(3000);
  for (size_t i = 1500; i < labels.size(); ++i)
    labels[i] = static_cast<int64_t>(i) - 1490;
  checkLabels(labels, 4);
  checkLabels({77}, 5);
  EXPECT_EQ(takeFault(), Integers({4, 10}));
}

TEST_F(GpuIndexingTest, CumSumHasTheBitsOfTheCpu) {
  for (const ElementType element : {I32, I64, F32, F64})
    for (const bool reverse : {false, true})
      for (const int64_t size : {0, 1, 16, 37})
        checkCumSum({pick(1, 3), size, pick(1, 5), reverse, element});
  checkCumSum({3, 2, 100});
  checkCumSum({0, 2, 2});
  checkCumSum({2, 2, 0});
}

TEST_F(GpuIndexingTest, CumSumKeepsANegativeZero) {
  const CumSum sum{.size = 2};
  expectSameBits(*prepare(gpu, sum), *runtime::prepare(sum),
                 {Operand(Values(2, -0.0)), Operand::result({F32, {2}})});
}

TEST_F(GpuIndexingTest, TopKOrdersTiesByPlace) {
  for (const int64_t size : {1, 5, 32, 33, 256, 300})
    for (const int64_t count : {int64_t{1}, pick(1, size), size}) {
      const TopK top{.rows = pick(1, 3), .size = size, .count = count};
      checkTopK(top, pickValues(top.rows * size));
    }
  checkTopK({1, 2100, 50}, pickValues(2100));
}

TEST_F(GpuIndexingTest, TopKOrdersSpecialValues) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double nan = std::nan("");
  checkTopK({1, 11, 11}, {-0.0, 0.0, -kInfinity, -nan, 1, kInfinity, nan, -0.0,
                          -1, 0x1p-149, -0x1p-149});
}

TEST_F(GpuIndexingTest, TopKMayBeEmpty) {
  checkTopK({0, 4, 2}, {});
  checkTopK({2, 0, 0}, {});
  checkTopK({1, 2, 0}, {1, 2});
}

TEST_F(GpuIndexingTest, RefusesWhatTheCpuRefuses) {
  EXPECT_TRUE(failsWith([&] { prepare(gpu, TopK{1, 2, 3}); }, {"3 largest"}));
  EXPECT_TRUE(
      failsWith([&] { prepare(gpu, CumSum{.element = BF16}); }, {"cumsum"}));
}

} // namespace
} // namespace tuner::runtime::cuda
