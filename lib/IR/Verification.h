// Checks that the verifiers of several ops share.

#ifndef TUNER_LIB_IR_VERIFICATION_H
#define TUNER_LIB_IR_VERIFICATION_H

#include "tuner/IR/Ops.h"

namespace tuner {

inline LogicalResult verifyAxis(Operation *op, int64_t axis, int64_t rank) {
  if (axis >= 0 && axis < rank)
    return success();
  return op->emitOpError("axis must be in [0, ") << rank << "), got " << axis;
}

inline LogicalResult verifyIncreasingAxes(Operation *op, StringRef name,
                                          ArrayRef<int64_t> axes,
                                          int64_t rank) {
  int64_t previous = -1;
  for (int64_t axis : axes) {
    if (axis <= previous || axis >= rank)
      return op->emitOpError() << name << " must increase within [0, " << rank
                               << "), got [" << axes << "]";
    previous = axis;
  }
  return success();
}

/// Accepts a null `tensor`, which stands for an optional one that is absent.
inline LogicalResult verifyShape(Operation *op, StringRef name, Value tensor,
                                 ArrayRef<int64_t> expected) {
  if (!tensor || shapeOf(tensor) == expected)
    return success();
  return op->emitOpError() << name << " must have shape [" << expected
                           << "], got [" << shapeOf(tensor) << "]";
}

inline LogicalResult verifyMinimumRank(Operation *op, StringRef name,
                                       Value tensor, int64_t rank) {
  if (rankOf(tensor) >= rank)
    return success();
  return op->emitOpError() << name << " must have rank " << rank
                           << " or more, got " << tensor.getType();
}

/// Checks that `part` differs from `whole` on `axis` alone.
inline LogicalResult verifyPart(Operation *op, Value part, Value whole,
                                int64_t axis) {
  if (rankOf(part) == rankOf(whole) &&
      replaceAxis(shapeOf(part), axis, {}) ==
          replaceAxis(shapeOf(whole), axis, {}))
    return success();
  return op->emitOpError("shapes may differ on axis ")
         << axis << " only, got [" << shapeOf(part) << "] and ["
         << shapeOf(whole) << "]";
}

/// Checks that `tensor` is a rank's part by `split`, if there is one.
LogicalResult verifySplit(Operation *op, Value tensor, SplitAttr split);

/// Checks that `split`, if there is one, has a part for each tensor rank.
LogicalResult verifyParts(Operation *op, SplitAttr split, MeshAttr mesh);

/// Checks the collectives and splits within `function` against the mesh, of
/// which they may name the `allowed` axes.
LogicalResult verifyMeshUses(Operation *function, MeshAttr mesh,
                             MeshAxes allowed);

/// Checks that no declaration comes twice or conflicts with another.
LogicalResult verifyDeclarations(ProgramOp program);

} // namespace tuner

#endif // TUNER_LIB_IR_VERIFICATION_H
