#include "Runtime/CPU/Tasks.h"
#include "Runtime/Memory.h"
#include "Runtime/Parallel.h"

#include <array>
#include <cmath>
#include <limits>

namespace tuner::runtime {
namespace {

constexpr size_t kAxes = 3;

/// The taps of one window on one axis that lie inside the input, as offsets
/// `begin, begin + step, ...` below `end` into a plane.
struct Taps {
  int64_t begin = 0, end = 1, step = 1;
};

/// A plane is one channel of one row. Missing spatial axes have size 1.
class MaxPoolTask final : public Task {
public:
  explicit MaxPoolTask(const MaxPool &pool)
      : isGradient(pool.gradient),
        planes(pool.inputShape[0] * pool.inputShape[1]) {
    windows.fill({Taps{}});
    const size_t rank = pool.size.size();
    int64_t windowElements = 1;
    for (size_t axis = rank; axis-- > 0;) {
      windows[kAxes - rank + axis] = findTaps(pool, axis, inputElements);
      inputElements *= pool.inputShape[axis + 2];
      outputElements *= pool.outputShape[axis + 2];
      windowElements *= pool.size[axis];
    }
    threads = chooseThreads(planes * outputElements * windowElements);
  }

  void run(void *const *operands, std::byte * /*scratch*/) override {
    const auto getPlane = [&](size_t operand, int64_t plane, int64_t elements) {
      return static_cast<float *>(operands[operand]) + (plane * elements);
    };
    parallelFor(threads, planes, [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        if (isGradient)
          runGradient(getPlane(0, plane, outputElements),
                      getPlane(1, plane, inputElements),
                      getPlane(2, plane, inputElements));
        else
          runForward(getPlane(0, plane, inputElements),
                     getPlane(1, plane, outputElements));
      }
    });
  }

private:
  static constexpr int64_t kOnlyPadding = -1;

  static std::vector<Taps> findTaps(const MaxPool &pool, size_t axis,
                                    int64_t stride) {
    const Window &window = pool.window;
    const int64_t dilation = window.dilations[axis];
    std::vector<Taps> taps;
    for (int64_t i = 0; i < pool.outputShape[axis + 2]; ++i) {
      int64_t begin = (i * window.strides[axis]) - window.padsBefore[axis];
      const int64_t end =
          std::min(begin + ((pool.size[axis] - 1) * dilation) + 1,
                   pool.inputShape[axis + 2]);
      if (begin < 0)
        begin += roundUp(-begin, dilation);
      taps.push_back({.begin = begin * stride,
                      .end = end * stride,
                      .step = dilation * stride});
    }
    return taps;
  }

  /// Returns the offset of the window's first NaN, or else its first maximum.
  static int64_t findMaximum(const float *input, Taps depth, Taps height,
                             Taps width) {
    if (depth.begin >= depth.end || height.begin >= height.end ||
        width.begin >= width.end)
      return kOnlyPadding;
    int64_t winner = depth.begin + height.begin + width.begin;
    float maximum = -std::numeric_limits<float>::infinity();
    for (int64_t z = depth.begin; z < depth.end; z += depth.step)
      for (int64_t y = height.begin; y < height.end; y += height.step)
        for (int64_t x = width.begin; x < width.end; x += width.step) {
          const int64_t offset = z + y + x;
          const float value = input[offset];
          if (std::isnan(value))
            return offset;
          // Arithmetic, because a branch would be mispredicted half the time.
          winner += (offset - winner) & -static_cast<int64_t>(value > maximum);
          maximum = std::max(maximum, value);
        }
    return winner;
  }

  template <typename Visit>
  void forEachMaximum(const float *input, Visit visit) const {
    int64_t position = 0;
    for (const Taps &depth : windows[0])
      for (const Taps &height : windows[1])
        for (const Taps &width : windows[2])
          visit(position++, findMaximum(input, depth, height, width));
  }

  void runForward(const float *input, float *output) const {
    forEachMaximum(input, [&](int64_t position, int64_t winner) {
      output[position] = winner == kOnlyPadding
                             ? -std::numeric_limits<float>::infinity()
                             : input[winner];
    });
  }

  void runGradient(const float *outputGradient, const float *input,
                   float *inputGradient) const {
    std::fill_n(inputGradient, inputElements, 0.0F);
    forEachMaximum(input, [&](int64_t position, int64_t winner) {
      if (winner != kOnlyPadding)
        inputGradient[winner] += outputGradient[position];
    });
  }

  bool isGradient;
  int64_t planes, inputElements = 1, outputElements = 1;
  /// For each axis, the window of each position of the output.
  std::array<std::vector<Taps>, kAxes> windows;
  int threads = 1;
};

} // namespace

std::unique_ptr<Task> prepare(const MaxPool &pool) {
  return std::make_unique<MaxPoolTask>(pool);
}

} // namespace tuner::runtime
