#include "Precision/Assignment.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tuner;

static bool isWide(Value value) { return getElementTypeOrSelf(value).isF32(); }

/// The float operands that may be narrow.
static SmallVector<Value> getFreeOperands(PrecisionOpInterface op) {
  SmallVector<Value> operands;
  for (OpOperand &use : op->getOpOperands())
    if (isa<FloatType>(getElementTypeOrSelf(use.get())) &&
        op.isOperandNarrowable(use.getOperandNumber()))
      operands.push_back(use.get());
  return operands;
}

static SmallVector<Value> getFreeResults(PrecisionOpInterface op) {
  SmallVector<Value> results;
  for (OpResult result : op->getResults())
    if (isWide(result) && op.isResultNarrowable(result.getResultNumber()))
      results.push_back(result);
  return results;
}

bool PrecisionAssignment::arrivesNarrow(Value value) const {
  return narrowable.contains(value) || getElementTypeOrSelf(value) == narrow;
}

bool PrecisionAssignment::isExactConstant(Value value) const {
  APFloat constant(0.0F);
  if (!matchPattern(value, m_ConstantFloat(&constant)))
    return false;
  bool losesInfo = false;
  constant.convert(FloatType(narrow).getFloatSemantics(),
                   APFloat::rmNearestTiesToEven, &losesInfo);
  return !losesInfo;
}

bool PrecisionAssignment::canRunNarrow(PrecisionOpInterface op) const {
  SmallVector<Value> operands = getFreeOperands(op);
  auto isNarrow = [&](Value operand) { return arrivesNarrow(operand); };
  switch (op.getPrecisionClass()) {
  case PrecisionClass::Contraction:
    return llvm::all_of(operands, [&](Value operand) {
      return isWide(operand) || isNarrow(operand);
    });
  case PrecisionClass::Tolerant:
    return llvm::any_of(operands, isNarrow);
  case PrecisionClass::Follow:
    // One wide operand keeps the op wide, and so a residual stream stays f32.
    return llvm::any_of(operands, isNarrow) &&
           llvm::all_of(operands, [&](Value operand) {
             return isNarrow(operand) || isExactConstant(operand);
           });
  case PrecisionClass::Cast:
    return false;
  }
  llvm_unreachable("unknown precision class");
}

Type PrecisionAssignment::getNeededElement(OpOperand &use) const {
  Type original = getElementTypeOrSelf(use.get());
  auto user = dyn_cast<PrecisionOpInterface>(use.getOwner());
  if (!user || !original.isF32() ||
      !user.isOperandNarrowable(use.getOperandNumber()))
    return original;
  switch (user.getPrecisionClass()) {
  case PrecisionClass::Contraction:
  case PrecisionClass::Follow:
    return narrowOps.contains(user) ? Type(narrow) : original;
  case PrecisionClass::Tolerant:
  case PrecisionClass::Cast:
    return {};
  }
  llvm_unreachable("unknown precision class");
}

PrecisionAssignment::PrecisionAssignment(FunctionOpInterface function,
                                         FloatType narrow)
    : narrow(narrow) {
  function.getFunctionBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<FunctionOpInterface>(op))
      return WalkResult::skip();
    if (auto classed = dyn_cast<PrecisionOpInterface>(op))
      ops.push_back(classed);
    return WalkResult::advance();
  });

  for (PrecisionOpInterface op : ops) {
    if (!canRunNarrow(op))
      continue;
    narrowOps.insert(op);
    narrowable.insert_range(getFreeResults(op));
  }

  for (PrecisionOpInterface op : ops) {
    PrecisionClass precision = op.getPrecisionClass();
    for (Value result : getFreeResults(op)) {
      auto isNeededIn = [&](Type element) {
        return llvm::any_of(result.getUses(), [&](OpOperand &use) {
          return getNeededElement(use) == element;
        });
      };
      // An op that declares its result rounds it only if that saves a cast or
      // costs no user any accuracy.
      bool isNarrow = narrowable.contains(result);
      if (precision == PrecisionClass::Tolerant)
        isNarrow |= isNeededIn(narrow);
      if (precision != PrecisionClass::Follow)
        isNarrow &= !isNeededIn(getElementTypeOrSelf(result));
      if (isNarrow)
        narrowed.insert(result);
    }
  }
}
