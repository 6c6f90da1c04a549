#include "tuner/IR/TensorBuilder.h"

#include "tuner/IR/Evaluate.h"

using namespace tuner;

Value TensorBuilder::constant(DenseElementsAttr value) {
  return create<ConstantOp>(llvm::cast<DenseIntOrFPElementsAttr>(value))
      .getResult();
}

Value TensorBuilder::splat(RankedTensorType type, double value) {
  HostTensor element(type.clone(ArrayRef<int64_t>()));
  element.setReal(0, value);
  return constant(element.toAttribute().resizeSplat(type));
}

Value TensorBuilder::splatLike(Value model, double value) {
  return splat(typeOf(model), value);
}

Value TensorBuilder::integers(ArrayRef<int64_t> shape, int64_t value) {
  return constant(DenseElementsAttr::get(
      RankedTensorType::get(shape, builder.getI64Type()), value));
}

Value TensorBuilder::positions(ArrayRef<int64_t> shape, int64_t axis) {
  auto line = RankedTensorType::get(shape[axis], builder.getI64Type());
  return broadcast(apply<IotaOp>(line), shape, axis);
}

Value TensorBuilder::add(Value lhs, Value rhs) {
  return apply<AddOp>(lhs, rhs);
}

Value TensorBuilder::sub(Value lhs, Value rhs) {
  return apply<SubOp>(lhs, rhs);
}

Value TensorBuilder::mul(Value lhs, Value rhs) {
  return apply<MulOp>(lhs, rhs);
}

Value TensorBuilder::div(Value lhs, Value rhs) {
  return apply<DivOp>(lhs, rhs);
}

Value TensorBuilder::compare(Predicate predicate, Value lhs, Value rhs) {
  return apply<CompareOp>(predicate, lhs, rhs);
}

Value TensorBuilder::select(Value condition, Value onTrue, Value onFalse) {
  return apply<SelectOp>(condition, onTrue, onFalse);
}

Value TensorBuilder::keepWhere(Value condition, Value value) {
  return select(condition, value, splatLike(value, 0));
}

Value TensorBuilder::cast(Value value, Type element) {
  if (elementOf(value) == element)
    return value;
  return apply<CastOp>(typeOf(value).clone(element), value);
}

Value TensorBuilder::widen(Value value) {
  if (isa<BFloat16Type, Float16Type>(elementOf(value)))
    return cast(value, builder.getF32Type());
  return value;
}

Value TensorBuilder::reshape(Value value, ArrayRef<int64_t> shape) {
  if (shapeOf(value) == shape)
    return value;
  return apply<ReshapeOp>(typeOf(value).clone(shape), value);
}

Value TensorBuilder::transpose(Value value, ArrayRef<int64_t> permutation) {
  Shape shape = selectSizes(shapeOf(value), permutation);
  return apply<TransposeOp>(typeOf(value).clone(shape), value, permutation);
}

Value TensorBuilder::broadcast(Value value, ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> dims) {
  if (shapeOf(value) == shape)
    return value;
  return apply<BroadcastOp>(typeOf(value).clone(shape), value, dims);
}

Value TensorBuilder::broadcast(Value value, ArrayRef<int64_t> shape) {
  int64_t rank = std::ssize(shape);
  return broadcast(value, shape, axisRange(rank - rankOf(value), rank));
}

Value TensorBuilder::slice(Value value, int64_t axis, int64_t start,
                           int64_t size) {
  Shape shape = replaceAxis(shapeOf(value), axis, size);
  return apply<SliceOp>(typeOf(value).clone(shape), value, axis, start);
}

Value TensorBuilder::concat(ValueRange values, int64_t axis) {
  int64_t size = 0;
  for (Value value : values)
    size += shapeOf(value)[axis];
  RankedTensorType first = typeOf(values.front());
  return apply<ConcatOp>(first.clone(replaceAxis(first.getShape(), axis, size)),
                         values, axis);
}

Value TensorBuilder::pad(Value value, int64_t axis, int64_t before,
                         int64_t after, double fill) {
  SmallVector<Value, 3> parts;
  auto addFill = [&](int64_t size) {
    if (size > 0)
      parts.push_back(splat(
          typeOf(value).clone(replaceAxis(shapeOf(value), axis, size)), fill));
  };
  addFill(before);
  parts.push_back(value);
  addFill(after);
  return concat(parts, axis);
}

