#include "Codegen/Jit.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

using namespace tuner;
namespace orc = llvm::orc;

void tuner::prepareForJit(MLIRContext *context) {
  context->loadDialect<arith::ArithDialect, func::FuncDialect,
                       LLVM::LLVMDialect, math::MathDialect, scf::SCFDialect,
                       vector::VectorDialect>();
  registerBuiltinDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);
}

static LogicalResult lowerToLLVMDialect(ModuleOp module) {
  // These polynomials are good to f32's last bits. The others call libm.
  RewritePatternSet polynomials(module.getContext());
  populateMathPolynomialApproximationPatterns(polynomials, [](StringRef name) {
    return llvm::is_contained({math::ExpOp::getOperationName(),
                               math::TanhOp::getOperationName(),
                               math::ErfOp::getOperationName()},
                              name);
  });
  if (failed(applyPatternsGreedily(module, std::move(polynomials))))
    return failure();

  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(
      createConvertVectorToLLVMPass({.reassociateFPReductions = true}));
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createUBToLLVMConversionPass());
  passes.addPass(createConvertFuncToLLVMPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  return passes.run(module);
}

static llvm::Expected<orc::JITTargetMachineBuilder>
describeTarget(const CompileOptions &options) {
  if (!options.restrictToAVX2)
    return orc::JITTargetMachineBuilder::detectHost();
  if (!llvm::sys::getHostCPUFeatures().lookup("avx2"))
    return llvm::createStringError("this CPU does not have AVX2");
  orc::JITTargetMachineBuilder target{
      llvm::Triple(llvm::sys::getProcessTriple())};
  target.setCPU("x86-64-v3");
  return target;
}

/// The kernels come vectorised and hoisted, so LLVM's middle end, which would
/// take longer than its back end, has nothing to add.
static llvm::Error generateCode(orc::ThreadSafeModule module,
                                ArrayRef<std::string> names,
                                const CompileOptions &options,
                                runtime::Executable &executable) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto target = describeTarget(options);
  if (!target)
    return target.takeError();
  auto jit = orc::LLJITBuilder().setJITTargetMachineBuilder(*target).create();
  if (!jit)
    return jit.takeError();
  if (llvm::Error error = (*jit)->addIRModule(std::move(module)))
    return error;
  for (const std::string &name : names) {
    auto address = (*jit)->lookup(name);
    if (!address)
      return address.takeError();
    executable.kernels.push_back(address->toPtr<runtime::KernelFunction>());
  }
  executable.code = std::move(*jit);
  return llvm::Error::success();
}

LogicalResult tuner::compileKernels(ModuleOp module,
                                    ArrayRef<std::string> names,
                                    const CompileOptions &options,
                                    runtime::Executable &executable) {
  if (failed(lowerToLLVMDialect(module)))
    return failure();
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> lowered =
      translateModuleToLLVMIR(module, *context);
  if (!lowered)
    return failure();
  if (llvm::Error error = generateCode({std::move(lowered), std::move(context)},
                                       names, options, executable))
    return emitError(module.getLoc(), "cannot generate code: ")
           << toString(std::move(error));
  return success();
}
