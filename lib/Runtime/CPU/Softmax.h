// The vectorised loops of attention, each over one row of scores.

#ifndef TUNER_LIB_RUNTIME_CPU_SOFTMAX_H
#define TUNER_LIB_RUNTIME_CPU_SOFTMAX_H

#include <cstdint>

namespace tuner::runtime {

void addBias(float *scores, const float *bias, int64_t count);

/// Sets to -inf each score whose mask is false.
void applyMask(float *scores, const uint8_t *mask, int64_t count);

/// Replaces scores by their softmax, and returns their logsumexp. Scores that
/// are all -inf become zeros. No probability is subnormal.
float computeSoftmax(float *scores, int64_t count);

/// Replaces scores by their softmax again, and the gradients of the softmax by
/// those of the scores.
void computeSoftmaxGradient(float *scores, float *gradients, int64_t count,
                            float logSumExp);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_CPU_SOFTMAX_H
