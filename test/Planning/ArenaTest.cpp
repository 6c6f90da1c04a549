#include "tuner/Planning/Arena.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

using namespace tuner::planning;

constexpr int64_t kAlignment = 64;

static std::vector<Allocation> drawAllocations(unsigned seed) {
  std::mt19937 random(seed);
  auto draw = [&](int64_t limit) {
    return static_cast<int64_t>(random() % limit);
  };
  std::vector<Allocation> allocations(1 + draw(60));
  for (Allocation &allocation : allocations) {
    int64_t first = draw(40);
    allocation = {draw(1000), first, first + draw(12)};
  }
  return allocations;
}

TEST(Arena, BuffersInUseTogetherDoNotOverlap) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::vector<Allocation> all = drawAllocations(seed);
    auto [offsets, bytes] = layOutArena(all, kAlignment);
    for (size_t i = 0; i < all.size(); ++i) {
      ASSERT_EQ(offsets[i] % kAlignment, 0) << "seed " << seed;
      ASSERT_LE(offsets[i] + all[i].bytes, bytes) << "seed " << seed;
      for (size_t j = 0; j < i; ++j) {
        bool together =
            all[i].first <= all[j].last && all[j].first <= all[i].last;
        bool overlap =
            std::max(offsets[i], offsets[j]) <
            std::min(offsets[i] + all[i].bytes, offsets[j] + all[j].bytes);
        ASSERT_FALSE(together && overlap) << "seed " << seed;
      }
    }
  }
}

TEST(Arena, EqualBuffersNeedNoMoreThanAreInUseAtOnce) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::vector<Allocation> all = drawAllocations(seed);
    int64_t most = 0;
    for (Allocation &allocation : all) {
      allocation.bytes = kAlignment;
      auto isInUse = [&](const Allocation &other) {
        return other.first <= allocation.first &&
               allocation.first <= other.last;
      };
      most = std::max<int64_t>(most, std::ranges::count_if(all, isInUse));
    }
    EXPECT_EQ(layOutArena(all, kAlignment).bytes, most * kAlignment);
  }
}

TEST(Arena, NeighbouringGapsJoin) {
  std::vector<Allocation> all = {
      {64, 0, 1}, {64, 0, 3}, {64, 0, 2}, {64, 0, 9}, {192, 4, 9}};
  EXPECT_EQ(layOutArena(all, kAlignment).bytes, 256);
}

TEST(Arena, AGapAtTheEndGrows) {
  std::vector<Allocation> all = {{128, 0, 9}, {64, 0, 0}, {128, 1, 1}};
  EXPECT_EQ(layOutArena(all, kAlignment).bytes, 256);
}
