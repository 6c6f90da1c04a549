#include "TestSupport.h"

#include "Runtime/Memory.h"
#include "tuner/Runtime/Trainer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tuner::runtime {

constexpr int64_t kGuardBytes = 256;
/// A float made of these bytes is NaN.
constexpr std::byte kPoison{0xff};

static bool isIntact(const std::byte *guard) {
  return std::count(guard, guard + kGuardBytes, kPoison) == kGuardBytes;
}

/// A bf16 is the upper half of an f32.
static std::byte *getUpperBytes(float &value, size_t size) {
  return reinterpret_cast<std::byte *>(&value) + sizeof(float) - size;
}

void LaunchTest::SetUp() { setThreadCount(3); }

int64_t LaunchTest::pick(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random.next() % (high - low + 1));
}

Values LaunchTest::pickValues(int64_t count) {
  Values values(count);
  for (double &value : values)
    value = static_cast<double>(pick(-128, 128)) / 128;
  return values;
}

testing::AssertionResult areClose(const Values &values, const Values &expected,
                                  ElementType element, double tolerance) {
  if (values.size() != expected.size())
    return testing::AssertionFailure() << "the sizes differ";
  double rounding = 0x1p-24;
  if (element == ElementType::BF16)
    rounding = 0x1p-8;
  if (element == ElementType::F16) {
    rounding = 0x1p-11;
    // Half the distance between subnormals.
    tolerance += 0x1p-25;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const double actual = values[i];
    const double wanted = expected[i];
    const bool agrees =
        std::isfinite(wanted)
            ? std::abs(actual - wanted) <=
                  tolerance + (rounding * std::abs(wanted))
            : actual == wanted || (std::isnan(actual) && std::isnan(wanted));
    if (!agrees)
      return testing::AssertionFailure()
             << "element " << i << " is " << actual << ", not " << wanted;
  }
  return testing::AssertionSuccess();
}

Buffer::Buffer(const TensorType &type)
    : element(type.element), bytes(type.countBytes() + kGuardBytes, kPoison) {}

Buffer::Buffer(const Values &values, ElementType element)
    : Buffer(TensorType{.element = element, .shape = {std::ssize(values)}}) {
  const size_t size = sizeOf(element);
  for (size_t i = 0; i < values.size(); ++i) {
    auto value = static_cast<float>(values[i]);
    std::memcpy(&bytes[i * size], getUpperBytes(value, size), size);
  }
}

testing::AssertionResult Buffer::matches(const Values &expected,
                                         double tolerance) const {
  const size_t size = sizeOf(element);
  if (bytes.size() != (expected.size() * size) + kGuardBytes)
    return testing::AssertionFailure() << "the sizes differ";
  if (!isIntact(&bytes[expected.size() * size]))
    return testing::AssertionFailure() << "the launch wrote past the end";
  Values values;
  for (size_t i = 0; i < expected.size(); ++i) {
    float value = 0;
    std::memcpy(getUpperBytes(value, size), &bytes[i * size], size);
    values.push_back(value);
  }
  return areClose(values, expected, element, tolerance);
}

void run(Task &task, const std::vector<void *> &operands) {
  const int64_t bytes = task.getScratchBytes();
  const PageBuffer scratch(bytes + kGuardBytes, "scratch");
  std::fill_n(scratch.data(), bytes + kGuardBytes, kPoison);
  task.run(operands.data(), scratch.data());
  EXPECT_TRUE(isIntact(scratch.data() + bytes));
}

testing::AssertionResult failsWith(const std::function<void()> &action,
                                   const std::vector<std::string> &words) {
  try {
    action();
  } catch (const storage::Error &error) {
    const std::string message = error.what();
    for (const std::string &word : words)
      if (message.find(word) == std::string::npos)
        return testing::AssertionFailure()
               << '"' << message << "\" lacks \"" << word << '"';
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

void forEachIndex(const Shape &shape,
                  const std::function<void(const Shape &)> &visit) {
  Shape index(shape.size());
  for (int64_t left = countElements(shape); left > 0; --left) {
    visit(index);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis])
        break;
      index[axis] = 0;
    }
  }
}

int64_t flatten(const Shape &shape, const Shape &index) {
  int64_t position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    position = (position * shape[axis]) + (shape[axis] == 1 ? 0 : index[axis]);
  return position;
}

int64_t countElements(const Shape &shape) {
  return TensorType{.shape = shape}.countElements();
}

} // namespace tuner::runtime
