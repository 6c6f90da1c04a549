#include "Codegen/CPU/Backend.h"

#include "Codegen/CPU/Linker.h"
#include "Codegen/Lowering.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace tuner;

/// These polynomials are good to f32's last bits. The others call libm.
static LogicalResult expandPolynomials(ModuleOp module) {
  RewritePatternSet polynomials(module.getContext());
  populateMathPolynomialApproximationPatterns(polynomials, [](StringRef name) {
    return llvm::is_contained({math::ExpOp::getOperationName(),
                               math::TanhOp::getOperationName(),
                               math::ErfOp::getOperationName()},
                              name);
  });
  return applyPatternsGreedily(module, std::move(polynomials));
}

/// The kernels come vectorised and hoisted, so LLVM's middle end, which would
/// take longer than its back end, has nothing to add.
static llvm::Expected<SmallVector<char, 0>>
generateObject(llvm::Module &module, runtime::InstructionSet instructions) {
  constexpr std::array kProcessors = {"x86-64", "x86-64-v3", "x86-64-v4"};
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::Triple triple("x86_64-unknown-linux-gnu");
  std::string message;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, message);
  if (!target)
    return llvm::createStringError(message);
  std::unique_ptr<llvm::TargetMachine> machine(target->createTargetMachine(
      triple, kProcessors[llvm::to_underlying(instructions)], /*Features=*/"",
      llvm::TargetOptions(), llvm::Reloc::PIC_));
  module.setTargetTriple(triple);
  module.setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : module)
    function.setDoesNotThrow();

  SmallVector<char, 0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                   llvm::CodeGenFileType::ObjectFile))
    return llvm::createStringError("LLVM cannot write object files");
  passes.run(module);
  return object;
}

FailureOr<runtime::MachineCode>
tuner::compileKernels(ModuleOp module, ArrayRef<std::string> names,
                      runtime::InstructionSet instructions) {
  if (failed(expandPolynomials(module)) || failed(lowerToLLVMDialect(module)))
    return failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> lowered =
      translateModuleToLLVMIR(module, context);
  if (!lowered)
    return failure();
  auto object = generateObject(*lowered, instructions);
  llvm::Expected<runtime::MachineCode> code =
      object ? linkObject({object->data(), object->size()}, names)
             : object.takeError();
  if (!code)
    return emitError(module.getLoc(), "cannot generate code: ")
           << toString(code.takeError());
  code->instructions = instructions;
  return std::move(*code);
}
