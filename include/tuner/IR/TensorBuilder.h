// Builders that infer result types and fold as they go.

#ifndef TUNER_IR_TENSORBUILDER_H
#define TUNER_IR_TENSORBUILDER_H

#include "mlir/IR/Builders.h"
#include "tuner/IR/Ops.h"

namespace tuner {

/// Builds tuner ops at one location. The caller sees to it that the operands
/// meet the ops' constraints.
class TensorBuilder {
public:
  TensorBuilder(OpBuilder &builder, Location loc)
      : builder(builder), loc(loc) {}

  OpBuilder &getBuilder() const { return builder; }
  Location getLoc() const { return loc; }
  void setLoc(Location newLoc) { loc = newLoc; }

  /// Creates an op that has one result, or what it folds to.
  template <typename Op, typename... Args>
  Value apply(Args &&...args) {
    return builder.createOrFold<Op>(loc, std::forward<Args>(args)...);
  }

  /// Creates an op without folding it.
  template <typename Op, typename... Args>
  Op create(Args &&...args) {
    return Op::create(builder, loc, std::forward<Args>(args)...);
  }

  Value constant(DenseElementsAttr value);
  /// A tensor of any element type that is `value` everywhere.
  Value splat(RankedTensorType type, double value);
  Value splatLike(Value model, double value);
  /// An i64 tensor that is `value` everywhere.
  Value integers(ArrayRef<int64_t> shape, int64_t value);
  /// Each element's index along `axis`, as i64.
  Value positions(ArrayRef<int64_t> shape, int64_t axis);

  Value add(Value lhs, Value rhs);
  Value sub(Value lhs, Value rhs);
  Value mul(Value lhs, Value rhs);
  Value div(Value lhs, Value rhs);
  Value add(Value lhs, double rhs) { return add(lhs, splatLike(lhs, rhs)); }
  Value sub(double lhs, Value rhs) { return sub(splatLike(rhs, lhs), rhs); }
  Value mul(Value lhs, double rhs) { return mul(lhs, splatLike(lhs, rhs)); }
  Value div(Value lhs, double rhs) { return div(lhs, splatLike(lhs, rhs)); }
  Value div(double lhs, Value rhs) { return div(splatLike(rhs, lhs), rhs); }
  Value compare(Predicate predicate, Value lhs, Value rhs);
  Value select(Value condition, Value onTrue, Value onFalse);
  /// `value` where `condition` holds, and zero elsewhere.
  Value keepWhere(Value condition, Value value);
  Value cast(Value value, Type element);
  /// Casts a 16-bit float to f32, and leaves anything else as it is.
  Value widen(Value value);

  Value reshape(Value value, ArrayRef<int64_t> shape);
  Value transpose(Value value, ArrayRef<int64_t> permutation);
  /// Axis `i` of `value` becomes axis `dims[i]` of `shape`.
  Value broadcast(Value value, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims);
  /// Aligns the last axes, as NumPy does.
  Value broadcast(Value value, ArrayRef<int64_t> shape);
  Value slice(Value value, int64_t axis, int64_t start, int64_t size);
  Value concat(ValueRange values, int64_t axis);
  Value pad(Value value, int64_t axis, int64_t before, int64_t after,
            double fill = 0);
  Value gather(Value value, Value indices, int64_t axis);

  /// Reductions drop `axes`, which must increase. A sum has the value's element
  /// type unless another is given.
  Value sum(Value value, ArrayRef<int64_t> axes, Type element = {});
  Value mean(Value value, ArrayRef<int64_t> axes);
  /// The sum of all elements. Rows come first, so that threads can share it.
  Value total(Value value);
  Value maximum(Value value, ArrayRef<int64_t> axes);
  /// Undoes a broadcast from `shape` along `dims` by adding up the copies.
  Value sumTo(Value value, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims,
              Type element);

  /// The product has the operands' element type unless another is given.
  Value matmul(Value lhs, Value rhs, bool transposeLhs = false,
               bool transposeRhs = false, Type element = {});

  /// Gives each rank along `axes`, if there are any, the sum of each value.
  SmallVector<Value> sumOverRanks(ValueRange values, MeshAxes axes);
  /// For each place along the axis of this rank's part, where it is along that
  /// of the whole, or -1 for padding.
  Value wholePositions(SplitAttr split);
  /// `part`, with `fill` in its padding.
  Value fillPadding(Value part, SplitAttr split, double fill = 0);

private:
  OpBuilder &builder;
  Location loc;
};

/// What an op's derivative rule talks to.
class GradientBuilder : public TensorBuilder {
public:
  using TensorBuilder::TensorBuilder;
  virtual ~GradientBuilder() = default;

  /// Whether `operand`, which may be null, depends on a trainable parameter.
  virtual bool needsGradient(Value operand) const = 0;

  /// The type in which the gradient of `operand` is kept. It is the operand's
  /// own or, for a narrowed copy, the original's.
  virtual RankedTensorType getGradientType(Value operand) const = 0;

  /// Adds to the gradient of `operand`, after a cast if the types differ.
  virtual void contribute(Value operand, Value gradient) = 0;

  /// The same for the range of `axis` that begins at `start`.
  virtual void contributeSlice(Value operand, Value gradient, int64_t axis,
                               int64_t start) = 0;

  Type getGradientElement(Value operand) const {
    return getGradientType(operand).getElementType();
  }

  /// Contributes what `build` returns, if `operand` needs a gradient.
  void derive(Value operand, function_ref<Value()> build) {
    if (needsGradient(operand))
      contribute(operand, build());
  }
};

} // namespace tuner

#endif // TUNER_IR_TENSORBUILDER_H
