// Finds the largest elements of a row by radix selection, which takes linear
// time whatever the values are, and no memory beside the result.

#include "Runtime/CPU/Tasks.h"
#include "Runtime/Parallel.h"

#include <array>
#include <bit>
#include <cmath>
#include <span>

namespace tuner::runtime {

/// Orders as the floats do, with both zeros equal and all NaNs on top.
static uint32_t getKey(float value) {
  constexpr uint32_t kSign = 0x80000000;
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t key = bits & kSign ? -bits : bits | kSign;
  return std::isnan(value) ? UINT32_MAX : key;
}

namespace {

/// Takes all larger keys, and the first `ties` that are equal.
struct Threshold {
  uint64_t key = 0;
  int64_t ties = 0;
};

} // namespace

static Threshold findThreshold(std::span<const float> row, int64_t count) {
  constexpr int kDigitBits = 11;
  constexpr uint64_t kDigits = 1 << kDigitBits;
  // Each pass appends a digit to the key.
  Threshold threshold{.ties = count};
  for (const int shift : {2 * kDigitBits, kDigitBits, 0}) {
    std::array<int64_t, kDigits> histogram{};
    for (const float value : row)
      if (const uint64_t key = getKey(value) >> shift;
          key / kDigits == threshold.key)
        ++histogram[key % kDigits];
    uint64_t digit = kDigits - 1;
    for (; histogram[digit] < threshold.ties; --digit)
      threshold.ties -= histogram[digit];
    threshold.key = (threshold.key * kDigits) + digit;
  }
  return threshold;
}

static void selectLargest(std::span<const float> row,
                          std::span<int64_t> places) {
  Threshold threshold = findThreshold(row, std::ssize(places));
  auto next = places.begin();
  for (int64_t place = 0; next != places.end(); ++place) {
    const uint32_t key = getKey(row[place]);
    if (key > threshold.key || (key == threshold.key && threshold.ties-- > 0))
      *next++ = place;
  }
  std::ranges::sort(places, {}, [&](int64_t place) {
    return std::pair(~getKey(row[place]), place);
  });
}

std::unique_ptr<Task> prepare(const TopK &top) {
  if (top.count > top.size)
    throw storage::Error("cannot take the " + std::to_string(top.count) +
                         " largest of " + std::to_string(top.size) +
                         " elements");
  const int threads = chooseThreads(top.rows * top.size);
  return makeTask([=](void *const *operands) {
    const auto *input = static_cast<const float *>(operands[0]);
    auto *result = static_cast<int64_t *>(operands[1]);
    parallelFor(threads, top.rows, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        selectLargest(std::span(input + (row * top.size), top.size),
                      std::span(result + (row * top.count), top.count));
    });
  });
}

} // namespace tuner::runtime
