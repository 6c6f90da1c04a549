// Emits a kernel as functions for a grid of a GPU's threads.

#ifndef TUNER_LIB_CODEGEN_CUDA_GRIDEMITTER_H
#define TUNER_LIB_CODEGEN_CUDA_GRIDEMITTER_H

#include "Codegen/CUDA/Mapping.h"
#include "mlir/IR/Builders.h"
#include "tuner/Runtime/GpuCode.h"

namespace tuner {

/// Inserts a function for each phase, whose name starts with `name`. The order
/// of every sum is fixed by the mapping, so results repeat bit for bit.
runtime::GpuCode::Kernel emitGrids(const Kernel &kernel, const Mapping &mapping,
                                   StringRef name, ImplicitLocOpBuilder &b);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_CUDA_GRIDEMITTER_H
