// Random numbers that are the same with every standard library.

#ifndef TUNER_LIB_RUNTIME_RANDOM_H
#define TUNER_LIB_RUNTIME_RANDOM_H

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tuner::runtime {

/// The SplitMix64 generator of Steele, Lea and Flood.
class SplitMix64 {
public:
  explicit SplitMix64(uint64_t seed) : state(seed) {}

  uint64_t next() {
    state += 0x9e3779b97f4a7c15;
    uint64_t bits = state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

private:
  uint64_t state;
};

/// Derives an unrelated seed for each `value`.
inline uint64_t deriveSeed(uint64_t seed, uint64_t value) {
  return SplitMix64(SplitMix64(seed).next() ^ value).next();
}

/// Where a random order of `count` things has `place`, without a table: a
/// Feistel network on the next power of four, applied until the result fits.
inline uint64_t permute(uint64_t place, uint64_t count, uint64_t seed) {
  constexpr uint64_t kRounds = 12;
  const int half = std::max(static_cast<int>(std::bit_width(count) + 1) / 2, 4);
  const uint64_t mask = (uint64_t{1} << half) - 1;
  while (true) {
    for (uint64_t round = 0; round < kRounds; ++round) {
      const uint64_t low = place & mask;
      const uint64_t noise = deriveSeed(seed + round, low);
      place = (low << half) | (((place >> half) ^ noise) & mask);
    }
    if (place < count)
      return place;
  }
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_RANDOM_H
