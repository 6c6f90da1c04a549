// Sorts a differentiated program's ops by where and how often they must run.

#ifndef TUNER_LIB_PIPELINE_DATAFLOW_H
#define TUNER_LIB_PIPELINE_DATAFLOW_H

#include "tuner/IR/Ops.h"

namespace tuner {

/// The values from outside `op` that it, or an op within it, uses.
SmallVector<Value, 4> getInputs(Operation *op);

class Dataflow {
public:
  explicit Dataflow(ProgramOp program);

  ProgramOp getProgram() const { return program; }

  /// The ops that the loss, a gradient or an effect depends on, in order.
  ArrayRef<Operation *> getLiveOps() const { return liveOps; }

  bool isBackward(Operation *op) const { return backward.contains(op); }

  /// Whether the op gives the same results for every micro-batch of a step.
  bool isInvariant(Operation *op) const { return invariant.contains(op); }

  /// Whether each user had better repeat the op than be handed its result,
  /// which costs nothing to make and is no smaller than what it is made from.
  bool isRepeated(Operation *op) const;

  /// Whether the op runs in one job, and not wherever its results are needed.
  bool isAnchored(Operation *op) const {
    return !isInvariant(op) && !isRepeated(op);
  }

  /// The buffer that `op` reads or assigns, if the program assigns it.
  FlatSymbolRefAttr getChangingBuffer(Operation *op) const;

private:
  ProgramOp program;
  SmallVector<Operation *> liveOps;
  DenseSet<Operation *> backward, invariant;
  DenseSet<Attribute> assigned;
};

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_DATAFLOW_H
