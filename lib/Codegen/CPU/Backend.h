// Turns functions of upstream dialects into machine code.

#ifndef TUNER_LIB_CODEGEN_CPU_BACKEND_H
#define TUNER_LIB_CODEGEN_CPU_BACKEND_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/Runtime/MachineCode.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

/// Lowers `module`. The entries are those of the functions with these names.
FailureOr<runtime::MachineCode>
compileKernels(ModuleOp module, ArrayRef<std::string> names,
               runtime::InstructionSet instructions);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_CPU_BACKEND_H
