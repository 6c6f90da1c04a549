// Computes values that depend on constants alone.

#ifndef TUNER_IR_EVALUATE_H
#define TUNER_IR_EVALUATE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "tuner/IR/Shapes.h"

#include <bit>
#include <optional>
#include <vector>

namespace tuner {

/// A tensor in the compiler's memory. A float is held as a double, and an
/// integer or a boolean (0 or 1) as an i64.
class HostTensor {
public:
  /// All zeros.
  explicit HostTensor(RankedTensorType type)
      : type(type), words(type.getNumElements()) {}
  explicit HostTensor(DenseElementsAttr constant);

  RankedTensorType getType() const { return type; }
  int64_t size() const { return static_cast<int64_t>(words.size()); }
  bool holdsFloats() const { return isa<FloatType>(type.getElementType()); }

  ArrayRef<int64_t> getIntegers() const {
    assert(!holdsFloats());
    return words;
  }
  /// An element of any type.
  double getReal(int64_t index) const {
    return holdsFloats() ? std::bit_cast<double>(words[index])
                         : static_cast<double>(words[index]);
  }

  /// These convert to the element type as `tuner.cast` does.
  void setInteger(int64_t index, int64_t value);
  void setReal(int64_t index, double value);
  /// Copies an element from a tensor of the same element type.
  void copy(int64_t index, const HostTensor &source, int64_t sourceIndex) {
    words[index] = source.words[sourceIndex];
  }

  DenseElementsAttr toAttribute() const;

private:
  RankedTensorType type;
  std::vector<int64_t> words;
};

/// Computes `value` from constants and iotas, through ops that have the
/// `FoldsConstants` trait. Returns nothing if it depends on anything else, or
/// on a tensor of more than `maxElements`.
std::optional<HostTensor> evaluate(Value value,
                                   int64_t maxElements = int64_t{1} << 20);

/// The one element of a splat constant, or of a broadcast of one.
std::optional<double> getSplatValue(Value value);

} // namespace tuner

#endif // TUNER_IR_EVALUATE_H
