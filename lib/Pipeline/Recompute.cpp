#include "Pipeline/Recompute.h"

#include "Support/Names.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/GlobPattern.h"

#include <set>

using namespace tuner;

namespace {

class Repeater {
public:
  Repeater(const Dataflow &dataflow, ArrayRef<Operation *> chosen)
      : builder(dataflow.getProgram().getContext()),
        numbers(builder.getContext()), dataflow(dataflow),
        repeats(chosen.begin(), chosen.end()) {
    for (Operation &op : dataflow.getProgram().getBody().front()) {
      if (IntegerAttr number = numbers.getAttr(&op))
        nextNumber = std::max(nextNumber, number.getInt() + 1);
      // A view of a repeated value would otherwise keep that one saved.
      if (!dataflow.isBackward(&op) && dataflow.isRepeated(&op) &&
          llvm::any_of(op.getOperands(), [&](Value operand) {
            return repeats.contains(operand.getDefiningOp());
          }))
        repeats.insert(&op);
    }
  }

  size_t run() {
    for (Operation *op : dataflow.getLiveOps()) {
      if (!dataflow.isBackward(op))
        continue;
      builder.setInsertionPoint(op);
      op->walk([&](Operation *user) {
        for (OpOperand &use : user->getOpOperands())
          if (repeats.contains(use.get().getDefiningOp()))
            use.set(repeat(use.get()));
      });
    }
    return copied;
  }

private:
  /// Copies, just in time, the ops that `wanted` needs and that have no copy.
  Value repeat(Value wanted) {
    SmallVector<Value> pending = {wanted};
    while (!pending.empty()) {
      Value value = pending.back();
      Operation *op = value.getDefiningOp();
      if (copies.contains(value)) {
        pending.pop_back();
      } else if (!repeats.contains(op)) {
        copies.map(value, shield(value));
      } else {
        for (Value operand : op->getOperands())
          if (!copies.contains(operand))
            pending.push_back(operand);
        if (pending.back() == value)
          copy(op);
      }
    }
    return copies.lookup(wanted);
  }

  Value shield(Value saved) {
    if (dataflow.isInvariant(saved.getDefiningOp()))
      return saved;
    auto barrier = BarrierOp::create(builder, saved.getLoc(), saved);
    markRecomputed(barrier);
    return barrier.getResult();
  }

  void copy(Operation *op) {
    if (!numbers.isAttrPresent(op))
      numbers.setAttr(op, builder.getI64IntegerAttr(nextNumber++));
    Operation *again = builder.clone(*op, copies);
    markRecomputed(again);
    again->removeDiscardableAttr(
        TunerDialect::StageAttrHelper(op->getContext()).getName());
    copied += dataflow.isAnchored(op) ? 1 : 0;
  }

  static void markRecomputed(Operation *op) {
    TunerDialect::RoleAttrHelper(op->getContext())
        .setAttr(op, RoleAttr::get(op->getContext(), Role::Recompute));
  }

  OpBuilder builder;
  TunerDialect::OriginAttrHelper numbers;
  const Dataflow &dataflow;
  DenseSet<Operation *> repeats;
  IRMapping copies;
  int64_t nextNumber = 0;
  size_t copied = 0;
};

} // namespace

size_t tuner::repeatInBackward(const Dataflow &dataflow,
                               ArrayRef<Operation *> chosen) {
  return Repeater(dataflow, chosen).run();
}

SegmentOps tuner::findRepeatableOps(const ForwardChain &chain,
                                    ArrayRef<size_t> cuts) {
  SegmentOps segments(cuts.size() + 1);
  for (auto [position, op] : llvm::enumerate(chain.getOps())) {
    const size_t *end = llvm::upper_bound(cuts, position);
    if ((end == cuts.end() || chain.getLastUses()[position] < *end) &&
        op->getNumResults() > 0 && op->getNumRegions() == 0 &&
        isMemoryEffectFree(op) && !chain.getDataflow().getChangingBuffer(op) &&
        llvm::all_of(op->getOperandTypes(), isSupportedTensor))
      segments[end - cuts.begin()].push_back(op);
  }
  return segments;
}

SegmentOps tuner::findRepeatableOps(const ForwardChain &chain,
                                    const Placement &placement,
                                    std::vector<size_t> cuts) {
  ArrayRef<Operation *> ops = chain.getOps();
  for (size_t position : llvm::seq<size_t>(1, ops.size()))
    if (placement.chunkOf.at(ops[position]) !=
        placement.chunkOf.at(ops[position - 1]))
      cuts.push_back(position);
  llvm::sort(cuts);
  return findRepeatableOps(chain, cuts);
}

/// An op's modules, outermost first, and then its node.
static SmallVector<StringRef> listScopes(Operation *op) {
  SmallVector<StringRef, 2> names = getSourceNames(op->getLoc());
  SmallVector<StringRef> scopes;
  if (names.size() > 1)
    for (StringRef part : llvm::split(names[1], '.'))
      scopes.push_back(names[1].take_front(part.end() - names[1].begin()));
  if (!names.empty())
    scopes.push_back(names.front());
  return scopes;
}

FailureOr<std::vector<size_t>>
tuner::findCheckpointCuts(const ForwardChain &chain,
                          ArrayRef<std::string> patterns) {
  auto scopes = llvm::map_to_vector(chain.getOps(), listScopes);
  std::set<size_t> cuts;
  for (StringRef pattern : patterns) {
    std::optional<llvm::GlobPattern> glob =
        llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
    llvm::StringMap<size_t> ends;
    for (auto [position, names] : llvm::enumerate(scopes)) {
      auto *scope = llvm::find_if(names, [&](StringRef name) {
        return name == pattern || (glob && glob->match(name));
      });
      if (scope != names.end())
        ends[*scope] = position + 1;
    }
    for (const auto &end : ends)
      cuts.insert(end.getValue());
    if (!ends.empty())
      continue;
    llvm::StringSet<> known;
    for (ArrayRef<StringRef> names : scopes)
      known.insert_range(names);
    return emitError(chain.getDataflow().getProgram().getLoc())
           << "the checkpoint '" << pattern
           << "' matches no node or module that computes an activation"
           << suggest(pattern, llvm::to_vector_of<std::string>(known.keys()));
  }
  return std::vector(cuts.begin(), cuts.end());
}
