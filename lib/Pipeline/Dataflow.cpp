#include "Pipeline/Dataflow.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace tuner;

SmallVector<Value, 4> tuner::getInputs(Operation *op) {
  SmallVector<Value, 4> inputs(op->getOperands());
  visitUsedValuesDefinedAbove(
      op->getRegions(), [&](OpOperand *use) { inputs.push_back(use->get()); });
  return inputs;
}

Dataflow::Dataflow(ProgramOp program)
    : program(program), backward(program.getBackwardOps()) {
  DenseSet<Operation *> needed;
  for (Operation &op : llvm::reverse(program.getBody().front())) {
    if (!needed.contains(&op) && wouldOpBeTriviallyDead(&op))
      continue;
    liveOps.push_back(&op);
    for (Value input : getInputs(&op))
      needed.insert(input.getDefiningOp());
    if (auto assign = dyn_cast<AssignOp>(op))
      assigned.insert(assign.getParameterAttr());
  }
  std::ranges::reverse(liveOps);

  for (Operation *op : liveOps)
    if (!isa<SeedOp, RandomKeyOp, MinimizeOp>(op) && !getChangingBuffer(op) &&
        llvm::all_of(
            getInputs(op),
            [&](Value input) { return isInvariant(input.getDefiningOp()); }) &&
        isMemoryEffectFree(op))
      invariant.insert(op);
}

bool Dataflow::isRepeated(Operation *op) const {
  if (auto cast = dyn_cast<CastOp>(op))
    return cast.isWidening();
  if (isa<ReadOp>(op))
    return !getChangingBuffer(op);
  return isa<IotaOp, BroadcastOp, ReshapeOp, RandomKeyOp>(op) ||
         op->hasTrait<OpTrait::ConstantLike>();
}

FlatSymbolRefAttr Dataflow::getChangingBuffer(Operation *op) const {
  if (auto assign = dyn_cast<AssignOp>(op))
    return assign.getParameterAttr();
  auto read = dyn_cast<ReadOp>(op);
  if (read && assigned.contains(read.getParameterAttr()))
    return read.getParameterAttr();
  return {};
}
