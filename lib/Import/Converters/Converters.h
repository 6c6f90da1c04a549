// The table of ONNX operators, in one part for each topic.

#ifndef IMPORT_CONVERTERS_CONVERTERS_H
#define IMPORT_CONVERTERS_CONVERTERS_H

#include "Import/Node.h"

namespace tuner::importer {

struct Converter {
  static constexpr size_t kVariadic = std::numeric_limits<size_t>::max();

  StringLiteral op;
  size_t maxInputs;
  /// Returns the first output, or null if it has set that itself.
  Value (*convert)(Node &node, TensorBuilder &b);
};

ArrayRef<Converter> getAttentionConverters();
ArrayRef<Converter> getConstantConverters();
ArrayRef<Converter> getContractionConverters();
ArrayRef<Converter> getEinsumConverters();
ArrayRef<Converter> getElementwiseConverters();
ArrayRef<Converter> getActivationConverters();
ArrayRef<Converter> getIndexingConverters();
ArrayRef<Converter> getLossConverters();
ArrayRef<Converter> getNormConverters();
ArrayRef<Converter> getReductionConverters();
ArrayRef<Converter> getReshapingConverters();
ArrayRef<Converter> getResizeConverters();
ArrayRef<Converter> getScatterConverters();
ArrayRef<Converter> getWindowConverters();

// What the converters of several topics build.

inline Value readFloats(Node &node) {
  return node.getInput(0, Elements::Floats);
}

inline Value isPositive(TensorBuilder &b, Value x) {
  return b.compare(Predicate::Less, b.splatLike(x, 0), x);
}

/// `start + step * i` for each `i` below `count`, as i64.
Value buildRange(TensorBuilder &b, int64_t start, int64_t step, int64_t count);

/// Along `axis`, picks the element of `data` that each of `indices` names.
Value gatherElements(TensorBuilder &b, Value data, Value indices, int64_t axis);

/// The shape that a reduction over `axes` has if it keeps them.
Shape keepAxes(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes);

/// The remainder of integers, with the sign of the divisor.
Value buildModulo(TensorBuilder &b, Value x, Value divisor);

/// Reductions that the dialect has no op for. They drop `axes`.
Value reduceMin(TensorBuilder &b, Value x, ArrayRef<int64_t> axes);
Value reduceProduct(TensorBuilder &b, Value x, ArrayRef<int64_t> axes);

Value buildLogSoftmax(TensorBuilder &b, Value input, int64_t axis);

} // namespace tuner::importer

#endif // IMPORT_CONVERTERS_CONVERTERS_H
