#include "Codegen/KernelLibrary.h"

#include "Codegen/Backend.h"
#include "Codegen/KernelEmitter.h"

using namespace tuner;

static std::string nameKernel(size_t number) {
  return "kernel" + std::to_string(number);
}

KernelLibrary::KernelLibrary(MLIRContext *context,
                             const CompileOptions &options)
    : options(options),
      registerLanes(
          options.instructions == runtime::InstructionSet::AVX512 ? 16 : 8),
      module(ModuleOp::create(UnknownLoc::get(context))) {
  prepareForBackend(context);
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
  FailureOr<runtime::MachineCode> code = compileKernels(
      *module, llvm::map_to_vector(llvm::seq(calls.size()), nameKernel),
      options.instructions);
  if (failed(code))
    return failure();
  executable.machineCode = std::move(*code);
  try {
    executable.loadKernels();
  } catch (const storage::Error &error) {
    return emitError(module->getLoc(), error.what());
  }
  return success();
}
