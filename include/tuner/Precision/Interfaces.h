// What ops and dialects tell mixed precision about themselves.

#ifndef TUNER_PRECISION_INTERFACES_H
#define TUNER_PRECISION_INTERFACES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/OpDefinition.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

enum class PrecisionClass : uint8_t {
  /// Takes narrow operands, accumulates in f32, and declares its result type.
  Contraction,
  /// Takes each operand narrow or wide, computes in f32, and declares its
  /// result type.
  Tolerant,
  /// Is safe in either type, provided that its floats all have the same one.
  Follow,
  /// Converts its one operand, of any type, to its result type.
  Cast
};

/// Attached by the TableGen class of this name.
template <typename Op>
class HasPrecision : public OpTrait::TraitBase<Op, HasPrecision> {};

/// Marks a function that is past the point where precision can be assigned.
template <typename Op>
class HasFixedPrecision : public OpTrait::TraitBase<Op, HasFixedPrecision> {};

/// Builds the casts around a dialect's ops. A dialect without this interface
/// gets `arith.truncf` and `arith.extf`.
class PrecisionDialectInterface
    : public DialectInterface::Base<PrecisionDialectInterface> {
public:
  explicit PrecisionDialectInterface(Dialect *dialect) : Base(dialect) {}

  virtual Value createCast(OpBuilder &builder, Location loc, Value value,
                           Type resultType) const = 0;
};

} // namespace tuner

#include "tuner/Precision/Interfaces.h.inc"

#endif // TUNER_PRECISION_INTERFACES_H
