#include "Runtime/CPU/Softmax.h"

#include "Runtime/Vectorize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace tuner::runtime {

constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

/// Lower exponents give 0. The bound leaves room to multiply a probability by a
/// small gradient and still stay clear of subnormals, which are slow.
constexpr float kMinExponent = -60;

/// e^x for x below 88, without branches. Passes NaN on.
[[gnu::always_inline]] static inline float exponential(float x) {
  // Adding this rounds to an integer, and leaves that integer, with the bias of
  // an exponent, in the lowest bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  constexpr float kLog2E = std::numbers::log2e_v<float>;
  // ln 2 in two parts, the first of which has exact products with small n.
  constexpr float kLn2High = 0x1.6p-1F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

  // e^x = 2^n e^r, where |r| <= ln 2 / 2.
  const bool underflows = x < kMinExponent;
  x = underflows ? kMinExponent : x;
  const float rounded = (x * kLog2E) + kRounder;
  const float n = rounded - kRounder;
  const float r = (x - (n * kLn2High)) - (n * kLn2Low);
  const uint32_t power = std::bit_cast<uint32_t>(rounded) << 23;

  // The Taylor series up to r^7 is off by less than 1e-8.
  float series = 1.0F / 5040;
  series = (series * r) + (1.0F / 720);
  series = (series * r) + (1.0F / 120);
  series = (series * r) + (1.0F / 24);
  series = (series * r) + (1.0F / 6);
  series = (series * r) + 0.5F;
  series = (series * r) + 1;
  series = (series * r) + 1;
  return series * std::bit_cast<float>(underflows ? 0 : power);
}

/// Maps the bits of floats to integers of the same order, and back.
[[gnu::always_inline]] static inline int32_t toggleOrder(int32_t bits) {
  return bits ^ ((bits >> 31) & std::numeric_limits<int32_t>::max());
}

/// Compares as integers, whose maximum vectorises without fast math.
[[gnu::always_inline]] static inline float findMaximum(const float *scores,
                                                       int64_t count) {
  int32_t maximum = toggleOrder(std::bit_cast<int32_t>(kMinusInfinity));
#pragma omp simd reduction(max : maximum)
  for (int64_t i = 0; i < count; ++i) {
    const int32_t key = toggleOrder(std::bit_cast<int32_t>(scores[i]));
    maximum = key > maximum ? key : maximum;
  }
  return std::bit_cast<float>(toggleOrder(maximum));
}

/// Replaces each score by e^(score - shift), and returns their sum.
[[gnu::always_inline]] static inline float
exponentiate(float *scores, int64_t count, float shift) {
  if (shift == kMinusInfinity)
    shift = 0;
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < count; ++i) {
    scores[i] = exponential(scores[i] - shift);
    sum += scores[i];
  }
  return sum;
}

static float invertUnlessZero(float sum) { return sum == 0 ? 0 : 1 / sum; }

TUNER_VECTOR_CLONES
void addBias(float *scores, const float *bias, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    scores[i] += bias[i];
}

TUNER_VECTOR_CLONES
void applyMask(float *scores, const uint8_t *mask, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    scores[i] = mask[i] != 0 ? scores[i] : kMinusInfinity;
}

TUNER_VECTOR_CLONES
float computeSoftmax(float *scores, int64_t count) {
  const float maximum = findMaximum(scores, count);
  const float sum = exponentiate(scores, count, maximum);
  const float factor = invertUnlessZero(sum);
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    scores[i] *= factor;
  return maximum + std::log(sum);
}

TUNER_VECTOR_CLONES
void computeSoftmaxGradient(float *scores, float *gradients, int64_t count,
                            float logSumExp) {
  // Beside huge scores the logarithm is lost to rounding, so `logSumExp` serves
  // only as the shift, and the row is normalised anew.
  const float factor = invertUnlessZero(exponentiate(scores, count, logSumExp));
  float mean = 0;
#pragma omp simd reduction(+ : mean)
  for (int64_t i = 0; i < count; ++i) {
    scores[i] *= factor;
    mean += scores[i] * gradients[i];
  }
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    gradients[i] = scores[i] * (gradients[i] - mean);
}

} // namespace tuner::runtime
