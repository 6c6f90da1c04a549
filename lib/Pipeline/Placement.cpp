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

/// Backward values only flow to earlier stages.
static LogicalResult verifyBackwardAnnotations(const Dataflow &dataflow,
                                               int64_t last) {
  TunerDialect::StageAttrHelper annotations(dataflow.getProgram().getContext());
  DenseMap<Operation *, int64_t> latest;
  for (Operation *op : dataflow.getLiveOps()) {
    if (!dataflow.isBackward(op) || dataflow.isRecomputed(op) ||
        !dataflow.isAnchored(op))
      continue;
    int64_t bound = last;
    for (Value input : getInputs(op))
      bound = std::min(bound, latest.lookup_or(input.getDefiningOp(), last));
    IntegerAttr annotation = annotations.getAttr(op);
    if (annotation && annotation.getInt() > bound)
      return emitError(op->getLoc())
             << "a backward op cannot be on stage " << annotation.getInt()
             << ", since the backward pass has reached stage " << bound;
    latest[op] = annotation ? annotation.getInt() : bound;
  }
  return success();
}

/// Nobody knows whether an unregistered op is pure, so it runs in one job. If
/// it works on weights and constants alone, as a cast of a weight does, that is
/// the job of its first user.
static void sinkWeightWork(const Dataflow &dataflow, Placement &placement) {
  TunerDialect::StageAttrHelper annotations(dataflow.getProgram().getContext());
  llvm::SetVector<Operation *> movable;
  for (Operation *op : dataflow.getLiveOps())
    if (!op->isRegistered() && !dataflow.isBackward(op) &&
        !annotations.isAttrPresent(op) &&
        llvm::all_of(getInputs(op), [&](Value input) {
          return dataflow.isInvariant(input.getDefiningOp()) ||
                 movable.contains(input.getDefiningOp());
        }))
      movable.insert(op);
  for (Operation *op : llvm::reverse(movable)) {
    std::optional<int64_t> first;
    for (Operation *user : op->getUsers())
      if (auto found = placement.chunkOf.find(
              op->getBlock()->findAncestorOpInBlock(*user));
          found != placement.chunkOf.end())
        first = std::min(first.value_or(found->second), found->second);
    placement.chunkOf[op] = first.value_or(placement.chunkOf.at(op));
  }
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
  sinkWeightWork(dataflow, placement);
  if (failed(verifyAnnotated(dataflow, placement)) ||
      failed(verifyBackwardAnnotations(dataflow, last)))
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

namespace {

/// Where a backward op that names no origin can belong: no later than the
/// forward ops that make or use what it reads.
class Reach {
public:
  Reach(const Dataflow &dataflow, const Placement &placement)
      : last(placement.chunks - 1) {
    for (Operation *op : llvm::reverse(dataflow.getLiveOps())) {
      if (dataflow.isBackward(op))
        continue;
      int64_t chunk = dataflow.isAnchored(op) ? placement.chunkOf.at(op) : -1;
      if (dataflow.isAnchored(op))
        extend(op->getResults(), chunk);
      else
        for (Value result : op->getResults())
          chunk = std::max(chunk, values.lookup_or(result, -1));
      if (chunk < 0)
        continue;
      extend(getInputs(op), chunk);
      if (auto read = dyn_cast<ReadOp>(op))
        parameters[read.getParameterAttr()] =
            std::max(chunk, parameters.lookup(read.getParameterAttr()));
    }
  }

  /// Returns nothing for an op that nothing ties to the forward pass.
  std::optional<int64_t> findLatest(Operation *op) const {
    if (auto gradient = dyn_cast<GradientOp>(op))
      return parameters.lookup_or(gradient.getParameterAttr(), last);
    std::optional<int64_t> latest;
    for (Value input : getInputs(op))
      if (auto found = values.find(input); found != values.end())
        latest = std::min(latest.value_or(last), found->second);
    return latest;
  }

private:
  void extend(ValueRange used, int64_t chunk) {
    for (Value value : used)
      values[value] = std::max(values.lookup(value), chunk);
  }

  int64_t last;
  DenseMap<Value, int64_t> values;
  DenseMap<Attribute, int64_t> parameters;
};

} // namespace

static void placeBackward(const Dataflow &dataflow, Placement &placement) {
  DenseMap<Operation *, int64_t> &chunkOf = placement.chunkOf;
  int64_t last = placement.chunks - 1;
  TunerDialect::StageAttrHelper annotations(dataflow.getProgram().getContext());
  std::optional<Reach> reach;
  auto findOwnChunk = [&](Operation *op) -> std::optional<int64_t> {
    if (isa<SeedOp>(op))
      return last;
    if (IntegerAttr annotation = annotations.getAttr(op))
      return std::min(annotation.getInt(), last);
    if (Operation *origin = dataflow.getOrigin(op))
      return chunkOf.lookup_or(origin, last);
    if (!reach)
      reach.emplace(dataflow, placement);
    return reach->findLatest(op);
  };
  auto isDerived = [&](Operation *op) {
    return dataflow.isBackward(op) && !dataflow.isRecomputed(op);
  };

  // Ops such as constants, which follow their users.
  llvm::SetVector<Operation *> unbound;
  for (Operation *op :
       llvm::make_filter_range(dataflow.getLiveOps(), isDerived)) {
    std::optional<int64_t> chunk = findOwnChunk(op);
    for (Value input : getInputs(op))
      if (Operation *source = input.getDefiningOp();
          isDerived(source) && !unbound.contains(source))
        chunk = std::min(chunk.value_or(last), chunkOf.at(source));
    if (!chunk)
      unbound.insert(op);
    chunkOf[op] = chunk.value_or(0);
  }
  for (Operation *op : llvm::reverse(unbound))
    for (Operation *user : op->getUsers())
      chunkOf[op] = std::max(
          chunkOf[op],
          chunkOf.lookup(op->getBlock()->findAncestorOpInBlock(*user)));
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
  placeBackward(dataflow, placement);
}
