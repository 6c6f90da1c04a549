// Contractions as oneDNN primitives.

#ifndef TUNER_LIB_RUNTIME_CPU_PRIMITIVE_H
#define TUNER_LIB_RUNTIME_CPU_PRIMITIVE_H

#include "Runtime/CPU/OneDNN.h"
#include "Runtime/CPU/Precision.h"

namespace tuner::runtime {

dnnl::memory::data_type getDataType(ElementType element);

dnnl::memory::desc describeRowMajor(const dnnl::memory::dims &shape,
                                    ElementType element);

/// An operand of the launch, as it lies in the arena.
struct PrimitiveOperand {
  /// One of `DNNL_ARG_*`.
  int role;
  dnnl::memory::desc layout;
};

struct PrimitiveCall {
  dnnl::primitive_desc descriptor;
  /// In the order of `ContractionOperand`.
  std::vector<PrimitiveOperand> operands;
};

/// Prepares the call that `describeCall` returns for the narrowest precision
/// that oneDNN is fast at. Operands that the primitive wants in another layout
/// are reordered through scratch. `products` is the number of multiplications.
std::unique_ptr<Task>
preparePrimitive(const Contraction &contraction, int64_t products,
                 const std::function<PrimitiveCall(Precision)> &describeCall);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_CPU_PRIMITIVE_H
