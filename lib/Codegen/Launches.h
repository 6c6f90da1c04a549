// Describes a routine's groups to the runtime.

#ifndef TUNER_LIB_CODEGEN_LAUNCHES_H
#define TUNER_LIB_CODEGEN_LAUNCHES_H

#include "Analysis/Routine.h"
#include "Codegen/KernelLibrary.h"

namespace tuner {

runtime::TensorType toRuntimeType(Type tensorType);

runtime::Routine lowerRoutine(const Routine &routine, KernelLibrary &kernels);

runtime::MeshAxes toRuntimeAxes(MeshAxes axes);

/// A routine's collectives are no launches, but instructions between them.
runtime::StartCollective
lowerExchange(ExchangeOp op, function_ref<runtime::Offset(Value)> locate);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_LAUNCHES_H
