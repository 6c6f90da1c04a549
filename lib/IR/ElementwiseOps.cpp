#include "mlir/IR/Builders.h"
#include "tuner/IR/Ops.h"

using namespace tuner;

#define GET_OP_CLASSES
#include "tuner/IR/ElementwiseOps.cpp.inc"

void TunerDialect::registerElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "tuner/IR/ElementwiseOps.cpp.inc"
      >();
}

/// Whether `constant` is there and is `value`, 0 or 1, everywhere.
static bool isAll(Attribute constant, int value) {
  auto splat = dyn_cast_or_null<SplatElementsAttr>(constant);
  if (!splat)
    return false;
  if (isa<FloatType>(splat.getElementType()))
    return splat.getSplatValue<APFloat>().convertToDouble() == value;
  return splat.getSplatValue<APInt>() == value;
}

/// Folds to the left operand if the right one is the op's identity element, or
/// for a commutative op the other way round.
template <typename Op>
static OpFoldResult foldIdentity(Op op, typename Op::FoldAdaptor constants,
                                 int identity) {
  if (isAll(constants.getRhs(), identity))
    return op.getLhs();
  if (Op::template hasTrait<OpTrait::IsCommutative>() &&
      isAll(constants.getLhs(), identity))
    return op.getRhs();
  return {};
}

template <typename Op>
static OpFoldResult foldLogical(Op op, typename Op::FoldAdaptor constants,
                                int identity) {
  for (Attribute constant : constants.getOperands())
    if (isAll(constant, 1 - identity))
      return constant;
  return foldIdentity(op, constants, identity);
}

OpFoldResult AddOp::fold(FoldAdaptor adaptor) {
  return foldIdentity(*this, adaptor, 0);
}

OpFoldResult SubOp::fold(FoldAdaptor adaptor) {
  return foldIdentity(*this, adaptor, 0);
}

OpFoldResult MulOp::fold(FoldAdaptor adaptor) {
  return foldIdentity(*this, adaptor, 1);
}

OpFoldResult DivOp::fold(FoldAdaptor adaptor) {
  return foldIdentity(*this, adaptor, 1);
}

OpFoldResult PowOp::fold(FoldAdaptor adaptor) {
  return foldIdentity(*this, adaptor, 1);
}

OpFoldResult AndOp::fold(FoldAdaptor adaptor) {
  return foldLogical(*this, adaptor, 1);
}

OpFoldResult OrOp::fold(FoldAdaptor adaptor) {
  return foldLogical(*this, adaptor, 0);
}

OpFoldResult SelectOp::fold(FoldAdaptor adaptor) {
  if (isAll(adaptor.getCondition(), 1) || getOnTrue() == getOnFalse())
    return getOnTrue();
  if (isAll(adaptor.getCondition(), 0))
    return getOnFalse();
  return {};
}

static bool hasFewerFloatBits(Value lhs, Value rhs) {
  return holdsFloats(lhs) && holdsFloats(rhs) &&
         elementOf(lhs).getIntOrFloatBitWidth() <
             elementOf(rhs).getIntOrFloatBitWidth();
}

bool CastOp::isWidening() { return hasFewerFloatBits(getInput(), getResult()); }

bool CastOp::isNarrowing() {
  return hasFewerFloatBits(getResult(), getInput());
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType())
    return getInput();
  // Widening is exact, so skipping it changes nothing.
  auto producer = getInput().getDefiningOp<CastOp>();
  if (!producer || !producer.isWidening())
    return {};
  if (producer.getInput().getType() == getType())
    return producer.getInput();
  getInputMutable().assign(producer.getInput());
  return getResult();
}
