#include "Pipeline/Placement.h"

#include <set>

using namespace tuner;

/// Checks what a balanced cut ensures by construction.
static LogicalResult verifyAnnotated(const Dataflow &dataflow,
                                     const Placement &placement) {
  std::set<int64_t> used;
  DenseMap<Attribute, int64_t> bufferStages;
  for (Operation *op : dataflow.getLiveOps()) {
    if (dataflow.isBackward(op) || !dataflow.isAnchored(op))
      continue;
    int64_t stage = placement.chunkOf.at(op);
    used.insert(stage);
    FlatSymbolRefAttr buffer = dataflow.getChangingBuffer(op);
    if (!buffer)
      continue;
    if (int64_t first = bufferStages.try_emplace(buffer, stage).first->second;
        first != stage)
      return emitError(op->getLoc())
             << buffer << " changes with each micro-batch, so it cannot be on "
             << "both stage " << first << " and stage " << stage;
  }
  for (int64_t stage = 0; stage < placement.chunks; ++stage)
    if (!used.contains(stage))
      return emitError(dataflow.getProgram().getLoc())
             << "the tuner.stage annotations leave stage " << stage
             << " without work";
  return success();
}

bool tuner::isAnnotated(const Dataflow &dataflow) {
  TunerDialect::StageAttrHelper annotations(dataflow.getProgram().getContext());
  return llvm::any_of(dataflow.getLiveOps(), [&](Operation *op) {
    return annotations.isAttrPresent(op);
  });
}

FailureOr<Placement> tuner::followAnnotations(const Dataflow &dataflow) {
  TunerDialect::StageAttrHelper annotations(dataflow.getProgram().getContext());
  Placement placement;
  int64_t current = 0;
  int64_t last = 0;
  for (Operation *op : dataflow.getLiveOps()) {
    if (dataflow.isBackward(op))
      continue;
    int64_t earliest = 0;
    for (Value input : getInputs(op))
      earliest =
          std::max(earliest, placement.chunkOf.lookup(input.getDefiningOp()));
    if (IntegerAttr annotation = annotations.getAttr(op)) {
      current = annotation.getInt();
      if (current < earliest)
        return emitError(op->getLoc()) << "an op on stage " << current
                                       << " cannot use a value of the later "
                                       << "stage " << earliest;
    }
    last = std::max(last, current);
    // An op that runs wherever it is needed only passes on its operands' stage.
    placement.chunkOf[op] =
        dataflow.isAnchored(op) ? std::max(current, earliest) : earliest;
  }
  // Past the number of ops some stage is empty, and adding 1 could overflow.
  placement.chunks = std::min(last, std::ssize(dataflow.getLiveOps())) + 1;
  placement.chunkOf[dataflow.getProgram().getObjective()] = last;
  if (failed(verifyAnnotated(dataflow, placement)))
    return failure();
  return placement;
}

Placement tuner::placeBetween(const ForwardChain &chain,
                              ArrayRef<size_t> starts) {
  Placement placement(std::ssize(starts));
  for (auto [position, op] : llvm::enumerate(chain.getOps()))
    placement.chunkOf[op] =
        llvm::upper_bound(starts, position) - starts.begin() - 1;
  return placement;
}

void tuner::placeOtherOps(const Dataflow &dataflow, Placement &placement) {
  DenseMap<Operation *, int64_t> &chunkOf = placement.chunkOf;
  int64_t last = placement.chunks - 1;

  // The other forward ops count as part of the first chunk that uses them,
  // which is therefore where their gradients are made.
  for (Operation *op : llvm::reverse(dataflow.getLiveOps())) {
    if (dataflow.isBackward(op) || dataflow.isAnchored(op))
      continue;
    int64_t first = last;
    for (Operation *user : op->getUsers()) {
      user = op->getBlock()->findAncestorOpInBlock(*user);
      first = std::min(first, chunkOf.lookup_or(user, last));
    }
    chunkOf[op] = first;
  }

  auto isDerived = [&](Operation *op) {
    return dataflow.isBackward(op) && !dataflow.isRecomputed(op);
  };
  for (Operation *op :
       llvm::make_filter_range(dataflow.getLiveOps(), isDerived)) {
    int64_t stage = isa<SeedOp>(op)
                        ? last
                        : chunkOf.lookup_or(dataflow.getOrigin(op), last);
    for (Value input : getInputs(op))
      if (isDerived(input.getDefiningOp()))
        stage = std::min(stage, chunkOf.at(input.getDefiningOp()));
    chunkOf[op] = stage;
  }
}
