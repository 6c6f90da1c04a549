// Reductions, scans and softmax.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

Shape importer::keepAxes(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes) {
  Shape kept(shape);
  for (int64_t axis : axes)
    kept[axis] = 1;
  return kept;
}

/// Repeats the result of a reduction over `axis` of `x` along that axis.
static Value spread(TensorBuilder &b, Value reduced, Value x, int64_t axis) {
  return b.broadcast(reduced, shapeOf(x), otherAxes(rankOf(x), axis));
}

static Value reduceSum(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  return b.sum(x, axes);
}

static Value reduceMean(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  // The sum, and the count, may not fit into 16 bits.
  return b.cast(b.mean(b.widen(x), axes), elementOf(x));
}

static Value reduceMax(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  return b.maximum(x, axes);
}

Value importer::reduceMin(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  // For integers, `-1 - x` reverses the order without overflow.
  auto reverse = [&](Value value) {
    return holdsFloats(value) ? b.apply<NegOp>(value) : b.sub(-1, value);
  };
  return reverse(b.maximum(reverse(x), axes));
}

static Value reduceL2(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  require(holdsFloats(x), "its input must hold floats");
  x = b.widen(x);
  Value sum = b.sum(b.mul(x, x), axes);
  // The slope at zero is zero, as in PyTorch, and not 0 / 0.
  Value hasLength = b.compare(Predicate::NotEqual, sum, b.splatLike(sum, 0));
  sum = b.select(hasLength, sum, b.splatLike(sum, 1));
  return b.keepWhere(hasLength, b.apply<SqrtOp>(sum));
}

/// Multiplies halves, so that the gradient needs no division.
Value importer::reduceProduct(TensorBuilder &b, Value x,
                              ArrayRef<int64_t> axes) {
  for (int64_t axis : llvm::reverse(axes)) {
    for (int64_t size = shapeOf(x)[axis]; size != 1; size = shapeOf(x)[axis]) {
      int64_t half = std::max<int64_t>((size + 1) / 2, 1);
      x = b.pad(x, axis, 0, (2 * half) - size, 1);
      Value first = b.slice(x, axis, 0, half);
      x = b.mul(first, b.slice(x, axis, half, half));
    }
    x = b.reshape(x, replaceAxis(shapeOf(x), axis, {}));
  }
  return x;
}

static Value reduceL1(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  return b.sum(b.apply<AbsOp>(x), axes);
}

static Value reduceSquares(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  return b.sum(b.mul(x, x), axes);
}

static Value reduceLogSum(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  require(holdsFloats(x), "its input must hold floats");
  return b.apply<LogOp>(b.sum(b.widen(x), axes));
}

static Value reduceLogSumExp(TensorBuilder &b, Value x,
                             ArrayRef<int64_t> axes) {
  require(holdsFloats(x), "its input must hold floats");
  x = b.widen(x);
  Value peak = b.maximum(x, axes);
  peak = b.keepWhere(b.compare(Predicate::Less, b.apply<AbsOp>(peak),
                               b.splatLike(peak, HUGE_VAL)),
                     peak);
  Value shifted =
      b.sub(x, b.broadcast(peak, shapeOf(x), otherAxes(rankOf(x), axes)));
  return b.add(reduceLogSum(b, b.apply<ExpOp>(shifted), axes), peak);
}

template <Value (*kReduce)(TensorBuilder &, Value, ArrayRef<int64_t>)>
static Value convertReduction(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  Axes axes = resolveAxes(
      node.findIntegers(1, "axes").value_or(SmallVector<int64_t>()), rankOf(x));
  if (!node.getFlag("noop_with_empty_axes") && axes.empty())
    axes = axisRange(0, rankOf(x));
  llvm::sort(axes);
  Value numbers =
      elementOf(x).isInteger(1) ? b.cast(x, b.getBuilder().getI32Type()) : x;
  Value result = b.cast(kReduce(b, numbers, axes), elementOf(x));
  return node.getFlag("keepdims", true)
             ? b.reshape(result, keepAxes(shapeOf(x), axes))
             : result;
}

/// Where along `axis` the first, or the last, element equals `best`.
static Value findPlace(TensorBuilder &b, Value x, Value best, int64_t axis,
                       bool takesLast) {
  ArrayRef<int64_t> shape = shapeOf(x);
  require(shape[axis] > 0, "axis {0} is empty", axis);
  Value isBest = b.compare(Predicate::Equal, x, spread(b, best, x, axis));
  Value fallback = b.integers(shape, takesLast ? 0 : shape[axis] - 1);
  Value candidates = b.select(isBest, b.positions(shape, axis), fallback);
  return (takesLast ? reduceMax : reduceMin)(b, candidates, axis);
}

