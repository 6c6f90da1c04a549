// Runs contractions on element types that oneDNN may lack.

#ifndef TUNER_LIB_RUNTIME_CPU_PRECISION_H
#define TUNER_LIB_RUNTIME_CPU_PRECISION_H

#include "Runtime/CPU/Tasks.h"

#include <functional>

namespace tuner::runtime {

/// The positions of a contraction's operands.
enum ContractionOperand : uint8_t { kLhs, kRhs, kResult, kBias };

struct Precision {
  ElementType operands = ElementType::F32, result = ElementType::F32;
};

/// What a matmul and a convolution have in common.
struct Contraction {
  Precision precision;
  int64_t lhsElements = 0, rhsElements = 0;
  /// The result is `[outer, channels, inner]`, and a bias `[channels]`.
  int64_t outer = 1, channels = 0, inner = 1;
  bool hasBias = false, accumulate = false;

  int64_t countResultElements() const { return outer * channels * inner; }
};

/// Returns a task for these element types, or null if there is no fast one. It
/// must return one for f32 throughout.
using TaskFactory = std::function<std::unique_ptr<Task>(Precision)>;

/// Uses the narrowest precision that `factory` supports, and converts through
/// scratch what differs from it. Handles empty tensors without the factory.
std::unique_ptr<Task> prepareContraction(const Contraction &contraction,
                                         const TaskFactory &factory);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_CPU_PRECISION_H
