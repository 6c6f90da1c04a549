// Builds linalg and tensor ops on tensors of static shape.

#ifndef TUNER_LIB_EXPORT_LINALG_LOOPBUILDER_H
#define TUNER_LIB_EXPORT_LINALG_LOOPBUILDER_H

#include "mlir/IR/Builders.h"
#include "tuner/IR/Shapes.h"

namespace tuner {

using Indices = SmallVector<AffineExpr, 6>;

/// A tensor, and its element for each iteration of a nest of loops.
struct Element {
  Value tensor;
  Indices indices;
};

class LoopBuilder : public ImplicitLocOpBuilder {
public:
  explicit LoopBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  static void loadDialects(MLIRContext *context);

  /// The counters of the loops of these numbers.
  Indices loops(ArrayRef<int64_t> numbers);
  Indices loops(int64_t begin, int64_t end) {
    return loops(axisRange(begin, end));
  }
  Element whole(Value tensor) { return {tensor, loops(0, rankOf(tensor))}; }

  /// `body` gets the inputs' elements and then the output's. A loop that the
  /// output's indices lack is a reduction.
  Value nest(ArrayRef<Element> inputs, const Element &output,
             function_ref<Value(ValueRange)> body);
  Value map(ArrayRef<Element> inputs, RankedTensorType type,
            function_ref<Value(ValueRange)> body) {
    return nest(inputs, whole(empty(type)), body);
  }
  /// Adds products to `sum`, in its type.
  Value contract(const Element &lhs, const Element &rhs, const Element &sum);

  // For use within a body.
  Value counter(int64_t loop);
  Value extract(Value tensor, ValueRange indices);
  /// In any type. An integer saturates at an infinite `value`.
  Value number(Type type, double value);
  Value toIndex(Value integer);
  Value fromIndex(Value index);
  /// As `tuner.cast`.
  Value convert(Value scalar, Type element);
  void require(Value condition, StringRef complaint);

  Value empty(RankedTensorType type);
  Value fill(RankedTensorType type, double value);
  Value cast(Value tensor, Type element);
  Value reshape(Value tensor, ArrayRef<int64_t> shape);
  Value transpose(Value tensor, ArrayRef<int64_t> permutation);
  Value concat(ValueRange tensors, int64_t axis);
  Value slice(Value tensor, ArrayRef<int64_t> starts, ArrayRef<int64_t> sizes);
  /// Spreads `tensor` over one of `shape` that is `background` elsewhere.
  Value embed(Value tensor, ArrayRef<int64_t> shape, ArrayRef<int64_t> starts,
              ArrayRef<int64_t> strides, double background);
};

} // namespace tuner

#endif // TUNER_LIB_EXPORT_LINALG_LOOPBUILDER_H
