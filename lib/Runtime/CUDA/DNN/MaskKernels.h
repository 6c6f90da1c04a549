// The arguments of the kernels in MaskKernels.cu.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_MASKKERNELS_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_MASKKERNELS_H

#include "Runtime/CUDA/Builtins/Kernels/Common.h"

#include <array>

namespace tuner::runtime::cuda::dnn {

/// A warp does each row of the bias.
struct BiasArguments {
  const uint8_t *mask;
  Floats bias;
  /// One for each row of the bias.
  uint8_t *isBlind;
  int64_t rows, queries, keys;
  /// The mask's. Either of the last two is 0 if it broadcasts.
  int64_t matrixStride, queryStride, keyStride;
  bool causal;
};

/// Eight bf16 or f16.
struct alignas(16) Chunk {
  std::array<uint32_t, 4> words;
};

/// A thread does each chunk of a `[batch, queries, heads, size]`.
struct ClearArguments {
  const Chunk *source;
  Chunk *destination;
  /// May be null.
  float *logSumExp;
  const uint8_t *isBlind;
  int64_t chunks, queries, heads, chunksPerRow;
  /// Those of `isBlind`.
  int64_t batchStride, headStride;
};

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_MASKKERNELS_H
