// Turns functions of upstream dialects and NVVM into PTX.

#ifndef TUNER_LIB_CODEGEN_CUDA_PTX_H
#define TUNER_LIB_CODEGEN_CUDA_PTX_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

/// Loads the dialects that `compileToPtx` takes. Returns a module with one
/// `gpu.module`, and that one's body.
std::pair<OwningOpRef<ModuleOp>, Block *> createGpuModule(MLIRContext *context);

/// Lowers such a module for sm_80, and links what it calls from libdevice.
FailureOr<std::string> compileToPtx(ModuleOp module);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_CUDA_PTX_H
