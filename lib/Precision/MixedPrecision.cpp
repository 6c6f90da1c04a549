#include "Precision/Assignment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "tuner/Precision/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_AMPBF16PASS
#include "tuner/Precision/Passes.h.inc"
} // namespace tuner

using namespace tuner;

static Type withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

/// Casts `value` right after its definition, in the dialect of the op that has
/// the precision class, so that all users can share the cast.
static Value createCast(Value value, Type element, Dialect *dialect) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Type type = withElement(value.getType(), element);
  if (auto *casts = dyn_cast<PrecisionDialectInterface>(dialect))
    return casts->createCast(builder, value.getLoc(), value, type);
  if (element.isF32())
    return builder.createOrFold<arith::ExtFOp>(value.getLoc(), type, value);
  return builder.createOrFold<arith::TruncFOp>(value.getLoc(), type, value);
}

void tuner::assignMixedPrecision(FunctionOpInterface function,
                                 FloatType narrow) {
  PrecisionAssignment assignment(function, narrow);

  // The needs refer to the original types, so collect them before any changes.
  struct Conversion {
    OpOperand *use;
    Type element;
    Dialect *dialect;
  };
  SmallVector<Conversion> conversions;
  SmallVector<Value> narrowed;
  for (PrecisionOpInterface op : assignment.getOps()) {
    for (OpOperand &use : op->getOpOperands())
      if (getElementTypeOrSelf(use.get()).isF32() &&
          !assignment.isNarrowed(use.get()) &&
          assignment.getNeededElement(use) == narrow)
        conversions.push_back({&use, narrow, op->getDialect()});
    for (Value result : op->getResults()) {
      if (!assignment.isNarrowed(result))
        continue;
      narrowed.push_back(result);
      for (OpOperand &use : result.getUses())
        if (Type element = assignment.getNeededElement(use);
            element && element != narrow)
          conversions.push_back({&use, element, op->getDialect()});
    }
  }

  for (Value result : narrowed)
    result.setType(withElement(result.getType(), narrow));
  llvm::MapVector<Value, Value> casts;
  for (auto [use, element, dialect] : conversions) {
    Value &converted = casts[use->get()];
    if (!converted)
      converted = createCast(use->get(), element, dialect);
    use->set(converted);
  }
  OpBuilder builder(function.getContext());
  for (PrecisionOpInterface op : assignment.getOps())
    op.updateAfterRetyping(builder);

  // A cast that folded, of a constant for one, may leave its operand unused.
  for (Value original : llvm::make_first_range(casts))
    if (Operation *op = original.getDefiningOp();
        op && op->getNumResults() == 1 && isOpTriviallyDead(op))
      op->erase();
}

namespace {
struct AmpBF16Pass : tuner::impl::AmpBF16PassBase<AmpBF16Pass> {
  void runOnOperation() final {
    SmallVector<FunctionOpInterface> functions;
    getOperation().walk(
        [&](FunctionOpInterface function) { functions.push_back(function); });
    for (FunctionOpInterface function : functions) {
      if (!function->hasTrait<HasFixedPrecision>())
        continue;
      emitError(function.getLoc())
          << "the precision of @" << function.getName()
          << " is fixed already; run --amp-bf16 before --pipeline-split";
      return signalPassFailure();
    }
    for (FunctionOpInterface function : functions)
      assignMixedPrecision(function, BFloat16Type::get(&getContext()));
  }
};
} // namespace
