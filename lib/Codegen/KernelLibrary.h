// Collects the distinct kernels of a plan, and turns them into machine code.

#ifndef TUNER_LIB_CODEGEN_KERNELLIBRARY_H
#define TUNER_LIB_CODEGEN_KERNELLIBRARY_H

#include "Analysis/Kernel.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "tuner/Codegen/Compile.h"
#include "llvm/ADT/StringMap.h"

namespace tuner {

class KernelLibrary {
public:
  KernelLibrary(MLIRContext *context, const CompileOptions &options);

  /// Layers repeat, so most kernels are in the library already.
  runtime::KernelCall add(const Kernel &kernel);

  /// Fills in the executable's kernels and code.
  LogicalResult link(runtime::Executable &executable);

private:
  CompileOptions options;
  int64_t registerLanes;
  OwningOpRef<ModuleOp> module;
  llvm::StringMap<runtime::KernelCall> calls;
};

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_KERNELLIBRARY_H
