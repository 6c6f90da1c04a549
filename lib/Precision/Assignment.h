// Decides which values of a function become narrow. It leaves the IR alone.

#ifndef TUNER_LIB_PRECISION_ASSIGNMENT_H
#define TUNER_LIB_PRECISION_ASSIGNMENT_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tuner/Precision/Interfaces.h"

namespace tuner {

/// Only f32 values are narrowed. The rest keep the types that they have.
class PrecisionAssignment {
public:
  PrecisionAssignment(FunctionOpInterface function, FloatType narrow);

  /// The ops that have a precision class, each after those that feed it.
  ArrayRef<PrecisionOpInterface> getOps() const { return ops; }

  /// Whether this f32 result is to be declared narrow.
  bool isNarrowed(Value result) const { return narrowed.contains(result); }

  /// The element type that the user needs, or null if it takes either.
  Type getNeededElement(OpOperand &use) const;

private:
  bool arrivesNarrow(Value value) const;
  bool isExactConstant(Value value) const;
  bool canRunNarrow(PrecisionOpInterface op) const;

  FloatType narrow;
  SmallVector<PrecisionOpInterface> ops;
  /// The Contraction and Follow ops that take narrow operands.
  DenseSet<Operation *> narrowOps;
  /// The results that lose nothing that matters by being narrow.
  DenseSet<Value> narrowable;
  DenseSet<Value> narrowed;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_ASSIGNMENT_H
