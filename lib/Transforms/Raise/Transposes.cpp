// Brings transposes together, so that they cancel.

#include "Transforms/Raise/Matching.h"
#include "Transforms/Raise/Patterns.h"
#include "llvm/ADT/SetVector.h"

using namespace tuner;
using namespace tuner::raising;

/// Transposes matrices where they are, instead of flattening the leading axes
/// before and restoring them after.
static LogicalResult keepBatchAxes(ReshapeOp after, PatternRewriter &rewriter) {
  auto op = getPrivateOp<TransposeOp>(after.getInput());
  if (!op || !op.isMatrixTranspose() || rankOf(after) < 2 ||
      !op.getInput().getDefiningOp<ReshapeOp>() ||
      shapeOf(after).take_back(2) != shapeOf(op).take_back(2))
    return failure();
  Axes order = axisRange(0, rankOf(after));
  std::swap(order[order.size() - 2], order.back());
  replaceWith(rewriter, after, {op}, [&](TensorBuilder &b) {
    return b.transpose(
        b.reshape(op.getInput(), selectSizes(shapeOf(after), order)), order);
  });
  return success();
}

namespace {

/// The ops between a transpose and others that do the opposite, such as a
/// rotary embedding, which can as well work on the axes as they were.
class Sandwich {
public:
  explicit Sandwich(TransposeOp root);

  /// Whether all values come from opposite transposes, splats and broadcasts,
  /// and go nowhere but to the root.
  bool match();
  void rewrite(PatternRewriter &rewriter);

private:
  Axes getOrder(int64_t rank) const;
  RankedTensorType permute(Value value) const;
  int64_t permute(int64_t axis) const;

  bool isOpposite(Value value) const;
  /// The operands of `op` that follow its result, if it can be permuted.
  MutableArrayRef<OpOperand> getCarriedOperands(Operation *op) const;
  bool visit(Value value);
  Value buildPermuted(TensorBuilder &b, Value leaf) const;

  static constexpr size_t kMaxOps = 64;

  TransposeOp root;
  /// The permutation, without the trailing axes that stay in place.
  ArrayRef<int64_t> moved;
  llvm::SmallSetVector<Operation *, 16> ops;
  bool cancels = false;
};

} // namespace

Sandwich::Sandwich(TransposeOp root)
    : root(root), moved(root.getPermutation()) {
  while (!moved.empty() && moved.back() == std::ssize(moved) - 1)
    moved = moved.drop_back();
}

Axes Sandwich::getOrder(int64_t rank) const {
  Axes order(moved);
  llvm::append_range(order, axisRange(std::ssize(moved), rank));
  return order;
}

RankedTensorType Sandwich::permute(Value value) const {
  return typeOf(value).clone(
      selectSizes(shapeOf(value), getOrder(rankOf(value))));
}

int64_t Sandwich::permute(int64_t axis) const {
  return axis < std::ssize(moved) ? llvm::find(moved, axis) - moved.begin()
                                  : axis;
}

bool Sandwich::isOpposite(Value value) const {
  auto op = value.getDefiningOp<TransposeOp>();
  return op && llvm::is_sorted(
                   selectSizes(op.getPermutation(), getOrder(rankOf(value))));
}

MutableArrayRef<OpOperand> Sandwich::getCarriedOperands(Operation *op) const {
  if (op->hasTrait<Pointwise>() || isa<SliceOp, ConcatOp, GeluOp, SiluOp>(op))
    return op->getOpOperands();
  bool keepsMovedAxes = false;
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    keepsMovedAxes = shapeOf(reshape.getInput()).take_front(moved.size()) ==
                     shapeOf(reshape).take_front(moved.size());
  else if (auto gather = dyn_cast<GatherOp>(op))
    keepsMovedAxes = gather.getAxis() >= std::ssize(moved);
  else if (isa<LayerNormOp, RmsNormOp>(op))
    keepsMovedAxes = rankOf(op->getOperand(0)) > std::ssize(moved) &&
                     op->getResults().drop_front().use_empty();
  return op->getOpOperands().take_front(keepsMovedAxes ? 1 : 0);
}

bool Sandwich::visit(Value value) {
  if (isOpposite(value)) {
    cancels = true;
    return true;
  }
  if (getSplatValue(value) ||
      countElements(Spread(value).source) < countElements(value))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || ops.size() == kMaxOps)
    return false;
  if (!ops.insert(op))
    return true;
  MutableArrayRef<OpOperand> operands = getCarriedOperands(op);
  return !operands.empty() && llvm::all_of(operands, [&](OpOperand &operand) {
    return visit(operand.get());
  });
}

bool Sandwich::match() {
  auto staysInside = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return user == root ||
           (ops.contains(user) &&
            use.getOperandNumber() < getCarriedOperands(user).size());
  };
  return visit(root.getInput()) && cancels && !ops.empty() &&
         llvm::all_of(ops, [&](Operation *op) {
           return llvm::all_of(op->getUses(), staysInside);
         });
}

Value Sandwich::buildPermuted(TensorBuilder &b, Value leaf) const {
  if (isOpposite(leaf))
    return leaf.getDefiningOp()->getOperand(0);
  Spread spread(leaf);
  Value source = b.reshape(spread.source, spread.shape);
  return b.broadcast(b.transpose(source, getOrder(rankOf(leaf))),
                     permute(leaf).getShape());
}

void Sandwich::rewrite(PatternRewriter &rewriter) {
  // Which operands an op carries depends on types that are about to change.
  SmallVector<OpOperand *> leaves;
  for (Operation *op : ops)
    for (OpOperand &operand : getCarriedOperands(op))
      if (!ops.contains(operand.get().getDefiningOp()))
        leaves.push_back(&operand);
  for (OpOperand *leaf : leaves) {
    Operation *op = leaf->getOwner();
    rewriter.setInsertionPoint(op);
    TensorBuilder b(rewriter, op->getLoc());
    Value permuted = buildPermuted(b, leaf->get());
    rewriter.modifyOpInPlace(op, [&] { leaf->set(permuted); });
  }
  for (Operation *op : ops) {
    rewriter.modifyOpInPlace(op, [&] {
      for (Value result : op->getResults())
        result.setType(permute(result));
      if (auto slice = dyn_cast<SliceOp>(op))
        slice.setAxis(permute(slice.getAxis()));
      if (auto concat = dyn_cast<ConcatOp>(op))
        concat.setAxis(permute(concat.getAxis()));
    });
  }
  rewriter.replaceOp(root, root.getInput());
}

static LogicalResult cancelTransposes(TransposeOp root,
                                      PatternRewriter &rewriter) {
  Sandwich sandwich(root);
  if (!sandwich.match())
    return failure();
  sandwich.rewrite(rewriter);
  return success();
}

void raising::populateTransposePatterns(RewritePatternSet &patterns) {
  patterns.add(keepBatchAxes);
  patterns.add(cancelTransposes);
}
