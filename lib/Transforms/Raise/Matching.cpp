#include "Transforms/Raise/Matching.h"

using namespace tuner;
using namespace tuner::raising;

bool raising::isClose(double actual, double expected) {
  constexpr double kTolerance = 2.0 * std::numeric_limits<float>::epsilon();
  return std::abs(actual - expected) <= kTolerance * std::abs(expected);
}

std::optional<Scaled> raising::matchScaled(Value value) {
  if (!holdsFloats(value))
    return std::nullopt;
  if (auto product = value.getDefiningOp<MulOp>())
    for (auto [operand, other] : inEitherOrder(product))
      if (std::optional<double> factor = getSplatValue(other))
        return Scaled{operand, *factor};
  if (auto quotient = value.getDefiningOp<DivOp>())
    if (std::optional<double> divisor = getSplatValue(quotient.getRhs()))
      return Scaled{quotient.getLhs(), 1 / *divisor};
  return std::nullopt;
}

static Shape dropUnitSizes(ArrayRef<int64_t> shape) {
  Shape sizes(shape);
  llvm::erase(sizes, 1);
  return sizes;
}

/// Sets the sizes in `frame` to 1 that `op` fills with copies.
static void dropCopies(BroadcastOp op, Shape &frame) {
  Shape own(rankOf(op), 1);
  for (auto [axis, size] :
       llvm::zip_equal(op.getDims(), shapeOf(op.getInput())))
    own[axis] = size;
  int64_t axis = 0;
  for (int64_t &size : frame) {
    if (size == 1)
      continue;
    while (shapeOf(op)[axis] == 1)
      ++axis;
    size = own[axis++];
  }
}

Spread::Spread(Value value, ArrayRef<int64_t> frame)
    : source(value), shape(frame) {
  while (Operation *op = source.getDefiningOp()) {
    if (auto broadcast = dyn_cast<BroadcastOp>(op))
      dropCopies(broadcast, shape);
    else if (!isa<ReshapeOp>(op) ||
             dropUnitSizes(shapeOf(op->getOperand(0))) != dropUnitSizes(shape))
      return;
    source = op->getOperand(0);
  }
}

Value raising::matchSpreadOver(Value value, ArrayRef<int64_t> axes) {
  Shape expected(rankOf(value), 1);
  for (int64_t axis : axes)
    expected[axis] = shapeOf(value)[axis];
  Spread spread(value);
  return spread.shape == expected ? spread.source : Value();
}

void raising::replaceWith(RewriterBase &rewriter, Operation *root,
                          ArrayRef<Operation *> parts,
                          function_ref<Value(TensorBuilder &)> build) {
  NamedAttrList attributes(root->getDiscardableAttrDictionary());
  for (Operation *part : parts)
    for (NamedAttribute attribute : part->getDiscardableAttrs())
      if (!attributes.get(attribute.getName()))
        attributes.push_back(attribute);

  Operation *previous = root->getPrevNode();
  rewriter.setInsertionPoint(root);
  TensorBuilder b(rewriter, root->getLoc());
  Value replacement = build(b);
  for (Operation *op = root->getPrevNode(); op != previous;
       op = op->getPrevNode())
    if (!isa<ConstantOp>(op))
      op->setDiscardableAttrs(attributes.getDictionary(root->getContext()));
  rewriter.replaceAllUsesWith(root->getResult(0), replacement);
  rewriter.eraseOp(root);
}
