// Gives a function mixed precision with that library alone, and prints it.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "tuner/Precision/Passes.h"

constexpr const char *kSource = R"(
  !M = tensor<2x2xf32>
  func.func @f(%x: !M) -> !M {
    %y = "stablehlo.dot"(%x, %x) : (!M, !M) -> !M
    return %y : !M
  })";

int main() {
  mlir::MLIRContext context;
  context.loadDialect<mlir::arith::ArithDialect, mlir::func::FuncDialect>();
  context.allowUnregisteredDialects();
  auto module = mlir::parseSourceString<mlir::ModuleOp>(kSource, &context);
  if (!module ||
      failed(tuner::assignMixedPrecision(*module, {.policy = "stablehlo"})))
    return EXIT_FAILURE;
  module->print(llvm::outs());
  return EXIT_SUCCESS;
}
