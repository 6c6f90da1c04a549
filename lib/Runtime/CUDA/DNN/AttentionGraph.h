// The graphs that cuDNN recognises as fused attention.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_ATTENTIONGRAPH_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_ATTENTIONGRAPH_H

#include "Runtime/CUDA/DNN/Graph.h"

namespace tuner::runtime::cuda::dnn {

/// An attention in which all but logsumexp has one element type.
struct FusedAttention {
  ElementType element = ElementType::BF16;
  int64_t batch = 0, queries = 0, keys = 0, heads = 0, keyHeads = 0;
  int64_t keySize = 0, valueSize = 0;
  float scale = 1;
  bool causal = false;
  /// Only the first two axes may broadcast. The bias must leave each query a
  /// key to see.
  std::optional<Dims> biasShape;

  bool operator==(const FusedAttention &) const = default;
};

/// How the backward pass adds up the gradient of the query over the keys.
enum class QuerySum : uint8_t {
  /// By a product of its own, from gradients of scores in the workspace.
  Ordered,
  /// By atomic additions, which differ from run to run.
  Atomic
};

/// Operands: query, key, value, output, logsumexp, then any bias.
Graph buildForward(const FusedAttention &attention);

/// Operands: query, key, value, output, logsumexp, the gradients of output,
/// query, key and value, and f32 scratch of the shape of logsumexp; then any
/// bias, and for `Atomic` f32 scratch of the shape of the query.
Graph buildBackward(const FusedAttention &attention, QuerySum sum);

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_ATTENTIONGRAPH_H
