// Composite ops in terms of primitive ones. They compute in f32 or wider.

#include "tuner/IR/TensorBuilder.h"

#include <numbers>

using namespace tuner;

void tuner::decomposeOps(Operation *root,
                         function_ref<bool(Operation *)> filter) {
  // What an op decomposes into may be composite again.
  struct Collector : OpBuilder::Listener {
    void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) final {
      if (auto composite = dyn_cast<DecomposableOpInterface>(op))
        found.push_back(composite);
    }
    SmallVector<DecomposableOpInterface> found;
  } collector;
  root->walk(
      [&](DecomposableOpInterface op) { collector.found.push_back(op); });
  OpBuilder builder(root->getContext(), &collector);
  while (!collector.found.empty()) {
    for (DecomposableOpInterface op : std::exchange(collector.found, {})) {
      if (filter && !filter(op))
        continue;
      builder.setInsertionPoint(op);
      TensorBuilder b(builder, op.getLoc());
      for (auto [result, value] :
           llvm::zip_equal(op->getResults(), op.decompose(b)))
        result.replaceAllUsesWith(b.cast(value, elementOf(result)));
      op->erase();
    }
  }
}

/// Repeats `value`, in the element type of `model`, along that one's other
/// axes.
static Value spread(TensorBuilder &b, Value value, Value model,
                    ArrayRef<int64_t> dims) {
  return b.broadcast(b.cast(value, elementOf(model)), shapeOf(model), dims);
}

SmallVector<Value> BarrierOp::decompose(TensorBuilder &) {
  return {getInput()};
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

// The approximate GELU is x * sigmoid(kGeluLinear x + kGeluCubic x^3), since
// (1 + tanh(u)) / 2 = sigmoid(2 u).
constexpr double kGeluLinear =
    2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = kGeluLinear * 0.044715;

static Value buildNormalDistribution(TensorBuilder &b, Value x,
                                     bool approximate) {
  if (approximate)
    return b.apply<SigmoidOp>(
        b.mul(x, b.add(b.mul(b.mul(x, x), kGeluCubic), kGeluLinear)));
  return b.mul(b.add(b.apply<ErfOp>(b.div(x, std::numbers::sqrt2)), 1), 0.5);
}

SmallVector<Value> GeluOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getInput());
  return {b.mul(x, buildNormalDistribution(b, x, getApproximate()))};
}

SmallVector<Value> GeluGradOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getInput());
  Value share = buildNormalDistribution(b, x, getApproximate());
  Value square = b.mul(x, x);
  Value density;
  if (getApproximate()) {
    Value inner = b.add(b.mul(square, 3 * kGeluCubic), kGeluLinear);
    density = b.mul(b.mul(share, b.sub(1, share)), inner);
  } else {
    density = b.mul(b.apply<ExpOp>(b.mul(square, -0.5)),
                    std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  }
  Value slope = b.add(share, b.mul(x, density));
  return {b.mul(b.widen(getGradient()), slope)};
}

SmallVector<Value> SiluOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getInput());
  return {b.mul(x, b.apply<SigmoidOp>(x))};
}

SmallVector<Value> SiluGradOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getInput());
  Value gate = b.apply<SigmoidOp>(x);
  Value slope = b.mul(gate, b.add(b.mul(x, b.sub(1, gate)), 1));
  return {b.mul(b.widen(getGradient()), slope)};
}

/// Each element's position in row-major order in the whole that `split` cuts.
static Value numberWithinWhole(TensorBuilder &b, ArrayRef<int64_t> shape,
                               SplitAttr split) {
  Value number = b.integers(shape, 0);
  for (int64_t axis : llvm::seq(std::ssize(shape))) {
    bool isCut = axis == split.getAxis();
    Value size = b.integers(shape, isCut ? split.getWholeSize() : shape[axis]);
    Value index = isCut ? b.broadcast(b.wholePositions(split), shape, axis)
                        : b.positions(shape, axis);
    number = b.add(b.mul(number, size), index);
  }
  return number;
}