template <Value (*kReduce)(TensorBuilder &, Value, ArrayRef<int64_t>)>
static Value convertArgument(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Numbers);
  int64_t axis = node.getAxis(x, 0);
  Value result = findPlace(b, x, kReduce(b, x, axis), axis,
                           node.getFlag("select_last_index"));
  return node.getFlag("keepdims", true)
             ? b.reshape(result, keepAxes(shapeOf(x), axis))
             : result;
}

static Value convertTopK(Node &node, TensorBuilder &b) {
  // The result is always sorted.
  node.ignoreAttribute("sorted");
  Value x = node.getInput(0, Elements::Floats);
  require(!elementOf(x).isF64(), "its input must not hold doubles");
  int64_t axis = node.getAxis(x, -1);
  int64_t last = rankOf(x) - 1;
  int64_t count = node.getKnownInteger(1);
  require(count > 0 && count <= shapeOf(x)[axis],
          "cannot take {0} of {1} elements", count, shapeOf(x)[axis]);
  Axes order = axisRange(0, rankOf(x));
  std::swap(order[axis], order[last]);
  Value keys = b.transpose(b.widen(x), order);
  if (!node.getFlag("largest", true))
    keys = b.apply<NegOp>(keys);
  auto type = RankedTensorType::get(replaceAxis(shapeOf(keys), last, count),
                                    b.getBuilder().getI64Type());
  Value places = b.transpose(b.apply<TopKOp>(type, keys), order);
  node.setOutput(1, places);
  return gatherElements(b, x, places, axis);
}

static Value convertCumSum(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Numbers);
  int64_t axis = resolveAxis(node.getKnownInteger(1), rankOf(x));
  bool reverse = node.getFlag("reverse");
  int64_t size = shapeOf(x)[axis];
  if (node.getFlag("exclusive") && size > 0)
    x = reverse ? b.pad(b.slice(x, axis, 1, size - 1), axis, 0, 1)
                : b.pad(b.slice(x, axis, 0, size - 1), axis, 1, 0);
  return b.apply<CumSumOp>(x, axis, reverse);
}

/// Before opset 13, these work on all axes from `axis` on together.
template <Value (*kBuild)(TensorBuilder &, Value, int64_t)>
static Value convertAlongAxis(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  if (node.getGraph().getOpset() >= 13)
    return kBuild(b, x, node.getAxis(x, -1));
  int64_t axis = node.getAxis(x, 1);
  Shape flat(shapeOf(x).take_front(axis));
  flat.push_back(llvm::product_of(shapeOf(x).drop_front(axis)));
  return b.reshape(kBuild(b, b.reshape(x, flat), axis), shapeOf(x));
}

static Value buildSoftmax(TensorBuilder &b, Value x, int64_t axis) {
  return b.apply<SoftmaxOp>(x.getType(), x, axis);
}

static Value buildHardmax(TensorBuilder &b, Value x, int64_t axis) {
  Value place = findPlace(b, x, b.maximum(x, axis), axis, /*takesLast=*/false);
  place = spread(b, place, x, axis);
  return b.cast(
      b.compare(Predicate::Equal, place, b.positions(shapeOf(x), axis)),
      elementOf(x));
}

Value importer::buildLogSoftmax(TensorBuilder &b, Value input, int64_t axis) {
  Value x = b.widen(input);
  Value shifted = b.sub(x, spread(b, b.maximum(x, axis), x, axis));
  Value total = b.apply<LogOp>(b.sum(b.apply<ExpOp>(shifted), axis));
  return b.cast(b.sub(shifted, spread(b, total, x, axis)), elementOf(input));
}

ArrayRef<Converter> importer::getReductionConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"ArgMax", 1, convertArgument<reduceMax>},
      {"ArgMin", 1, convertArgument<reduceMin>},
      {"CumSum", 2, convertCumSum},
      {"Hardmax", 1, convertAlongAxis<buildHardmax>},
      {"LogSoftmax", 1, convertAlongAxis<buildLogSoftmax>},
      {"ReduceL1", 2, convertReduction<reduceL1>},
      {"ReduceL2", 2, convertReduction<reduceL2>},
      {"ReduceLogSum", 2, convertReduction<reduceLogSum>},
      {"ReduceLogSumExp", 2, convertReduction<reduceLogSumExp>},
      {"ReduceMax", 2, convertReduction<reduceMax>},
      {"ReduceMean", 2, convertReduction<reduceMean>},
      {"ReduceMin", 2, convertReduction<reduceMin>},
      {"ReduceProd", 2, convertReduction<reduceProduct>},
      {"ReduceSum", 2, convertReduction<reduceSum>},
      {"ReduceSumSquare", 2, convertReduction<reduceSquares>},
      {"Softmax", 1, convertAlongAxis<buildSoftmax>},
      {"TopK", 2, convertTopK},
  });
  return kConverters;
}
