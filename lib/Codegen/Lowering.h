// The way from emitted kernels to LLVM's dialect, as far as back ends share it.

#ifndef TUNER_LIB_CODEGEN_LOWERING_H
#define TUNER_LIB_CODEGEN_LOWERING_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

/// Loads the dialects that the emitters use, and their translations.
void loadKernelDialects(MLIRContext *context);

/// Functions of `math` that are left become LLVM's intrinsics, or call libm.
LogicalResult lowerToLLVMDialect(ModuleOp module);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_LOWERING_H
