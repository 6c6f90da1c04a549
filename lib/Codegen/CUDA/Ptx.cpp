#include "Codegen/CUDA/Ptx.h"

#include "Codegen/Lowering.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Target/LLVM/NVVM/Target.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/Support/FileSystem.h"

using namespace tuner;

std::pair<OwningOpRef<ModuleOp>, Block *>
tuner::createGpuModule(MLIRContext *context) {
  loadKernelDialects(context);
  context->loadDialect<gpu::GPUDialect, NVVM::NVVMDialect>();
  NVVM::registerNVVMTargetInterfaceExternalModels(*context);
  registerGPUDialectTranslation(*context);
  registerNVVMDialectTranslation(*context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  auto b =
      ImplicitLocOpBuilder::atBlockEnd(module->getLoc(), module->getBody());
  return {std::move(module), gpu::GPUModuleOp::create(b, "kernels").getBody()};
}

/// Without it, LLVM would quietly leave calls that no driver can resolve.
static FailureOr<std::string> findToolkit(Location loc) {
  std::string toolkit = NVVM::getCUDAToolkitPath().str();
  if (toolkit.empty())
    toolkit = "/usr/local/cuda";
  std::string library = toolkit + "/nvvm/libdevice/libdevice.10.bc";
  if (!llvm::sys::fs::is_regular_file(library))
    return emitError(loc,
                     "compiling for CUDA needs the toolkit, but there is no '")
           << library << "'; name its folder in CUDA_HOME";
  return toolkit;
}

/// The other functions are instructions.
static LogicalResult callLibdevice(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter types(context);
  RewritePatternSet patterns(context);
  populateLibDeviceConversionPatterns(types, patterns);
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  target.addIllegalOp<math::CosOp, math::ErfOp, math::ExpOp, math::LogOp,
                      math::PowFOp, math::SinOp, math::TanhOp>();
  return applyPartialConversion(module, target, std::move(patterns));
}

FailureOr<std::string> tuner::compileToPtx(ModuleOp module) {
  FailureOr<std::string> toolkit = findToolkit(module.getLoc());
  if (failed(toolkit) || failed(verify(module)) ||
      failed(callLibdevice(module)) || failed(lowerToLLVMDialect(module)))
    return failure();
  auto target = cast<gpu::TargetAttrInterface>(Attribute(
      NVVM::NVVMTargetAttr::get(module.getContext(), /*optLevel=*/2,
                                "nvptx64-nvidia-cuda", "sm_80", "+ptx78")));
  std::optional<SmallVector<char, 0>> text = target.serializeToObject(
      &module.getBody()->front(),
      gpu::TargetOptions(*toolkit, {}, {}, {},
                         gpu::CompilationTarget::Assembly));
  if (!text)
    return failure();
  return StringRef(text->data(), text->size()).rtrim('\0').str();
}
