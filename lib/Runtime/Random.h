// Random numbers that are the same with every standard library.

#ifndef TUNER_LIB_RUNTIME_RANDOM_H
#define TUNER_LIB_RUNTIME_RANDOM_H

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

  /// Returns each number below `bound` equally often.
  uint64_t nextBelow(uint64_t bound) {
    const uint64_t surplus = -bound % bound;
    uint64_t bits = next();
    while (bits < surplus)
      bits = next();
    return bits % bound;
  }

private:
  uint64_t state;
};

/// Derives an unrelated seed for each `value`.
inline uint64_t deriveSeed(uint64_t seed, uint64_t value) {
  return SplitMix64(SplitMix64(seed).next() ^ value).next();
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_RANDOM_H
