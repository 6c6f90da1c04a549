// Only contractions are put off. The gradients of biases and norms are cheap,
// fuse with the work beside them, and would keep large values alive.

#include "Pipeline/Steps.h"

using namespace tuner;

/// Whether the op is pure, and its regions use nothing from outside.
static bool isSelfContained(Operation *op) {
  return isMemoryEffectFree(op) && getInputs(op).size() == op->getNumOperands();
}

/// Whether another dialect's op makes a tensor from nothing, as a fill does.
static bool isFill(Operation *op) {
  return !isa_and_present<TunerDialect>(op->getDialect()) &&
         isSelfContained(op) &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           Operation *source = operand.getDefiningOp();
           return source && source->getNumOperands() == 0 &&
                  isSelfContained(source);
         });
}

/// Whether the op costs nothing where it is fused, and does not shrink a value.
static bool isView(Operation *op) {
  auto cast = dyn_cast<CastOp>(op);
  return cast ? cast.isWidening()
              : isa<ReshapeOp, BroadcastOp, BarrierOp, FanOutOp, IotaOp,
                    ConstantOp, MeshIndexOp>(op) ||
                    isFill(op);
}

/// Whether keeping the op's operands takes no more than keeping its results.
static bool isCheaperToPutOff(Operation *op) {
  int64_t saving = 0;
  for (Value result : op->getResults())
    saving += countBytes(result.getType());
  for (Value operand : op->getOperands())
    saving -= countBytes(operand.getType());
  return saving >= 0 && !isa<ContractionOpInterface>(op);
}

static bool canMove(Operation *op) {
  return isSelfContained(op) &&
         llvm::all_of(op->getOperandTypes(), isSupportedTensor) &&
         llvm::all_of(op->getResultTypes(), isSupportedTensor);
}

static DenseSet<Operation *> findWeightWork(JobBuilder &job) {
  Block &block = job.getBlock();
  DenseSet<Operation *> urgent;
  for (auto [slot, value] : job.getWrites())
    urgent.insert(value.getDefiningOp());
  for (Operation &op : llvm::reverse(block)) {
    if (!canMove(&op))
      urgent.insert(&op);
    if (urgent.contains(&op) || isa<ContractionOpInterface>(op))
      for (Value input : getInputs(&op))
        urgent.insert(input.getDefiningOp());
  }

  DenseSet<Operation *> later;
  auto isLater = [&](Operation *op) { return later.contains(op); };
  for (Operation &op : block)
    if (!urgent.contains(&op) &&
        (isa<ContractionOpInterface>(op) ||
         llvm::any_of(op.getOperands(), [&](Value operand) {
           return isLater(operand.getDefiningOp());
         })))
      later.insert(&op);
  for (Operation &op : llvm::reverse(block))
    if (!op.use_empty() && llvm::all_of(op.getUsers(), isLater) &&
        canMove(&op) && isCheaperToPutOff(&op))
      later.insert(&op);
  return later;
}

namespace {

/// Copies ops from the first job to the second, in which they then die.
class WeightWorkMover {
public:
  WeightWorkMover(StageBuilder &stage, JobBuilder &first, JobBuilder &second)
      : stage(stage), first(first), second(second) {
    for (auto [slot, value] : first.getWrites())
      slots.try_emplace(value, slot.getDefiningOp<SlotOp>());
  }

  void copy(Operation *op) {
    for (Value operand : op->getOperands())
      provide(operand);
    second.clone(op);
  }

private:
  void provide(Value value) {
    if (second.getMapping().contains(value))
      return;
    Operation *op = value.getDefiningOp();
    if (op && isView(op))
      return copy(op);
    SlotOp slot =
        op ? slots.lookup(value) : first.getSource(cast<BlockArgument>(value));
    if (!slot) {
      slot = stage.addSlot(SlotKind::Activation, value.getType(), op->getLoc());
      first.write(slot, value);
    }
    second.getMapping().map(value, second.read(slot));
  }

  StageBuilder &stage;
  JobBuilder &first, &second;
  /// What the first job writes anyway.
  DenseMap<Value, SlotOp> slots;
};

} // namespace

void tuner::splitBackward(StageBuilder &stage, int64_t chunk) {
  JobBuilder &first = stage.getJob(JobKind::Backward, chunk);
  JobBuilder &second = stage.getJob(JobKind::BackwardWeight, chunk);
  first.eraseDeadOps();
  DenseSet<Operation *> later = findWeightWork(first);
  if (later.empty())
    return;
  WeightWorkMover mover(stage, first, second);
  for (Operation &op : first.getBlock())
    if (later.contains(&op))
      mover.copy(&op);
  for (SlotOp slot : first.listSumsInOrder()) {
    if (!later.contains(first.getSum(slot).getDefiningOp()))
      continue;
    second.accumulate(slot, second.getMapping().lookup(first.getSum(slot)));
    first.dropSum(slot);
  }
  first.setKind(JobKind::BackwardInput);
}
