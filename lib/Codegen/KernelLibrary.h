// Collects the distinct kernels of a plan, and turns them into code.

#ifndef TUNER_LIB_CODEGEN_KERNELLIBRARY_H
#define TUNER_LIB_CODEGEN_KERNELLIBRARY_H

#include "Analysis/Kernel.h"
#include "tuner/Runtime/Executable.h"
#include "llvm/ADT/StringMap.h"

namespace tuner {

class KernelLibrary {
public:
  virtual ~KernelLibrary() = default;

  /// Layers repeat, so most kernels are in the library already.
  runtime::KernelCall add(const Kernel &kernel) {
    auto [entry, isNew] = calls.try_emplace(kernel.getSignature());
    if (isNew)
      entry->second = {
          .kernel = calls.size() - 1,
          .items = emit(kernel, "kernel" + std::to_string(calls.size() - 1)),
          .elements = llvm::product_of(kernel.shape)};
    return entry->second;
  }

  /// Fills in the executable's code.
  virtual LogicalResult link(runtime::Executable &executable) = 0;

private:
  /// Returns the number of the kernel's items.
  virtual int64_t emit(const Kernel &kernel, const std::string &name) = 0;

  llvm::StringMap<runtime::KernelCall> calls;
};

std::unique_ptr<KernelLibrary>
createCpuKernels(MLIRContext *context, runtime::InstructionSet instructions);
std::unique_ptr<KernelLibrary> createCudaKernels(MLIRContext *context);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_KERNELLIBRARY_H
