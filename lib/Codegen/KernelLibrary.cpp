#include "Codegen/KernelLibrary.h"

#include "Codegen/Jit.h"
#include "Codegen/KernelEmitter.h"
#include "llvm/TargetParser/Host.h"

using namespace tuner;

static std::string nameKernel(size_t number) {
  return "kernel" + std::to_string(number);
}

KernelLibrary::KernelLibrary(MLIRContext *context,
                             const CompileOptions &options)
    : options(options),
      registerLanes(!options.restrictToAVX2 &&
                            llvm::sys::getHostCPUFeatures().lookup("avx512f")
                        ? 16
                        : 8),
      module(ModuleOp::create(UnknownLoc::get(context))) {
  prepareForJit(context);
}

runtime::KernelCall KernelLibrary::add(const Kernel &kernel) {
  auto [entry, isNew] = calls.try_emplace(kernel.getSignature());
  if (isNew) {
    size_t number = calls.size() - 1;
    entry->second = {
        .kernel = number,
        .items = emitKernel(kernel, nameKernel(number), *module, registerLanes),
        .elements = llvm::product_of(kernel.shape)};
  }
  return entry->second;
}

LogicalResult KernelLibrary::link(runtime::Executable &executable) {
  return compileKernels(
      *module, llvm::map_to_vector(llvm::seq(calls.size()), nameKernel),
      options, executable);
}
