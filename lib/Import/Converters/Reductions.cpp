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

static Value reduceMin(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  // For integers, `-1 - x` reverses the order without overflow.
  auto reverse = [&](Value value) {
    return holdsFloats(value) ? b.apply<NegOp>(value) : b.sub(-1, value);
  };
  return reverse(b.maximum(reverse(x), axes));
}

static Value reduceL2(TensorBuilder &b, Value x, ArrayRef<int64_t> axes) {
  require(holdsFloats(x), "its input must hold floats");
  return b.apply<SqrtOp>(b.sum(b.mul(x, x), axes));
}

/// The axes are an attribute in earlier opsets, and an input in later ones.
template <Value (*kReduce)(TensorBuilder &, Value, ArrayRef<int64_t>)>
static Value convertReduction(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  Axes axes;
  if (node.hasInput(1))
    axes = resolveAxes(node.getKnownIntegers(1), rankOf(x));
  else if (auto given = node.findAttribute<ArrayRef<int64_t>>("axes"))
    axes = resolveAxes(*given, rankOf(x));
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

template <Value (*kReduce)(TensorBuilder &, Value, ArrayRef<int64_t>)>
static Value convertArgument(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Numbers);
  int64_t axis = node.getAxis(x, 0);
  ArrayRef<int64_t> shape = shapeOf(x);
  require(shape[axis] > 0, "axis {0} is empty", axis);
  bool takesLast = node.getFlag("select_last_index");
  Value isBest =
      b.compare(Predicate::Equal, x, spread(b, kReduce(b, x, axis), x, axis));
  Value fallback = b.integers(shape, takesLast ? 0 : shape[axis] - 1);
  Value candidates = b.select(isBest, b.positions(shape, axis), fallback);
  Value result = (takesLast ? reduceMax : reduceMin)(b, candidates, axis);
  return node.getFlag("keepdims", true)
             ? b.reshape(result, keepAxes(shape, axis))
             : result;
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

static Value convertSoftmax(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Floats);
  return b.apply<SoftmaxOp>(x.getType(), x, node.getAxis(x, -1));
}

Value importer::buildLogSoftmax(TensorBuilder &b, Value input, int64_t axis) {
  Value x = b.widen(input);
  Value shifted = b.sub(x, spread(b, b.maximum(x, axis), x, axis));
  Value total = b.apply<LogOp>(b.sum(b.apply<ExpOp>(shifted), axis));
  return b.cast(b.sub(shifted, spread(b, total, x, axis)), elementOf(input));
}

static Value convertLogSoftmax(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Floats);
  return buildLogSoftmax(b, x, node.getAxis(x, -1));
}

ArrayRef<Converter> importer::getReductionConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"ArgMax", 1, convertArgument<reduceMax>},
      {"ArgMin", 1, convertArgument<reduceMin>},
      {"CumSum", 2, convertCumSum},
      {"LogSoftmax", 1, convertLogSoftmax},
      {"ReduceL2", 2, convertReduction<reduceL2>},
      {"ReduceMax", 2, convertReduction<reduceMax>},
      {"ReduceMean", 2, convertReduction<reduceMean>},
      {"ReduceMin", 2, convertReduction<reduceMin>},
      {"ReduceSum", 2, convertReduction<reduceSum>},
      {"Softmax", 1, convertSoftmax},
  });
  return kConverters;
}
