// Decides which values get memory, and which their users compute as they go.

#ifndef TUNER_LIB_ANALYSIS_MATERIALIZATION_H
#define TUNER_LIB_ANALYSIS_MATERIALIZATION_H

#include "tuner/IR/Ops.h"

namespace tuner {

/// Whether generated code computes the op. Other ops are library calls.
bool isFusible(Operation *op);

/// What the op's result holds, if it is put in memory before the first step.
Attribute getFixedContent(Operation *op);

/// The value whose memory `value` shares, if it has any: a reshape's result is
/// its operand, read differently.
Value getUnderlying(Value value);

/// A library call that adds its product to a value that is no longer needed.
struct Accumulation {
  /// A matmul or a scatter, which runs in the place of the addition.
  Operation *producer = nullptr;
  Value addend;
};

class Materialization {
public:
  /// `block` holds primitive ops and library calls. Of its arguments, only the
  /// `expendable` ones may be overwritten.
  Materialization(Block &block, const DenseSet<Value> &expendable);

  /// Whether users load the value. It may still never reach memory, if they all
  /// end up in the kernel that computes it.
  bool isMaterialized(Value value) const {
    return materialized.contains(getUnderlying(value));
  }

  /// What takes the place of `op`, if that is such an addition.
  std::optional<Accumulation> getAccumulation(Operation *op) const;

  /// Whether `op` is the producer of an accumulation.
  bool isDeferred(Operation *op) const { return deferred.contains(op); }

private:
  void findAccumulation(AddOp add, const DenseSet<Value> &expendable);
  void markRequired(Operation *op);
  void markWorthwhile(Block &block);

  DenseSet<Value> materialized;
  DenseMap<Operation *, Accumulation> accumulations;
  DenseSet<Operation *> deferred;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_MATERIALIZATION_H
