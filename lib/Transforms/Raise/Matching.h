// What the raising patterns share.

#ifndef TRANSFORMS_RAISE_MATCHING_H
#define TRANSFORMS_RAISE_MATCHING_H

#include "mlir/IR/PatternMatch.h"
#include "tuner/IR/Evaluate.h"
#include "tuner/IR/TensorBuilder.h"

namespace tuner::raising {

/// The `Op` that defines `value`, if that has only one use.
template <typename Op>
Op getPrivateOp(Value value) {
  return value.hasOneUse() ? value.getDefiningOp<Op>() : Op();
}

/// The operands of a commutative op, in both orders.
inline std::array<std::pair<Value, Value>, 2> inEitherOrder(Operation *op) {
  return {{{op->getOperand(0), op->getOperand(1)},
           {op->getOperand(1), op->getOperand(0)}}};
}

/// Whether two numbers differ by no more than rounding a few constants to f32.
bool isClose(double actual, double expected);

struct Scaled {
  Value value;
  double factor;
};

/// Matches a product with a number, or a quotient by one.
std::optional<Scaled> matchScaled(Value value);

/// A tensor seen through broadcasts, and through reshapes that add or drop axes
/// of size 1.
struct Spread {
  /// `frame` is the shape of `value`, but for axes of size 1.
  Spread(Value value, ArrayRef<int64_t> frame);
  explicit Spread(Value value) : Spread(value, shapeOf(value)) {}

  /// The source, repeated to fill `target`.
  Value build(TensorBuilder &b, ArrayRef<int64_t> target) const {
    return b.broadcast(b.reshape(source, shape), target);
  }

  Value source;
  /// The frame, with size 1 where the source is repeated.
  Shape shape;
};

/// The source of `value`, if that has one element for each position on `axes`,
/// and is repeated along the others. Otherwise null.
Value matchSpreadOver(Value value, ArrayRef<int64_t> axes);

/// Replaces `root`, of which only the first result may be used, by what `build`
/// puts before it. The new ops get the discardable attributes of `root` and of
/// the other `parts` that they stand for.
void replaceWith(RewriterBase &rewriter, Operation *root,
                 ArrayRef<Operation *> parts,
                 function_ref<Value(TensorBuilder &)> build);

} // namespace tuner::raising

#endif // TRANSFORMS_RAISE_MATCHING_H
