// What the code of all kernels shares.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_COMMON_CUH
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_COMMON_CUH

#include "Runtime/CUDA/Builtins/Kernels/Common.h"

#include <algorithm>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <limits>
#include <type_traits>

#define TUNER_KERNEL extern "C" __global__
#define TUNER_DEVICE __device__ __forceinline__

namespace tuner::runtime::cuda {

constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

/// The number of this thread in the grid.
TUNER_DEVICE int64_t getThread() {
  return int64_t{blockIdx.x} * kThreads + threadIdx.x;
}

/// Removes the lowest digit from a number in a mixed radix, and returns it.
TUNER_DEVICE int64_t takeDigit(int64_t &number, int64_t radix) {
  const int64_t rest = number / radix;
  const int64_t digit = number - rest * radix;
  number = rest;
  return digit;
}

/// Calls `body` with a typed pointer, so that its loops have no branch on the
/// type, and their loads can overlap.
template <typename Body>
TUNER_DEVICE void visit(Floats floats, Body body) {
  if (floats.type == FloatType::F32)
    body(static_cast<float *>(floats.data));
  else if (floats.type == FloatType::BF16)
    body(static_cast<__nv_bfloat16 *>(floats.data));
  else
    body(static_cast<__half *>(floats.data));
}

/// Rounds to nearest even.
TUNER_DEVICE void store(Floats floats, int64_t place, float value) {
  visit(floats, [&](auto *data) { data[place] = value; });
}

/// Combines the values of each run of `Lanes` lanes, which all get the result.
/// The whole warp must call this.
template <int Lanes, typename Combine>
TUNER_DEVICE float combineLanes(float value, Combine combine) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  return value;
}

template <int Lanes>
TUNER_DEVICE float sumLanes(float value) {
  return combineLanes<Lanes>(value, [](float a, float b) { return a + b; });
}

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_COMMON_CUH
