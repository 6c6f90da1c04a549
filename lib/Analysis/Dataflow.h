// Sorts a program's ops by where and how often they must run.

#ifndef TUNER_LIB_ANALYSIS_DATAFLOW_H
#define TUNER_LIB_ANALYSIS_DATAFLOW_H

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

  /// Whether the op is part of the backward pass, as a recomputed one is too.
  bool isBackward(Operation *op) const { return backward.contains(op); }
  bool isRecomputed(Operation *op) const { return recomputed.contains(op); }

  /// The live forward op that `op` was derived or copied from, or null.
  Operation *getOrigin(Operation *op) const { return origins.lookup(op); }

  /// Whether the op gives the same results for every micro-batch of a step.
  bool isInvariant(Operation *op) const { return invariant.contains(op); }

  /// Whether each job had better repeat the op than be handed its result, which
  /// is cheap to make and no smaller than what it is made from.
  bool isRepeated(Operation *op) const;

  /// Whether the op runs in one job, and not wherever its results are needed.
  bool isAnchored(Operation *op) const {
    return !isInvariant(op) && !isRepeated(op) && !isRecomputed(op);
  }

  /// The buffer that `op` reads or assigns, if the program assigns it.
  FlatSymbolRefAttr getChangingBuffer(Operation *op) const;

  /// Whether each replica has a share of the parameter, or of what `op` reads.
  bool isSharded(Attribute symbol) const { return sharded.contains(symbol); }
  bool readsShards(Operation *op) const;

private:
  void findLiveOps();
  void findShardedParameters();
  void classify(Operation *op);

  ProgramOp program;
  SmallVector<Operation *> liveOps;
  DenseSet<Operation *> backward, recomputed, invariant;
  DenseMap<Operation *, Operation *> origins;
  DenseSet<Attribute> assigned, sharded;
  /// Whether whole weights last for a job only, and the ops that make them.
  bool gathersInEachJob = false;
  DenseSet<Operation *> gathered;
  /// Other dialects' ops that work on constants alone, such as the zeros that a
  /// contraction adds to.
  DenseSet<Operation *> filled;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_DATAFLOW_H
