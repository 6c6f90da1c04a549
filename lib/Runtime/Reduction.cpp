#include "Runtime/Reduction.h"

#include "Runtime/Conversion.h"
#include "Runtime/Memory.h"
#include "Runtime/Parallel.h"
#include "Runtime/Vectorize.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace tuner::runtime {

/// A block's totals stay in the first-level cache while the terms pass by.
constexpr int64_t kBlock = 1024;

template <typename T>
[[gnu::always_inline]] static inline void
combineEach(bool isMax, const T *terms, T *totals, int64_t count) {
  if (isMax) {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i)
      totals[i] =
          terms[i] > totals[i] || std::isnan(terms[i]) ? terms[i] : totals[i];
    return;
  }
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    totals[i] += terms[i];
}

/// Which of two NaNs a sum keeps depends on the instruction that adds them.
template <typename T>
[[gnu::always_inline]] static inline void unifyEachNaN(T *values,
                                                       int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    values[i] =
        std::isnan(values[i]) ? std::numeric_limits<T>::quiet_NaN() : values[i];
}

TUNER_VECTOR_CLONES
static void combineFloats(bool isMax, const float *terms, float *totals,
                          int64_t count) {
  combineEach(isMax, terms, totals, count);
}

TUNER_VECTOR_CLONES
static void unifyFloatNaNs(float *values, int64_t count) {
  unifyEachNaN(values, count);
}

static void store(const void *values, int64_t bytes, Places results) {
  for (std::byte *buffer : results.buffers)
    std::memcpy(buffer + results.offset, values, bytes);
}

static void reduceDoubles(bool isMax, Places terms, Places results,
                          int64_t count) {
  std::array<double, kBlock> totals;
  const int64_t bytes = count * int64_t{sizeof(double)};
  std::memcpy(totals.data(), terms.buffers.front() + terms.offset, bytes);
  for (const std::byte *buffer : terms.buffers.subspan(1))
    combineEach(isMax, reinterpret_cast<const double *>(buffer + terms.offset),
                totals.data(), count);
  unifyEachNaN(totals.data(), count);
  store(totals.data(), bytes, results);
}

static void reduceInF32(const Reduction &reduction, Places terms,
                        Places results, int64_t count) {
  alignas(kAlignment) std::array<float, kBlock> totals;
  alignas(kAlignment) std::array<float, kBlock> widened;
  alignas(kAlignment) std::array<uint16_t, kBlock> narrow;
  const auto load = [&](const void *term) -> const float * {
    if (reduction.roundsToF16) {
      roundToF16(static_cast<const float *>(term), narrow.data(), count);
      widenF16(narrow.data(), widened.data(), count);
    } else if (reduction.element == ElementType::F16) {
      widenF16(static_cast<const uint16_t *>(term), widened.data(), count);
    } else if (reduction.element == ElementType::BF16) {
      widenBF16(static_cast<const uint16_t *>(term), widened.data(), count);
    } else {
      return static_cast<const float *>(term);
    }
    return widened.data();
  };

  std::copy_n(load(terms.buffers.front() + terms.offset), count,
              totals.begin());
  for (const std::byte *buffer : terms.buffers.subspan(1))
    combineFloats(reduction.isMax, load(buffer + terms.offset), totals.data(),
                  count);
  unifyFloatNaNs(totals.data(), count);

  const void *result = narrow.data();
  if (reduction.element == ElementType::F16)
    roundToF16(totals.data(), narrow.data(), count);
  else if (reduction.element == ElementType::BF16)
    roundToBF16(totals.data(), narrow.data(), count);
  else
    result = load(totals.data());
  store(result, count * sizeOf(reduction.element), results);
}

Reduction describeReduction(const StartCollective &collective,
                            const StartCollective::Part &part) {
  using enum StartCollective::Kind;
  const bool isSum = collective.kind == Sum || collective.kind == ScatterSum;
  return {.isMax = collective.kind == Max,
          .element = part.element,
          .roundsToF16 = isSum && collective.travelsAsF16 &&
                         part.element == ElementType::F32};
}

void reduce(const Reduction &reduction, Places terms, Places results,
            int64_t count) {
  const auto reduceBlock = [&](int64_t first) {
    const int64_t skipped = first * sizeOf(reduction.element);
    const Places from{terms.buffers, terms.offset + skipped};
    const Places to{results.buffers, results.offset + skipped};
    const int64_t size = std::min(kBlock, count - first);
    if (reduction.element == ElementType::F64)
      reduceDoubles(reduction.isMax, from, to, size);
    else
      reduceInF32(reduction, from, to, size);
  };
  parallelFor(chooseThreads(count), divideUp(count, kBlock),
              [&](int64_t begin, int64_t end) {
                for (int64_t block = begin; block < end; ++block)
                  reduceBlock(block * kBlock);
              });
}

} // namespace tuner::runtime
