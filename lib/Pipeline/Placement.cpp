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
    int64_t stage = placement.stageOf.at(op);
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
  for (int64_t stage = 0; stage < placement.stages; ++stage)
    if (!used.contains(stage))
      return emitError(dataflow.getProgram().getLoc())
             << "the tuner.stage annotations leave stage " << stage
             << " without work";
  return success();
}

/// Places the forward ops as `tuner.stage` says.
static FailureOr<Placement> followAnnotations(const Dataflow &dataflow) {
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
          std::max(earliest, placement.stageOf.lookup(input.getDefiningOp()));
    if (IntegerAttr annotation = annotations.getAttr(op)) {
      current = annotation.getInt();
      if (current < earliest)
        return emitError(op->getLoc()) << "an op on stage " << current
                                       << " cannot use a value of the later "
                                       << "stage " << earliest;
    }
    last = std::max(last, current);
    // An op that runs wherever it is needed only passes on its operands' stage.
    placement.stageOf[op] =
        dataflow.isAnchored(op) ? std::max(current, earliest) : earliest;
  }
  // Past the number of ops some stage is empty, and adding 1 could overflow.
  placement.stages = std::min(last, std::ssize(dataflow.getLiveOps())) + 1;
  placement.stageOf[dataflow.getProgram().getObjective()] = last;
  if (failed(verifyAnnotated(dataflow, placement)))
    return failure();
  return placement;
}

static FailureOr<Placement> placeForwardOps(const Dataflow &dataflow,
                                            std::optional<int64_t> stages) {
  TunerDialect::StageAttrHelper annotations(dataflow.getProgram().getContext());
  bool isAnnotated = llvm::any_of(dataflow.getLiveOps(), [&](Operation *op) {
    return annotations.isAttrPresent(op);
  });
  if (stages.value_or(isAnnotated ? 0 : 1) == 1) {
    Placement placement;
    for (Operation *op : dataflow.getLiveOps())
      placement.stageOf[op] = 0;
    return placement;
  }
  if (!isAnnotated)
    return balanceForwardOps(dataflow, stages.value_or(1));

  FailureOr<Placement> placement = followAnnotations(dataflow);
  if (succeeded(placement) && stages && *stages != placement->stages)
    return emitError(dataflow.getProgram().getLoc())
           << "stages=" << *stages << " contradicts the tuner.stage "
           << "annotations, which make " << placement->stages;
  return placement;
}

FailureOr<Placement> tuner::placeOps(const Dataflow &dataflow,
                                     std::optional<int64_t> stages) {
  FailureOr<Placement> placement = placeForwardOps(dataflow, stages);
  if (failed(placement))
    return failure();
  DenseMap<Operation *, int64_t> &stageOf = placement->stageOf;
  int64_t last = placement->stages - 1;

  // The other forward ops count as part of the first stage that uses them,
  // which is therefore where their gradients are made.
  for (Operation *op : llvm::reverse(dataflow.getLiveOps())) {
    if (dataflow.isBackward(op) || dataflow.isAnchored(op))
      continue;
    int64_t first = last;
    for (Operation *user : op->getUsers()) {
      user = op->getBlock()->findAncestorOpInBlock(*user);
      first = std::min(first, stageOf.lookup_or(user, last));
    }
    stageOf[op] = first;
  }

  auto isDerived = [&](Operation *op) {
    return dataflow.isBackward(op) && !dataflow.isRecomputed(op);
  };
  for (Operation *op :
       llvm::make_filter_range(dataflow.getLiveOps(), isDerived)) {
    int64_t stage = isa<SeedOp>(op)
                        ? last
                        : stageOf.lookup_or(dataflow.getOrigin(op), last);
    for (Value input : getInputs(op))
      if (isDerived(input.getDefiningOp()))
        stage = std::min(stage, stageOf.at(input.getDefiningOp()));
    stageOf[op] = stage;
  }
  return placement;
}

void tuner::annotate(ArrayRef<Operation *> ops, const Placement &placement) {
  for (Operation *op : ops)
    TunerDialect::StageAttrHelper(op->getContext())
        .setAttr(op, Builder(op).getI64IntegerAttr(placement.stageOf.at(op)));
}
