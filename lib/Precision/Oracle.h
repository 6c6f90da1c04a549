// Answers for an op: by its precision interface, or else by the policy.

#ifndef TUNER_LIB_PRECISION_ORACLE_H
#define TUNER_LIB_PRECISION_ORACLE_H

#include "Precision/Policy.h"

namespace tuner {

class Oracle {
public:
  explicit Oracle(const Policy &policy) : policy(policy) {}

  /// Returns nothing for an op that does not compute, or that nobody describes.
  std::optional<PrecisionTraits> getTraits(Operation *op) const;

  // These ask of an op that has traits.
  static OperandUse getUse(OpOperand &use);
  bool isNarrowable(OpOperand &use) const;
  bool isNarrowable(OpResult result) const;

  /// The value of a constant, or else null.
  Attribute getConstant(Value value) const;

  /// Visits each use that `op` turns into another value, apart from calls.
  /// `isFixed` says that the two must keep their type.
  void visitForwardings(
      Operation *op,
      function_ref<void(OpOperand &, Value, bool isFixed)> visit) const;

  /// Casts as the first of `neighbours` that has a way of its own would, or
  /// else with arith. Any of them may be null.
  Value createCast(OpBuilder &builder, Value value, Type element,
                   ArrayRef<Operation *> neighbours) const;

  void updateAfterRetyping(Operation *op, OpBuilder &builder) const;

private:
  const Rule *findCombiner(Operation *op) const;

  const Policy &policy;
};

Type withElement(Type type, Type element);

} // namespace tuner

#endif // TUNER_LIB_PRECISION_ORACLE_H