SmallVector<Value> DropoutOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getInput());
  ArrayRef<int64_t> shape = shapeOf(x);
  SplitAttr split = getSplitAttr();
  Shape whole = split
                    ? replaceAxis(shape, split.getAxis(), split.getWholeSize())
                    : Shape(shape);
  Value key = b.reshape(b.slice(getKey(), 0, 0, 1), {});
  Value microBatch = b.reshape(b.slice(getKey(), 0, 1, 1), {});
  Value first = b.mul(microBatch, b.integers({}, llvm::product_of(whole)));
  Value within = split ? numberWithinWhole(b, shape, split)
                       : b.apply<IotaOp>(typeOf(key).clone(shape));
  Value counter = b.add(within, b.broadcast(first, shape));
  Value draw = b.apply<UniformOp>(typeOf(x).clone(b.getBuilder().getF32Type()),
                                  b.broadcast(key, shape), counter);
  Value kept =
      b.compare(Predicate::LessEqual, b.splatLike(draw, getRatio()), draw);
  return {b.keepWhere(kept, b.mul(x, 1 / (1 - getRatio())))};
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

namespace {

/// The steps that the norms and their gradients are made of.
class Normalizer {
public:
  template <typename Op>
  Normalizer(TensorBuilder &b, Op op)
      : b(b), layout(op.getLayout()), epsilon(op.getEpsilon()),
        input(b.widen(op.getInput())) {}

  Value getInput() const { return input; }
  Value average(Value value) { return b.mean(value, layout.normalizedAxes); }
  Value perStatistic(Value value) {
    return spread(b, value, input, layout.statisticAxes);
  }
  Value perFeature(Value value) {
    return spread(b, value, input, layout.featureAxis);
  }

  /// Without a `mean`, returns the input.
  Value center(Value mean) {
    return mean ? b.sub(input, perStatistic(mean)) : input;
  }
  Value divideByDeviation(Value value, Value variance) {
    Value deviation = b.apply<SqrtOp>(b.add(variance, epsilon));
    return b.mul(value, perStatistic(b.div(1, deviation)));
  }
  Value finish(Value centered, Value variance, Value scale, Value bias) {
    Value standard = divideByDeviation(centered, variance);
    Value scaled = b.mul(standard, perFeature(scale));
    return bias ? b.add(scaled, perFeature(bias)) : scaled;
  }

  /// Returns the result, the mean and the variance. The variance takes a pass
  /// of its own, which keeps it accurate when the mean is large.
  SmallVector<Value> standardize(Value scale, Value bias) {
    Value mean = average(input);
    Value centered = center(mean);
    Value variance = average(b.mul(centered, centered));
    return {finish(centered, variance, scale, bias), mean, variance};
  }

private:
  TensorBuilder &b;
  NormLayout layout;
  double epsilon;
  Value input;
};

} // namespace

SmallVector<Value> LayerNormOp::decompose(TensorBuilder &b) {
  return Normalizer(b, *this).standardize(getScale(), getBias());
}

SmallVector<Value> BatchNormOp::decompose(TensorBuilder &b) {
  return Normalizer(b, *this).standardize(getScale(), getBias());
}

SmallVector<Value> RmsNormOp::decompose(TensorBuilder &b) {
  Normalizer norm(b, *this);
  Value x = norm.getInput();
  Value meanSquare = norm.average(b.mul(x, x));
  return {norm.finish(x, meanSquare, getScale(), Value()), meanSquare};
}

SmallVector<Value> FrozenNormOp::decompose(TensorBuilder &b) {
  Normalizer norm(b, *this);
  return {norm.finish(norm.center(getMean()), getVariance(), getScale(),
                      getBias())};
}

SmallVector<Value> NormInputGradOp::decompose(TensorBuilder &b) {
  Normalizer norm(b, *this);
  Value standard =
      norm.divideByDeviation(norm.center(getMean()), getVariance());
  Value gradient = b.cast(getGradient(), elementOf(standard));
  Value scaled = b.mul(gradient, norm.perFeature(getScale()));
  Value along = norm.average(b.mul(scaled, standard));
  if (getMean())
    scaled = b.sub(scaled, norm.perStatistic(norm.average(scaled)));
  Value across = b.sub(scaled, b.mul(standard, norm.perStatistic(along)));
  return {norm.divideByDeviation(across, getVariance())};
}

SmallVector<Value> NormScaleGradOp::decompose(TensorBuilder &b) {
  Normalizer norm(b, *this);
  Value standard =
      norm.divideByDeviation(norm.center(getMean()), getVariance());
  Value product = b.mul(b.cast(getGradient(), elementOf(standard)), standard);
  return {b.sum(product, otherAxes(rankOf(product), getLayout().featureAxis))};
}

