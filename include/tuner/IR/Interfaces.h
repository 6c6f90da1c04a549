// The interfaces and traits through which passes ask ops about themselves.

#ifndef TUNER_IR_INTERFACES_H
#define TUNER_IR_INTERFACES_H

#include "mlir/IR/OpDefinition.h"
#include "tuner/IR/FactorMap.h"

namespace tuner {

class GradientBuilder;
class TensorBuilder;

/// Replaces each op within `root` that has `DecomposableOpInterface`, and that
/// `filter` accepts if there is one, by what it decomposes into.
void decomposeOps(Operation *root, function_ref<bool(Operation *)> filter = {});

namespace detail {
OpFoldResult foldConstants(Operation *op, ArrayRef<Attribute> operands);
} // namespace detail

/// An op that `evaluate` knows. It folds if its operands are constants and the
/// result is small or a splat.
template <typename Op>
class FoldsConstants : public OpTrait::TraitBase<Op, FoldsConstants> {
public:
  static OpFoldResult foldTrait(Operation *op, ArrayRef<Attribute> operands) {
    return detail::foldConstants(op, operands);
  }
};

/// An op that computes each element from its operands' elements at that place.
template <typename Op>
class Pointwise : public OpTrait::TraitBase<Op, Pointwise> {};

} // namespace tuner

#include "tuner/IR/Interfaces.h.inc"

#endif // TUNER_IR_INTERFACES_H
