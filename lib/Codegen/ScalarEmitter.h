// Emits one expression of a kernel, for a scalar or for a vector of them.

#ifndef TUNER_LIB_CODEGEN_SCALAREMITTER_H
#define TUNER_LIB_CODEGEN_SCALAREMITTER_H

#include "Analysis/Kernel.h"
#include "mlir/IR/Builders.h"

namespace tuner {

/// Values are scalars where there is one lane, and vectors otherwise.
int64_t countLanes(Value value);
Type withLanes(Type element, int64_t lanes);

/// The type in which registers hold an element: f32 for a 16-bit float.
Type getRegisterType(Type element);

class ScalarEmitter {
public:
  /// A GPU rounds to bf16 on its own, and moves adjacent lanes together only if
  /// they are aligned as a whole, which the caller must see to.
  enum class Target : uint8_t { CPU, GPU };

  explicit ScalarEmitter(ImplicitLocOpBuilder &builder,
                         Target target = Target::CPU)
      : b(builder), target(target) {}

  Value integer(Type type, int64_t value);
  Value real(Type type, double value);
  Value constant(Attribute scalar);
  /// Repeats a scalar, and leaves a vector as it is.
  Value spread(Value value, int64_t lanes);

  /// `tuner.cast` to `element`, between register types.
  Value convert(Value value, Type element);
  /// The pointwise op that `op` is an example of.
  Value apply(Operation *op, ArrayRef<Value> operands);
  Value add(Value lhs, Value rhs);
  Value maximum(Value lhs, Value rhs);

  /// Reads, or writes, a tensor of `element`s at `position` and each `stride`
  /// elements after it.
  Value load(Value base, Type element, Value position, int64_t stride,
             int64_t lanes);
  void store(Value value, Value base, Type element, Value position,
             int64_t stride);

private:
  Value roundToBF16(Value value);
  Value applyToFloats(Operation *op, Value x, Value y);
  Value applyToIntegers(Operation *op, Value x, Value y);
  Value divideIntegers(Value dividend, Value divisor);
  Value drawUniform(Value key, Value counter);
  Value getAddress(Value base, Type stored, Value position, int64_t offset);
  unsigned getAlignment(Type stored, int64_t lanes) const;

  ImplicitLocOpBuilder &b;
  Target target;
};

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_SCALAREMITTER_H
