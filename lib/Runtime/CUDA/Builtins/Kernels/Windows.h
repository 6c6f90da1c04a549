// The arguments of the kernels in Convolution.cu and MaxPool.cu.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_WINDOWS_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_WINDOWS_H

#include "Runtime/CUDA/Builtins/Kernels/Common.h"

#include <array>

namespace tuner::runtime::cuda {

/// A GPU has no instruction that divides integers. For `n` in `[0, 2^31)`,
/// `n / value` is `(n * multiplier) >> shift`.
struct Divisor {
  int32_t value;
  uint32_t multiplier, shift;
};

struct Axis {
  /// The sizes of the input, the output and the window.
  Divisor input, output, taps;
  Divisor stride;
  int32_t dilation, padBefore;
};

/// How a window slides over a plane, which is one channel of one row. Places in
/// a plane fit in 31 bits. Missing axes come first, and have size 1.
struct Plane {
  std::array<Axis, 3> axes;
  int64_t inputElements, outputElements, windowElements;
};

/// Of a gradient and its tensor, either one has the tensor's name.
struct MaxPoolArguments {
  float *input, *output;
  /// For each element of the output, the place of its maximum in the plane.
  int32_t *winners;
  int64_t planes;
  Plane plane;
};

/// Of a gradient and its tensor, either one has the tensor's name.
struct ConvolutionArguments {
  Floats input, filter, output;
  /// May be null.
  const float *bias;
  int64_t batch, groups;
  /// The channels of one group, in the input and in the output.
  int64_t channels, filters;
  Plane plane;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_WINDOWS_H
