// What ops and dialects tell mixed precision about themselves.

#ifndef TUNER_PRECISION_INTERFACES_H
#define TUNER_PRECISION_INTERFACES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/OpDefinition.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

/// Which combinations of types an op can take.
enum class PrecisionClass : uint8_t {
  /// Takes operands of one type, accumulates in f32, and declares its results'.
  Contraction,
  /// Takes each operand narrow or wide, computes in f32, and declares its
  /// results' types.
  Tolerant,
  /// Has one type for all of its floats.
  Follow,
  /// Converts its one operand to its result's type.
  Cast,
  /// A contraction whose results have its operands' type.
  RoundingContraction,
  /// Runs a body on elements, with an argument for each operand and a yielded
  /// value for each result. The body keeps its types, so the op takes and makes
  /// each tensor narrow or wide.
  ScalarBody
};

/// Which type an op should have.
enum class PrecisionList : uint8_t {
  /// Narrow.
  White,
  /// Whichever costs less.
  Gray,
  /// Computes in f32 below level O2.
  Black,
  /// Computes in f32 at every level.
  ExtraBlack
};

/// What an op does to the magnitudes of its operands.
enum class Arithmetic : uint8_t {
  Other,
  /// Passes on elements, give or take a sign. Rounding before it is the same as
  /// rounding after it.
  Moves,
  /// Picks among elements by their size.
  Clamps,
  Adds,
  Multiplies,
  Divides,
  Raises,
  /// Adds up many elements.
  Sums,
  /// Numbers the elements of its result.
  Counts,
  /// Depends on the last bits of a large operand, as a sine does.
  Periodic
};

struct PrecisionTraits {
  PrecisionClass precisionClass;
  Arithmetic arithmetic;
  PrecisionList bf16List, fp16List;
};

/// What an op takes from an operand.
enum class OperandUse : uint8_t {
  Data,
  /// Something that has no part in the result's magnitude, as a zero point.
  Setting,
  /// Its shape alone, so that any element type will do.
  Shape
};

/// Attached by the TableGen class of this name.
template <typename Op>
class HasPrecision : public OpTrait::TraitBase<Op, HasPrecision> {};

/// Marks a function that is past the point where precision can be assigned, or
/// an op that shows its function to be.
template <typename Op>
class HasFixedPrecision : public OpTrait::TraitBase<Op, HasFixedPrecision> {};

/// How the loss is scaled, so that fp16 gradients do not underflow. The
/// defaults are PyTorch's. With both factors 1, the scale is constant.
struct LossScaler {
  bool operator==(const LossScaler &) const = default;
  LogicalResult verify(function_ref<InFlightDiagnostic()> emitError) const;

  double scale = 65536;
  /// The scale grows after this many steps in a row without an overflow.
  double growth = 2, growthInterval = 2000;
  /// It shrinks, to no less than 1, after this many overflows in a row.
  double backoff = 0.5, backoffInterval = 1;
};

/// What the backward pass, derived or yet to be, means for precision.
struct TrainingFacts {
  /// What backward keeps from forward: operands in the type in which their op
  /// reads them, and values in the type in which they are made.
  SmallVector<OpOperand *> savedOperands;
  SmallVector<Value> savedValues;
  /// The ops that no gradient flows through, so that a device need not have it.
  DenseSet<Operation *> withoutGradient;
  /// The forward op that a backward op was derived from, and follows on lists.
  DenseMap<Operation *, Operation *> origins;
  /// The names of inputs and parameters.
  DenseMap<Value, StringAttr> names;
};

class PrecisionDialectInterface
    : public DialectInterface::Base<PrecisionDialectInterface> {
public:
  explicit PrecisionDialectInterface(Dialect *dialect) : Base(dialect) {}

  /// Builds a cast beside one of the dialect's ops. Where it returns null, or a
  /// dialect has no such interface, the cast is `arith.truncf` or `arith.extf`.
  virtual Value createCast(OpBuilder &builder, Location loc, Value value,
                           Type resultType) const = 0;

  /// Adds what this dialect knows of a function, which may be of any dialect.
  virtual void describeTraining(Operation *function,
                                TrainingFacts &facts) const {}

  /// Tells a function how to scale its loss, if this dialect knows it to have
  /// one. One that has a scaler already keeps it, unless `replace` is set.
  virtual void declareLossScaler(Operation *function,
                                 std::optional<LossScaler> scaler,
                                 bool replace) const {}
};

} // namespace tuner

#include "tuner/Precision/Interfaces.h.inc"

#endif // TUNER_PRECISION_INTERFACES_H
