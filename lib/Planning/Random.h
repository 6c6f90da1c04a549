// Random numbers that are quick, and the same on any machine.

#ifndef TUNER_PLANNING_RANDOM_H
#define TUNER_PLANNING_RANDOM_H

#include <bit>
#include <cstdint>

namespace tuner::planning {

class Random {
public:
  /// From 0 up to but excluding `count`.
  int32_t draw(int64_t count) {
    return static_cast<int32_t>(drawBits() * static_cast<uint64_t>(count) >>
                                32);
  }

  /// Exceeds each whole number `n` with a chance of one in two to the `n`.
  double drawExponential() {
    uint32_t bits = drawBits();
    return (std::countl_zero(bits) * 256 + static_cast<int>(bits % 256)) /
           256.0;
  }

private:
  /// The upper half of a linear congruential generator.
  uint32_t drawBits() {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 32;
  }

  uint64_t state = 1;
};

} // namespace tuner::planning

#endif // TUNER_PLANNING_RANDOM_H
