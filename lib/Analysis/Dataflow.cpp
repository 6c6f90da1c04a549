#include "Analysis/Dataflow.h"

using namespace tuner;

SmallVector<Value, 4> tuner::getInputs(Operation *op) {
  SmallVector<Value, 4> inputs(op->getOperands());
  // MLIR's own visitor needs `op` to be in a region, and a job's block is not.
  for (Region &region : op->getRegions())
    region.walk([&](Operation *user) {
      for (Value value : user->getOperands())
        if (Operation *owner = value.getParentBlock()->getParentOp();
            !owner || !op->isAncestor(owner))
          inputs.push_back(value);
    });
  return inputs;
}

Dataflow::Dataflow(ProgramOp program)
    : program(program), backward(program.getBackwardOps()),
      origins(program.getOrigins()) {
  findLiveOps();
  findShardedParameters();
  for (Operation *op : liveOps)
    classify(op);
}

void Dataflow::findLiveOps() {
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
  for (Operation *&origin : llvm::make_second_range(origins))
    if (!needed.contains(origin) && wouldOpBeTriviallyDead(origin))
      origin = nullptr;
}

void Dataflow::findShardedParameters() {
  auto sharding = program.getDeclared<ShardingAttr>();
  if (!sharding)
    return;
  gathersInEachJob = sharding.getStage() == 3;
  // A frozen parameter has no state to divide, but it does take memory.
  for (ParameterOp parameter : program.getParentOp().getOps<ParameterOp>())
    if (auto symbol = FlatSymbolRefAttr::get(parameter);
        !parameter.getFrozen() ||
        (gathersInEachJob && !assigned.contains(symbol)))
      sharded.insert(symbol);
}

void Dataflow::classify(Operation *op) {
  auto sources = llvm::map_to_vector(
      getInputs(op), [](Value input) { return input.getDefiningOp(); });
  auto allSources = [&](auto holds) { return llvm::all_of(sources, holds); };
  if (!isa<SeedOp, RandomKeyOp, MinimizeOp>(op) && !getChangingBuffer(op) &&
      allSources([&](Operation *source) { return isInvariant(source); }) &&
      isMemoryEffectFree(op)) {
    invariant.insert(op);
    if (gathersInEachJob &&
        (readsShards(op) || !allSources([&](Operation *source) {
           return !gathered.contains(source);
         })))
      gathered.insert(op);
    if (!isa_and_present<TunerDialect>(op->getDialect()) &&
        allSources([&](Operation *source) {
          return filled.contains(source) ||
                 source->hasTrait<OpTrait::ConstantLike>();
        }))
      filled.insert(op);
  }

  // An op that a rewrite has made without a role follows its operands.
  RoleAttr role = TunerDialect::RoleAttrHelper(op->getContext()).getAttr(op);
  if (role ? role.getValue() == Role::Recompute
           : isBackward(op) && !isa<SeedOp, GradientOp>(op) &&
                 allSources([&](Operation *source) {
                   return !isBackward(source) || isRecomputed(source);
                 }))
    recomputed.insert(op);
}

bool Dataflow::isRepeated(Operation *op) const {
  if (gathered.contains(op) || filled.contains(op))
    return true;
  if (auto cast = dyn_cast<CastOp>(op))
    return cast.isWidening();
  if (isa<ReadOp>(op))
    return !getChangingBuffer(op) && !readsShards(op);
  // Backward gathers the tokens again, so that a rank saves only its own.
  if (isa<AllGatherOp>(op))
    return !isInvariant(op) && (!isBackward(op) || isRecomputed(op));
  return isa<IotaOp, BroadcastOp, ReshapeOp, RandomKeyOp, MeshIndexOp,
             FanOutOp>(op) ||
         op->hasTrait<OpTrait::ConstantLike>();
}

bool Dataflow::readsShards(Operation *op) const {
  auto read = dyn_cast_or_null<ReadOp>(op);
  return read && isSharded(read.getParameterAttr());
}

FlatSymbolRefAttr Dataflow::getChangingBuffer(Operation *op) const {
  if (auto assign = dyn_cast<AssignOp>(op))
    return assign.getParameterAttr();
  auto read = dyn_cast<ReadOp>(op);
  if (read && assigned.contains(read.getParameterAttr()))
    return read.getParameterAttr();
  return {};
}
