#include "TestSupport.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace tuner::runtime {

static Shape sortPlaces(const float *row, int64_t size) {
  Shape places(size);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](int64_t place) {
    const bool isNumber = !std::isnan(row[place]);
    return std::tuple(isNumber, isNumber ? -row[place] : 0, place);
  });
  return places;
}

namespace {

class Selection : public LaunchTest {
protected:
  /// Many are equal, or differ only in their last bits.
  float pickFloat() {
    constexpr std::array<float, 8> kOdd = {NAN,  -NAN,  INFINITY, -INFINITY,
                                           0.0F, -0.0F, 1e-45F,   -1e-45F};
    if (pick(0, 9) == 0)
      return kOdd[pick(0, kOdd.size() - 1)];
    const int64_t bits = flip() ? pick(0, UINT32_MAX)
                                : (pick(0, 1) << 31) + 0x3f800000 +
                                      (pick(0, 3) << 11) + pick(0, 3);
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  }
};

} // namespace

TEST_F(Selection, EqualsAStableSort) {
  for (int trial = 0; trial < 300; ++trial) {
    TopK top{.rows = pick(0, 4), .size = trial < 5 ? 9000 : pick(0, 60)};
    top.count = pick(0, 4) == 0 ? top.size : pick(0, top.size);
    std::vector<float> input(top.rows * top.size);
    std::ranges::generate(input, [&] { return pickFloat(); });
    Shape expected;
    for (int64_t row = 0; row < top.rows; ++row)
      std::copy_n(sortPlaces(input.data() + (row * top.size), top.size).begin(),
                  top.count, std::back_inserter(expected));
    expected.push_back(-1);
    Shape result(expected.size(), -1);
    run(*prepare(top), {input.data(), result.data()});
    ASSERT_EQ(result, expected) << "trial " << trial;
  }
}

TEST_F(Selection, RefusesMoreThanThereAre) {
  EXPECT_TRUE(failsWith([] { prepare(TopK{.size = 3, .count = 4}); },
                        {"4 largest of 3"}));
}

} // namespace tuner::runtime
