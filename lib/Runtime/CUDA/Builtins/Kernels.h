// The PTX of the files in Kernels/, and what it takes to launch it.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_H

#include "Runtime/CUDA/Builtins/Kernels/Common.h"
#include "Runtime/CUDA/Gpu.h"
#include "Runtime/Memory.h"

namespace tuner::runtime::cuda {

// The build defines these.
extern const char *const kAttentionPtx;
extern const char *const kConvolutionPtx;
extern const char *const kElementwisePtx;
extern const char *const kIndexingPtx;
extern const char *const kMaxPoolPtx;
extern const char *const kSortPtx;

/// The smallest grid with this many threads.
inline Grid cover(int64_t threads) {
  return {.blocks = divideUp(threads, kThreads), .threads = kThreads};
}

inline FloatType getFloatType(ElementType element) {
  switch (element) {
  case ElementType::F32:
    return FloatType::F32;
  case ElementType::BF16:
    return FloatType::BF16;
  case ElementType::F16:
    return FloatType::F16;
  default:
    throw storage::Error("the GPU's kernel needs f32, bf16 or f16 elements");
  }
}

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_H
