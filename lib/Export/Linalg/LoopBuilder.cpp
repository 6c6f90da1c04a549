#include "Export/Linalg/LoopBuilder.h"

#include "Codegen/ScalarEmitter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <cmath>

using namespace tuner;

void LoopBuilder::loadDialects(MLIRContext *context) {
  context->loadDialect<linalg::LinalgDialect, cf::ControlFlowDialect>();
}

Indices LoopBuilder::loops(ArrayRef<int64_t> numbers) {
  return llvm::map_to_vector<6>(
      numbers, [&](int64_t number) { return getAffineDimExpr(number); });
}

static SmallVector<AffineMap> getMaps(ArrayRef<Element> elements) {
  return AffineMap::inferFromExprList(
      llvm::map_to_vector(elements,
                          [](const Element &element) -> ArrayRef<AffineExpr> {
                            return element.indices;
                          }),
      elements.front().tensor.getContext());
}

Value LoopBuilder::nest(ArrayRef<Element> inputs, const Element &output,
                        function_ref<Value(ValueRange)> body) {
  SmallVector<Element> all(inputs);
  all.push_back(output);
  // Linalg would not let a window slide over nothing.
  if (llvm::any_of(all, [](const Element &element) {
        return countElements(element.tensor) == 0;
      }))
    return output.tensor;
  SmallVector<AffineMap> maps = getMaps(all);
  SmallVector<utils::IteratorType> kinds;
  for (unsigned loop : llvm::seq(maps.back().getNumDims()))
    kinds.push_back(maps.back().isFunctionOfDim(loop)
                        ? utils::IteratorType::parallel
                        : utils::IteratorType::reduction);
  auto tensors = llvm::map_to_vector(
      inputs, [](const Element &input) { return input.tensor; });
  return linalg::GenericOp::create(
             *this, output.tensor.getType(), tensors, output.tensor, maps,
             kinds,
             [&](OpBuilder &inner, Location, ValueRange elements) {
               InsertionGuard guard(*this);
               restoreInsertionPoint(inner.saveInsertionPoint());
               linalg::YieldOp::create(*this, body(elements));
             })
      .getResult(0);
}

