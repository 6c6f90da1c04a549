#include "Runtime/Conversion.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace tuner::runtime {

using enum ElementType;

/// Reads from an odd address, as a file may make it.
template <typename To, typename From>
static std::vector<To> widenAll(ElementType from, ElementType to,
                                const std::vector<From> &values) {
  std::vector<std::byte> source(1 + (values.size() * sizeof(From)));
  std::memcpy(&source[1], values.data(), source.size() - 1);
  std::vector<To> result(values.size());
  widen(from, &source[1], to, reinterpret_cast<std::byte *>(result.data()),
        std::ssize(values));
  return result;
}

TEST(Conversion, RoundsToNearestEven) {
  const std::vector<std::pair<uint32_t, uint16_t>> cases = {
      {0x3f807fff, 0x3f80}, {0x3f808000, 0x3f80}, {0x3f808001, 0x3f81},
      {0x3f818000, 0x3f82}, {0x80000000, 0x8000}, {0x7f7fffff, 0x7f80},
      {0xff800000, 0xff80}, {0x7f800001, 0x7fc0}, {0xffffffff, 0xffff}};
  for (const auto &[wide, narrow] : cases) {
    // Long enough for the vector loop and its remainder.
    const std::vector<float> source(71, std::bit_cast<float>(wide));
    std::vector<uint16_t> result(source.size());
    roundToBF16(source.data(), result.data(), std::ssize(source));
    EXPECT_EQ(result, std::vector<uint16_t>(source.size(), narrow));
  }
}

TEST(Conversion, F16AgreesWithTheCompilerAroundEveryValueAndTie) {
  std::vector<float> source;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 0x1000)
    for (const uint64_t near : {bits - 1, bits, bits + 1})
      if (const auto value = std::bit_cast<float>(static_cast<uint32_t>(near));
          !std::isnan(value))
        source.push_back(value);
  std::vector<uint16_t> narrow(source.size());
  std::vector<float> wide(source.size());
  roundToF16(source.data(), narrow.data(), std::ssize(source));
  widenF16(narrow.data(), wide.data(), std::ssize(source));
  for (size_t i = 0; i < source.size(); ++i) {
    const auto expected = static_cast<_Float16>(source[i]);
    ASSERT_EQ(narrow[i], std::bit_cast<uint16_t>(expected)) << source[i];
    ASSERT_EQ(wide[i], static_cast<float>(expected));
  }
}

TEST(Conversion, WidensOnlyWithoutLoss) {
  for (const auto &[from, to] :
       {std::pair{I32, I64}, {U8, I16}, {F16, F32}, {BF16, F32}, {F32, F64}})
    EXPECT_TRUE(widensExactly(from, to) && !widensExactly(to, from));
  for (const auto &[from, to] :
       {std::pair{U8, I8}, {U8, Bool}, {F16, BF16}, {I32, F32}, {F32, I64}})
    EXPECT_FALSE(widensExactly(from, to) || widensExactly(to, from));
}

TEST(Conversion, WidensIntegers) {
  const std::vector<uint8_t> bytes = {0, 1, 255};
  EXPECT_EQ(widenAll<uint8_t>(Bool, Bool, bytes),
            (std::vector<uint8_t>{0, 1, 1}));
  EXPECT_EQ(widenAll<int16_t>(U8, I16, bytes),
            (std::vector<int16_t>{0, 1, 255}));
  EXPECT_EQ(widenAll<int32_t>(I8, I32, bytes), (std::vector{0, 1, -1}));
  EXPECT_EQ(widenAll<int64_t>(I32, I64, std::vector{INT32_MIN, 7}),
            (std::vector<int64_t>{INT32_MIN, 7}));
}

TEST(Conversion, WidensFloats) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const std::vector<uint16_t> halves = {0x3c00, 0xc100, 0x7bff, 0x0001, 0xfc00};
  EXPECT_EQ(widenAll<float>(F16, F32, halves),
            (std::vector<float>{1, -2.5, 65504, 0x1p-24, -kInfinity}));
  EXPECT_TRUE(
      std::isnan(widenAll<float>(F16, F32, std::vector<uint16_t>{0x7e00})[0]));
  EXPECT_EQ(widenAll<double>(BF16, F64, std::vector<uint16_t>{0xc020}),
            std::vector{-2.5});
}

} // namespace tuner::runtime
