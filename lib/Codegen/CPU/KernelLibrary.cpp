#include "Codegen/KernelLibrary.h"

#include "Codegen/CPU/Backend.h"
#include "Codegen/CPU/KernelEmitter.h"
#include "Codegen/Lowering.h"

using namespace tuner;

namespace {

class CpuKernels final : public KernelLibrary {
public:
  CpuKernels(MLIRContext *context, runtime::InstructionSet instructions)
      : instructions(instructions),
        module(ModuleOp::create(UnknownLoc::get(context))) {
    loadKernelDialects(context);
  }

  LogicalResult link(runtime::Executable &executable) override {
    FailureOr<runtime::MachineCode> code =
        compileKernels(*module, names, instructions);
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

private:
  int64_t emit(const Kernel &kernel, const std::string &name) override {
    names.push_back(name);
    return emitKernel(kernel, name, *module,
                      instructions == runtime::InstructionSet::AVX512 ? 16 : 8);
  }

  runtime::InstructionSet instructions;
  OwningOpRef<ModuleOp> module;
  SmallVector<std::string> names;
};

} // namespace

std::unique_ptr<KernelLibrary>
tuner::createCpuKernels(MLIRContext *context,
                        runtime::InstructionSet instructions) {
  return std::make_unique<CpuKernels>(context, instructions);
}
