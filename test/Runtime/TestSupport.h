// What the tests of the runtime share.

#ifndef TUNER_TEST_RUNTIME_TESTSUPPORT_H
#define TUNER_TEST_RUNTIME_TESTSUPPORT_H

#include "Runtime/CPU/Tasks.h"
#include "Runtime/Random.h"

#include <gtest/gtest.h>

#include <functional>

namespace tuner::runtime {

using Shape = std::vector<int64_t>;
using Values = std::vector<double>;

/// Runs each test with a pool of three threads, and with the same seed.
class LaunchTest : public testing::Test {
protected:
  void SetUp() override;

  /// Returns a number in `[low, high]`.
  int64_t pick(int64_t low, int64_t high);
  bool flip() { return pick(0, 1) == 1; }
  ElementType pickFloatType() {
    return flip() ? ElementType::F32 : ElementType::BF16;
  }
  /// Returns numbers in `[-1, 1]` that bf16 holds exactly.
  Values pickValues(int64_t count);

private:
  SplitMix64 random{0};
};

/// Allows for `tolerance`, and for one rounding to `element`.
testing::AssertionResult areClose(const Values &values, const Values &expected,
                                  ElementType element, double tolerance);

/// An f32 or bf16 operand, followed by bytes that no launch may change.
class Buffer {
public:
  explicit Buffer(const Values &values, ElementType element = ElementType::F32);
  /// For a result. It starts as NaNs.
  explicit Buffer(const TensorType &type);

  void *data() { return bytes.data(); }

  /// Allows for `tolerance`, and for one rounding to the element type.
  testing::AssertionResult matches(const Values &expected,
                                   double tolerance = 0) const;

private:
  ElementType element;
  std::vector<std::byte> bytes;
};

/// Gives the task scratch that is full of NaNs.
void run(Task &task, const std::vector<void *> &operands);

/// Succeeds if `action` throws an `Error` that has all of these words.
testing::AssertionResult failsWith(const std::function<void()> &action,
                                   const std::vector<std::string> &words);

/// Calls `visit` with each index into `shape`, in row-major order.
void forEachIndex(const Shape &shape,
                  const std::function<void(const Shape &)> &visit);

/// Returns the row-major position of an index. Axes of size 1 broadcast.
int64_t flatten(const Shape &shape, const Shape &index);

int64_t countElements(const Shape &shape);

} // namespace tuner::runtime

#endif // TUNER_TEST_RUNTIME_TESTSUPPORT_H
