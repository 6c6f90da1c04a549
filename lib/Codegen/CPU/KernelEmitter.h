// Emits a kernel as a function of vectorised loops.

#ifndef TUNER_LIB_CODEGEN_CPU_KERNELEMITTER_H
#define TUNER_LIB_CODEGEN_CPU_KERNELEMITTER_H

#include "Analysis/Kernel.h"
#include "mlir/IR/BuiltinOps.h"

namespace tuner {

/// Appends a function of the runtime's `KernelFunction` type to `module`. Its
/// operands are the kernel's `listTensors`. Returns the number of its items.
/// `registerLanes` f32 fit into one of the CPU's registers.
int64_t emitKernel(const Kernel &kernel, StringRef name, ModuleOp module,
                   int64_t registerLanes);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_CPU_KERNELEMITTER_H
