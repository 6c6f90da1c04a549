// The arguments of the kernels in Attention.cu.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_ATTENTION_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_ATTENTION_H

#include "Runtime/CUDA/Builtins/Kernels/Common.h"

#include <array>

namespace tuner::runtime::cuda {

/// A block of threads holds tiles with this many rows and columns.
constexpr int kTile = 64;

/// A tensor that is broadcast to `[B, H, S, T]`. The data may be null.
template <typename T>
struct Broadcast {
  const T *data;
  std::array<int64_t, 4> strides;
};

/// What the gradient needs to know of all the scores of a query.
struct RowSummary {
  /// Makes the sum of `exp(score - logsumexp)` 1.
  float factor;
  /// The gradient of the probabilities, averaged with them as weights.
  float mean;
};

struct AttentionArguments {
  /// For the gradient, `output` is the output's gradient.
  Floats query, key, value, output;
  float *logSumExp;
  Broadcast<float> bias;
  Broadcast<uint8_t> mask;

  Floats queryGradient, keyGradient, valueGradient;
  /// May be null.
  float *scoreGradient;
  /// `[B, H, S]`.
  RowSummary *summaries;

  int64_t queries, keys, heads, keyHeads, keySize, valueSize;
  /// The leading keys that a causal mask shows to some query. The kernels touch
  /// no others.
  int64_t visibleKeys;
  float scale;
  bool causal;
  /// The blocks are `[batch, heads, rowTiles, columnTiles]`, by the heads and
  /// the tiles of what the kernel writes.
  int64_t rowTiles, columnTiles;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_ATTENTION_H
