// Shape arithmetic that ops, builders and passes share.

#ifndef TUNER_IR_SHAPES_H
#define TUNER_IR_SHAPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

using Shape = SmallVector<int64_t, 6>;
using Axes = SmallVector<int64_t, 6>;

inline RankedTensorType typeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}
inline ArrayRef<int64_t> shapeOf(Value tensor) {
  return typeOf(tensor).getShape();
}
inline int64_t rankOf(Value tensor) { return typeOf(tensor).getRank(); }
inline Type elementOf(Value tensor) { return typeOf(tensor).getElementType(); }
inline int64_t countElements(Value tensor) {
  return typeOf(tensor).getNumElements();
}
inline bool holdsFloats(Value tensor) {
  return isa<FloatType>(elementOf(tensor));
}

/// The axes `[begin, end)`.
Axes axisRange(int64_t begin, int64_t end);

/// The axes below `rank` that are not in `axes`.
Axes otherAxes(int64_t rank, ArrayRef<int64_t> axes);

/// The sizes of `axes`, in that order.
Shape selectSizes(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes);

/// The shape with `axis` replaced by `sizes`.
Shape replaceAxis(ArrayRef<int64_t> shape, int64_t axis,
                  ArrayRef<int64_t> sizes);

/// How far apart neighbours on each axis lie in row-major order.
Shape rowMajorStrides(ArrayRef<int64_t> shape);

/// How a convolution or a pool slides over the spatial axes.
struct Window {
  /// The positions of a window of `size` on each axis of `spatial`. An axis
  /// that the window does not fit has 0 or fewer.
  Shape countPositions(ArrayRef<int64_t> spatial, ArrayRef<int64_t> size) const;

  ArrayRef<int64_t> strides, dilations, padsBefore, padsAfter;
};

/// The axes that a norm's statistics and its scale run over.
struct NormLayout {
  /// A layer norm's or, with `overBatch`, a batch norm's.
  NormLayout(int64_t rank, bool overBatch);

  Axes normalizedAxes, statisticAxes;
  int64_t featureAxis;
};

} // namespace tuner

#endif // TUNER_IR_SHAPES_H
