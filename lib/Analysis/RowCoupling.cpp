#include "Analysis/RowCoupling.h"

#include "Analysis/Slicing.h"

using namespace tuner;

namespace {

class RowTracker {
public:
  explicit RowTracker(Block &body) {
    for (Value input : body.getArguments()) {
      rows = shapeOf(input).front();
      if (rows > 1)
        slicings[input] = {0, {rows}};
    }
  }

  /// Follows the rows through `op`, and returns whether it couples them.
  bool couples(Operation *op) {
    auto anyOperand = [&](const auto &values) {
      return llvm::any_of(op->getOperands(),
                          [&](Value value) { return values.contains(value); });
    };
    bool hasRows = anyOperand(slicings);
    if (anyOperand(totals)) {
      totals.insert_range(op->getResults());
      return hasRows && op->getNumResults() > 0;
    }
    // What ranks of the tensor axis exchange stays in its row.
    if (isa<AllReduceOp, FanOutOp>(op) && hasRows)
      slicings[op->getResult(0)] = slicings.lookup(op->getOperand(0));
    FactorMap map(op);
    if (!hasRows || map.getFactors().empty())
      return false;
    std::optional<FactorSlicing> shared = findSharedFactor(op, map);
    if (!shared)
      return !onlyMoves(op);

    const Factor &factor = map.getFactors()[shared->factor];
    if (factor.kind == Factor::Kind::Sum)
      totals.insert_range(op->getResults());
    for (const Factor::Use &use : factor.uses)
      if (map.isResult(use.tensor))
        slicings[map.getTensor(use.tensor)] = shared->apply(map, use);
    return factor.kind == Factor::Kind::Classes;
  }

private:
  /// The one factor along which the rows of all operands lie.
  std::optional<FactorSlicing> findSharedFactor(Operation *op,
                                                const FactorMap &map) const {
    std::optional<FactorSlicing> shared;
    for (OpOperand &use : op->getOpOperands()) {
      auto slicing = slicings.find(use.get());
      if (slicing == slicings.end())
        continue;
      std::optional<FactorSlicing> found =
          findFactor(map, use.getOperandNumber(), slicing->second, rows);
      if (!found || (shared && shared != found))
        return std::nullopt;
      shared = std::move(found);
    }
    return shared;
  }

  int64_t rows = 1;
  /// Where the rows are in each value that has them.
  DenseMap<Value, Slicing> slicings;
  /// The values that depend on a sum over the rows.
  DenseSet<Value> totals;
};

} // namespace

/// A read of a buffer that the program assigns, on which the loss depends.
static Operation *findFeedback(const Dataflow &dataflow) {
  DenseSet<Operation *> needed = {dataflow.getProgram().getObjective()};
  for (Operation *op : llvm::reverse(dataflow.getLiveOps())) {
    if (!needed.contains(op))
      continue;
    if (dataflow.getChangingBuffer(op))
      return op;
    for (Value input : getInputs(op))
      needed.insert(input.getDefiningOp());
  }
  return nullptr;
}

Operation *tuner::findRowCoupling(const Dataflow &dataflow) {
  RowTracker tracker(dataflow.getProgram().getBody().front());
  for (Operation *op : dataflow.getLiveOps())
    if (!dataflow.isBackward(op) &&
        (isa<BatchNormOp>(op) || tracker.couples(op)))
      return op;
  return findFeedback(dataflow);
}
