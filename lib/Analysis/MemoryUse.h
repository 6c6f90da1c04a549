// What a rank's memory is used for in the course of a step.

#ifndef TUNER_LIB_ANALYSIS_MEMORYUSE_H
#define TUNER_LIB_ANALYSIS_MEMORYUSE_H

#include "Analysis/Timeline.h"

namespace tuner {

/// Weights include their working copies, and activations all temporaries.
constexpr std::array<StringLiteral, 4> kMemoryKinds = {
    "weights", "optimizer_state", "gradients", "activations"};

/// Bytes, for each of `kMemoryKinds`.
using MemoryUse = std::array<int64_t, kMemoryKinds.size()>;

/// What is in use at each time of the timeline's pieces.
std::vector<MemoryUse> traceMemory(const Timeline &timeline);

/// The entry with the largest sum, of one or more.
const MemoryUse &findPeak(ArrayRef<MemoryUse> trace);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_MEMORYUSE_H