Value LoopBuilder::contract(const Element &lhs, const Element &rhs,
                            const Element &sum) {
  SmallVector<AffineMap> maps = getMaps({lhs, rhs, sum});
  if (countElements(lhs.tensor) > 0 && llvm::all_of(maps, [](AffineMap map) {
        return map.isProjectedPermutation();
      }))
    return linalg::ContractOp::create(*this, sum.tensor.getType(),
                                      {lhs.tensor, rhs.tensor}, sum.tensor,
                                      getAffineMapArrayAttr(maps))
        .getResult(0);
  return nest({lhs, rhs}, sum, [&](ValueRange elements) -> Value {
    Value left = convert(elements[0], elements[2].getType());
    Value right = convert(elements[1], elements[2].getType());
    return arith::AddFOp::create(*this, elements[2],
                                 arith::MulFOp::create(*this, left, right));
  });
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

Value LoopBuilder::counter(int64_t loop) {
  return linalg::IndexOp::create(*this, loop).getResult();
}

Value LoopBuilder::extract(Value tensor, ValueRange indices) {
  return tensor::ExtractOp::create(*this, tensor, indices);
}

Value LoopBuilder::number(Type type, double value) {
  ScalarEmitter scalars(*this);
  if (isa<FloatType>(type))
    return scalars.real(type, value);
  if (!std::isinf(value))
    return scalars.integer(type, static_cast<int64_t>(value));
  unsigned bits = type.getIntOrFloatBitWidth();
  return scalars.integer(type,
                         value < 0 ? llvm::minIntN(bits) : llvm::maxIntN(bits));
}

Value LoopBuilder::toIndex(Value integer) {
  return arith::IndexCastOp::create(*this, getIndexType(), integer);
}

Value LoopBuilder::fromIndex(Value index) {
  return arith::IndexCastOp::create(*this, getI64Type(), index);
}

Value LoopBuilder::convert(Value scalar, Type element) {
  Type source = scalar.getType();
  if (source == element)
    return scalar;
  if (Type wide = getRegisterType(source); wide != source)
    return convert(arith::ExtFOp::create(*this, wide, scalar), element);
  if (Type wide = getRegisterType(element); wide != element)
    return arith::TruncFOp::create(*this, element, convert(scalar, wide));
  if (!isa<FloatType>(source) || !element.isInteger() || element.isInteger(1))
    return ScalarEmitter(*this).convert(scalar, element);

  // Out of range, arith's conversion has no value.
  Value integer = arith::FPToSIOp::create(*this, element, scalar);
  auto replaceIf = [&](arith::CmpFPredicate predicate, double bound,
                       double value) {
    Value holds =
        arith::CmpFOp::create(*this, predicate, scalar, number(source, bound));
    integer =
        arith::SelectOp::create(*this, holds, number(element, value), integer);
  };
  double limit = std::exp2(element.getIntOrFloatBitWidth() - 1);
  replaceIf(arith::CmpFPredicate::OGE, limit, HUGE_VAL);
  replaceIf(arith::CmpFPredicate::OLE, -limit, -HUGE_VAL);
  replaceIf(arith::CmpFPredicate::UNO, 0, 0);
  return integer;
}

void LoopBuilder::require(Value condition, StringRef complaint) {
  cf::AssertOp::create(*this, condition, complaint);
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

Value LoopBuilder::empty(RankedTensorType type) {
  return tensor::EmptyOp::create(*this, type, ValueRange()).getResult();
}

Value LoopBuilder::fill(RankedTensorType type, double value) {
  Value scalar = number(type.getElementType(), value);
  return linalg::FillOp::create(*this, scalar, empty(type)).getResult(0);
}

Value LoopBuilder::cast(Value tensor, Type element) {
  if (elementOf(tensor) == element)
    return tensor;
  return map(
      whole(tensor), typeOf(tensor).clone(element),
      [&](ValueRange elements) { return convert(elements[0], element); });
}

Value LoopBuilder::reshape(Value tensor, ArrayRef<int64_t> shape) {
  RankedTensorType type = typeOf(tensor).clone(shape);
  if (type == tensor.getType())
    return tensor;
  if (type.getNumElements() == 0)
    return empty(type);
  auto groups = getReassociationIndicesForReshape(typeOf(tensor), type);
  if (!groups)
    return reshape(reshape(tensor, type.getNumElements()), shape);
  if (type.getRank() < rankOf(tensor))
    return tensor::CollapseShapeOp::create(*this, type, tensor, *groups)
        .getResult();
  return tensor::ExpandShapeOp::create(*this, type, tensor, *groups)
      .getResult();
}

Value LoopBuilder::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  Value result =
      empty(typeOf(tensor).clone(selectSizes(shapeOf(tensor), permutation)));
  return linalg::TransposeOp::create(*this, tensor, result, permutation)
      ->getResult(0);
}

Value LoopBuilder::concat(ValueRange tensors, int64_t axis) {
  return tensor::ConcatOp::create(*this, axis, tensors).getResult();
}

Value LoopBuilder::slice(Value tensor, ArrayRef<int64_t> starts,
                         ArrayRef<int64_t> sizes) {
  return createOrFold<tensor::ExtractSliceOp>(
      tensor, getAsIndexOpFoldResult(getContext(), starts),
      getAsIndexOpFoldResult(getContext(), sizes),
      SmallVector<OpFoldResult>(sizes.size(), getIndexAttr(1)));
}

Value LoopBuilder::embed(Value tensor, ArrayRef<int64_t> shape,
                         ArrayRef<int64_t> starts, ArrayRef<int64_t> strides,
                         double background) {
  if (shape == shapeOf(tensor))
    return tensor;
  Value result = fill(typeOf(tensor).clone(shape), background);
  if (countElements(tensor) == 0)
    return result;
  return tensor::InsertSliceOp::create(
             *this, tensor, result,
             getAsIndexOpFoldResult(getContext(), starts),
             getAsIndexOpFoldResult(getContext(), shapeOf(tensor)),
             getAsIndexOpFoldResult(getContext(), strides))
      .getResult();
}
