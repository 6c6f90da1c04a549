// Turns a plan's sub-programs into functions.

#include "Export/Linalg/Lowering.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/CSE.h"
#include "tuner/Export/Linalg.h"

using namespace tuner;

static LogicalResult lower(Operation *op, MeshAttr mesh) {
  LoopBuilder b(op);
  SmallVector<Value> values;
  if (isa<ReturnOp>(op))
    func::ReturnOp::create(b, op->getOperands());
  else if (auto exchange = dyn_cast<ExchangeOp>(op))
    values = lowerExchange(b, exchange, mesh);
  else if (auto index = dyn_cast<MeshIndexOp>(op))
    values = {lowerMeshIndex(b, index, mesh)};
  else if (Value value = lowerContraction(b, op))
    values = {value};
  else if (Value value = lowerElementwise(b, op))
    values = {value};
  else
    return op->emitOpError("has no form in upstream dialects");
  op->replaceAllUsesWith(values);
  op->erase();
  return success();
}

static LogicalResult convert(SubprogramOp subprogram, MeshAttr mesh) {
  decomposeOps(subprogram);
  expandSelections(subprogram);
  IRRewriter rewriter(subprogram);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, subprogram);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(subprogram.getBody().front())))
    if (isOpTriviallyDead(&op))
      op.erase();

  auto function =
      func::FuncOp::create(rewriter, subprogram.getLoc(), subprogram.getName(),
                           subprogram.getFunctionType());
  function.getBody().takeBody(subprogram.getBody());
  subprogram.erase();
  WalkResult walk = function.walk([&](Operation *op) -> WalkResult {
    return isa_and_present<TunerDialect>(op->getDialect()) ? lower(op, mesh)
                                                           : success();
  });
  return failure(walk.wasInterrupted());
}

OwningOpRef<ModuleOp> tuner::convertToLinalg(PlanOp plan) {
  LoopBuilder::loadDialects(plan.getContext());
  plan.getContext()->loadDialect<func::FuncDialect, scf::SCFDialect>();
  MeshAttr mesh = plan.getRanks();
  OwningOpRef<ModuleOp> module = plan.getParentOp().clone();
  if (mesh.countRanks() > 1)
    declareGrid(*module, mesh);
  for (Operation &op : llvm::make_early_inc_range(module->getOps())) {
    if (isa<PlanOp, ParameterOp>(op))
      op.erase();
    else if (auto subprogram = dyn_cast<SubprogramOp>(op);
             subprogram && failed(convert(subprogram, mesh)))
      return nullptr;
  }
  module->walk([](Operation *op) {
    for (NamedAttribute attribute : op->getDiscardableAttrDictionary())
      if (attribute.getName().getValue().starts_with("tuner."))
        op->removeDiscardableAttr(attribute.getName());
  });
  if (failed(verify(*module)))
    return nullptr;
  return module;
}

LogicalResult tuner::exportLinalg(PlanOp plan, raw_ostream &stream) {
  OwningOpRef<ModuleOp> module = convertToLinalg(plan);
  if (!module)
    return failure();
  module->print(stream, OpPrintingFlags().assumeVerified());
  return success();
}
