// What the arguments of all kernels share. Each kernel takes one struct, which
// a header in this folder declares for both the host and the GPU.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_COMMON_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_COMMON_H

#include <cstdint>

namespace tuner::runtime::cuda {

/// The size of every block.
constexpr int kThreads = 256;
constexpr int kWarp = 32;

enum class FloatType : uint8_t { F32, BF16, F16 };

/// An array whose element type a kernel learns as it runs.
struct Floats {
  void *data;
  FloatType type;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_COMMON_H