//===----------------------------------------------------------------------===//
// Softmax and cross entropy
//===----------------------------------------------------------------------===//

SmallVector<Value> SoftmaxOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getInput());
  Axes rows = otherAxes(rankOf(x), getAxis());
  Value shifted = b.sub(x, spread(b, b.maximum(x, getAxis()), x, rows));
  Value weights = b.apply<ExpOp>(shifted);
  Value inverse = b.div(1, b.sum(weights, getAxis()));
  return {b.mul(weights, spread(b, inverse, x, rows))};
}

SmallVector<Value> SoftmaxGradOp::decompose(TensorBuilder &b) {
  Value y = b.widen(getOutput());
  Value gradient = b.cast(getGradient(), elementOf(y));
  Value expected = b.sum(b.mul(gradient, y), getAxis());
  Axes rows = otherAxes(rankOf(y), getAxis());
  return {b.mul(y, b.sub(gradient, spread(b, expected, y, rows)))};
}

/// The logits, with minus infinity for the classes that only pad a part.
template <typename Op>
static Value getRealLogits(TensorBuilder &b, Op op) {
  Value x = b.widen(op.getLogits());
  SplitAttr split = op.getSplitAttr();
  return split
             ? b.fillPadding(x, split, -std::numeric_limits<double>::infinity())
             : x;
}

/// Whether each logit is that of its row's label.
static Value buildOneHot(TensorBuilder &b, Value logits, Value labels,
                         SplitAttr split) {
  int64_t axis = rankOf(labels);
  ArrayRef<int64_t> shape = shapeOf(logits);
  Value classes = split ? b.broadcast(b.wholePositions(split), shape, axis)
                        : b.positions(shape, axis);
  // Twice as many of these fit into a vector register.
  if (llvm::isInt<32>(split ? split.getWholeSize() : shape.back()))
    classes = b.cast(classes, b.getBuilder().getI32Type());
  return b.compare(Predicate::Equal, classes,
                   spread(b, labels, classes, axisRange(0, axis)));
}

static Value isCounted(TensorBuilder &b, Value labels, int64_t ignoreIndex) {
  return b.compare(Predicate::NotEqual, labels,
                   b.integers(shapeOf(labels), ignoreIndex));
}

SmallVector<Value> CrossEntropyOp::decompose(TensorBuilder &b) {
  Value x = getRealLogits(b, *this);
  SplitAttr split = getSplitAttr();
  int64_t axis = rankOf(getLabels());
  Value labels = b.apply<CheckLabelsOp>(
      getLabels(), split ? split.getWholeSize() : shapeOf(x).back(),
      getIgnoreIndex());
  Value peak = b.maximum(x, axis);
  if (split)
    peak = b.create<ExchangeOp>(peak.getType(), ExchangeKind::Max, peak,
                                MeshAxes::Tensor, /*as_f16=*/false,
                                /*condition=*/nullptr)
               .getResult(0);
  Value shifted = b.sub(x, spread(b, peak, x, axisRange(0, axis)));
  Value total = b.sum(b.apply<ExpOp>(shifted), axis);
  Value chosen =
      b.sum(b.keepWhere(buildOneHot(b, x, labels, split), shifted), axis);
  SmallVector<Value> sums = b.sumOverRanks(
      {total, chosen}, split ? MeshAxes::Tensor : MeshAxes::None);
  Value logTotal = b.apply<LogOp>(sums[0]);
  Value losses = b.sub(logTotal, sums[1]);
  return {b.keepWhere(isCounted(b, labels, getIgnoreIndex()), losses),
          b.add(peak, logTotal)};
}

SmallVector<Value> CrossEntropyGradOp::decompose(TensorBuilder &b) {
  Value x = getRealLogits(b, *this);
  Axes rows = axisRange(0, rankOf(getLabels()));
  Value weight =
      b.keepWhere(isCounted(b, getLabels(), getIgnoreIndex()), getGradient());
  Value probability =
      b.apply<ExpOp>(b.sub(x, spread(b, getLogsumexp(), x, rows)));
  Value target =
      b.cast(buildOneHot(b, x, getLabels(), getSplitAttr()), elementOf(x));
  Value error = b.sub(probability, target);
  return {b.mul(error, spread(b, weight, x, rows))};
}