Value TensorBuilder::gather(Value value, Value indices, int64_t axis) {
  Shape shape = replaceAxis(shapeOf(value), axis, shapeOf(indices));
  return apply<GatherOp>(typeOf(value).clone(shape), value, indices, axis);
}

static Shape dropAxes(Value value, ArrayRef<int64_t> axes) {
  return selectSizes(shapeOf(value), otherAxes(rankOf(value), axes));
}

Value TensorBuilder::sum(Value value, ArrayRef<int64_t> axes, Type element) {
  if (!element)
    element = elementOf(value);
  if (axes.empty())
    return cast(value, element);
  return apply<ReduceSumOp>(
      RankedTensorType::get(dropAxes(value, axes), element), value, axes);
}

Value TensorBuilder::mean(Value value, ArrayRef<int64_t> axes) {
  int64_t count = llvm::product_of(selectSizes(shapeOf(value), axes));
  return div(sum(value, axes), static_cast<double>(count));
}

Value TensorBuilder::total(Value value) {
  if (rankOf(value) > 1)
    value = sum(value, axisRange(1, rankOf(value)));
  return sum(value, axisRange(0, rankOf(value)));
}

Value TensorBuilder::maximum(Value value, ArrayRef<int64_t> axes) {
  if (axes.empty())
    return value;
  return apply<ReduceMaxOp>(typeOf(value).clone(dropAxes(value, axes)), value,
                            axes);
}

Value TensorBuilder::sumTo(Value value, ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> dims, Type element) {
  Axes copies = axisRange(0, rankOf(value));
  for (auto [size, axis] : llvm::zip_equal(shape, dims))
    if (size == shapeOf(value)[axis])
      llvm::erase(copies, axis);
  llvm::erase_if(copies,
                 [&](int64_t axis) { return shapeOf(value)[axis] == 1; });
  return reshape(sum(value, copies, element), shape);
}

Value TensorBuilder::matmul(Value lhs, Value rhs, bool transposeLhs,
                            bool transposeRhs, Type element) {
  Shape shape(shapeOf(lhs).drop_back(2));
  shape.push_back(shapeOf(lhs).take_back(2)[transposeLhs ? 1 : 0]);
  shape.push_back(shapeOf(rhs).take_back(2)[transposeRhs ? 0 : 1]);
  auto type = RankedTensorType::get(shape, element ? element : elementOf(lhs));
  return create<MatmulOp>(type, lhs, rhs, Value(), transposeLhs, transposeRhs)
      .getResult();
}

SmallVector<Value> TensorBuilder::sumOverRanks(ValueRange values,
                                               MeshAxes axes) {
  if (axes == MeshAxes::None)
    return values;
  return create<ExchangeOp>(values.getTypes(), ExchangeKind::Sum, values, axes,
                            /*as_f16=*/false, /*condition=*/nullptr)
      .getOutputs();
}

Value TensorBuilder::wholePositions(SplitAttr split) {
  Value rank = create<MeshIndexOp>(MeshAxes::Tensor);
  SmallVector<Value> runs;
  int64_t start = 0;
  // Segments of one size take the same few ops, however many they are.
  for (ArrayRef<int64_t> rest = split.getSegments(); !rest.empty();) {
    int64_t size = rest.front();
    int64_t count =
        std::ssize(rest.take_while([&](int64_t each) { return each == size; }));
    Shape shape = {count, split.getPartSize(size)};
    Value first = mul(rank, integers({}, shape[1]));
    Value within = add(positions(shape, 1), broadcast(first, shape));
    Value starts = mul(positions(shape, 0), integers(shape, size));
    Value whole = add(add(starts, integers(shape, start)), within);
    if (split.isPadded())
      whole = select(compare(Predicate::Less, within, integers(shape, size)),
                     whole, integers(shape, -1));
    runs.push_back(reshape(whole, llvm::product_of(shape)));
    start += count * size;
    rest = rest.drop_front(count);
  }
  return concat(runs, 0);
}

Value TensorBuilder::fillPadding(Value part, SplitAttr split, double fill) {
  if (!split.isPadded())
    return part;
  Value places = wholePositions(split);
  Value isPadding = compare(Predicate::Less, places, splatLike(places, 0));
  return select(broadcast(isPadding, shapeOf(part), split.getAxis()),
                splatLike(part, fill), part);
}
