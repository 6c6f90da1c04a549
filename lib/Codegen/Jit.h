// Turns functions of upstream dialects into machine code in this process.

#ifndef TUNER_LIB_CODEGEN_JIT_H
#define TUNER_LIB_CODEGEN_JIT_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/Codegen/Compile.h"

namespace tuner {

/// Loads the dialects that `compileKernels` takes.
void prepareForJit(MLIRContext *context);

/// Lowers `module`, and gives `executable` the functions with these names.
LogicalResult compileKernels(ModuleOp module, ArrayRef<std::string> names,
                             const CompileOptions &options,
                             runtime::Executable &executable);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_JIT_H
