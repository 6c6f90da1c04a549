// Emits a kernel's expressions and stores at one point of its loops. Which
// points a thread visits is left to each back end.

#ifndef TUNER_LIB_CODEGEN_EXPREMITTER_H
#define TUNER_LIB_CODEGEN_EXPREMITTER_H

#include "Codegen/ScalarEmitter.h"

namespace tuner {

/// The lanes of a vector always run along the innermost loop. A kernel makes
/// one pass over the reduced loops for each level of reductions that depend on
/// each other.
class ExprEmitter {
protected:
  using Values = SmallVector<Value>;

  /// What is known inside some loops, and forgotten after them.
  struct Scope {
    /// Null for a loop that has not been entered.
    Values indices;
    /// Of the innermost loop, once it has been entered: the lanes, and the
    /// points from one to the next.
    int64_t lanes = 1, laneStep = 1;
    /// Null for an expression that has not been emitted.
    Values values;
  };

  /// The reductions and stores of one pass.
  struct Pass {
    SmallVector<ExprId> reductions;
    SmallVector<const Store *> stores;
  };

  ExprEmitter(const Kernel &kernel, ImplicitLocOpBuilder &builder,
              ScalarEmitter::Target target);

  /// Forgets all that has been emitted.
  void enterFunction(ValueRange operands);

  Value index(int64_t value) { return scalars.integer(b.getI64Type(), value); }
  Values emitLoop(Value begin, Value end, int64_t step, ValueRange carried,
                  function_ref<Values(Value, Values)> body);

  /// Emits, before a loop, the parts of an expression that do not depend on it.
  void hoist(ExprId id);
  void hoist(const Pass &pass);
  void emitStores(ArrayRef<const Store *> stores);

  Type getAccumulatorType(const Expr &reduction) const;
  Value emitIdentity(const Expr &reduction, int64_t lanes);
  Value combine(const Expr &reduction, Value total, Value term);
  Value combineLanes(const Expr &reduction, Value total);
  /// Adds the current point to the totals, and makes the pass's stores.
  Values accumulate(const Pass &pass, Values totals);

  const Kernel &kernel;
  ImplicitLocOpBuilder &b;
  ScalarEmitter scalars;
  size_t inner;
  /// How many terms each lane of a total takes.
  int64_t termsPerLane = 1;

  SmallVector<Pass, 3> passes;
  /// Those that do not vary in the reduced loops.
  SmallVector<const Store *> rowStores;
  Scope scope;
  size_t finishedPasses = 0;

private:
  void analyze();
  Value emitPosition(const Access &access);
  int64_t getLaneStride(const Access &access) const {
    return access.strides[inner] * scope.laneStep;
  }
  Value get(ExprId id);
  Value emitExpr(const Expr &expr, int64_t lanes);

  /// For each expression: the loops that it depends on, one bit each, and the
  /// number of passes that must come before it.
  SmallVector<uint32_t> loopsOf;
  SmallVector<size_t> levelOf;
  DenseMap<Value, Value> pointers;
};

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_EXPREMITTER_H
