// Deep gradient compression, after Lin, Han, Mao, Wang and Dally (2018).

#ifndef TUNER_LIB_PIPELINE_COMPRESSION_H
#define TUNER_LIB_PIPELINE_COMPRESSION_H

#include "tuner/IR/TensorBuilder.h"

namespace tuner {

/// What one replica keeps for a parameter.
struct CompressionState {
  Value velocity, residual;
};

/// Adds a replica's `gradient` of update number `step` to its state, and
/// returns the sum of what the replicas send of theirs, by which the weight is
/// to move.
Value compressGradient(TensorBuilder &b, DGCAttr method, double momentum,
                       int64_t replicas, Value step, Value gradient,
                       CompressionState &state);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_COMPRESSION_H
