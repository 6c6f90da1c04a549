#include "Codegen/KernelLibrary.h"

#include "Codegen/CUDA/GridEmitter.h"
#include "Codegen/CUDA/Ptx.h"

using namespace tuner;

namespace {

class CudaKernels final : public KernelLibrary {
public:
  explicit CudaKernels(MLIRContext *context) {
    std::tie(module, body) = createGpuModule(context);
  }

  LogicalResult link(runtime::Executable &executable) override {
    FailureOr<std::string> ptx = compileToPtx(*module);
    if (failed(ptx))
      return failure();
    executable.gpuCode = {std::move(*ptx), std::move(kernels)};
    return success();
  }

private:
  int64_t emit(const Kernel &kernel, const std::string &name) override {
    auto b = ImplicitLocOpBuilder::atBlockEnd(module->getLoc(), body);
    Mapping mapping = Mapping::choose(kernel);
    kernels.push_back(emitGrids(kernel, mapping, name, b));
    return mapping.countItems();
  }

  OwningOpRef<ModuleOp> module;
  Block *body = nullptr;
  std::vector<runtime::GpuCode::Kernel> kernels;
};

} // namespace

std::unique_ptr<KernelLibrary> tuner::createCudaKernels(MLIRContext *context) {
  return std::make_unique<CudaKernels>(context);
}
