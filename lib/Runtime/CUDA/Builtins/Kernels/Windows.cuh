// Arithmetic on the places in a plane.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_WINDOWS_CUH
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_WINDOWS_CUH

#include "Runtime/CUDA/Builtins/Kernels/Common.cuh"
#include "Runtime/CUDA/Builtins/Kernels/Windows.h"

namespace tuner::runtime::cuda {

/// A coordinate for each of a plane's axes.
using Point = std::array<int, 3>;

/// Stands for a place in the padding.
constexpr int kNowhere = -1;

TUNER_DEVICE int divide(int number, Divisor divisor) {
  return uint64_t{static_cast<uint32_t>(number)} * divisor.multiplier >>
         divisor.shift;
}

/// The coordinates of a place in the input, the output or the window.
template <Divisor Axis::*Size>
TUNER_DEVICE Point locate(const Plane &plane, int place) {
  const Divisor height = plane.axes[1].*Size, width = plane.axes[2].*Size;
  const int row = divide(place, width);
  const int z = divide(row, height);
  return {z, row - z * height.value, place - row * width.value};
}

/// Calls `body(tap, place)` for the taps of a window in order, where `map(axis,
/// tap)` gives the coordinate of the place, and none of them is `kNowhere`.
template <Divisor Axis::*Size, typename Map, typename Body>
TUNER_DEVICE void forEachTap(const Plane &plane, Map map, Body body) {
  const auto &[depth, height, width] = plane.axes;
#pragma unroll 1
  for (int i = 0; i < depth.taps.value; ++i) {
    const int z = map(0, i);
    if (z == kNowhere)
      continue;
#pragma unroll 1
    for (int j = 0; j < height.taps.value; ++j) {
      const int y = map(1, j);
      if (y == kNowhere)
        continue;
#pragma unroll 1
      for (int k = 0; k < width.taps.value; ++k)
        if (const int x = map(2, k); x != kNowhere)
          body((i * height.taps.value + j) * width.taps.value + k,
               (z * (height.*Size).value + y) * (width.*Size).value + x);
    }
  }
}

/// The coordinate of the input that a tap reads for one of the output.
TUNER_DEVICE int findInput(const Axis &axis, int output, int tap) {
  const int input =
      output * axis.stride.value - axis.padBefore + tap * axis.dilation;
  return input >= 0 && input < axis.input.value ? input : kNowhere;
}

/// Calls `body(tap, input)` for the places that one of the output depends on.
template <typename Body>
TUNER_DEVICE void forEachInput(const Plane &plane, int output, Body body) {
  const Point point = locate<&Axis::output>(plane, output);
  forEachTap<&Axis::input>(
      plane,
      [&](int axis, int tap) {
        return findInput(plane.axes[axis], point[axis], tap);
      },
      body);
}

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_WINDOWS_CUH
