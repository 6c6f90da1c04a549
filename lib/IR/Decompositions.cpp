// Composite ops in terms of primitive ones. They compute in f32 or wider.

#include "tuner/IR/TensorBuilder.h"

#include <numbers>

using namespace tuner;

/// Repeats `value`, in the element type of `model`, along that one's other
/// axes.
static Value spread(TensorBuilder &b, Value value, Value model,
                    ArrayRef<int64_t> dims) {
  return b.broadcast(b.cast(value, elementOf(model)), shapeOf(model), dims);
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

SmallVector<Value> DropoutOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getInput());
  ArrayRef<int64_t> shape = shapeOf(x);
  Value key = b.reshape(b.slice(getKey(), 0, 0, 1), {});
  Value microBatch = b.reshape(b.slice(getKey(), 0, 1, 1), {});
  Value first = b.mul(microBatch, b.integers({}, countElements(x)));
  Value within = b.apply<IotaOp>(typeOf(key).clone(shape));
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

/// Whether each logit is that of its row's label.
static Value buildOneHot(TensorBuilder &b, Value logits, Value labels) {
  int64_t axis = rankOf(labels);
  Value classes = b.positions(shapeOf(logits), axis);
  // Twice as many of these fit into a vector register.
  if (llvm::isInt<32>(shapeOf(logits).back()))
    classes = b.cast(classes, b.getBuilder().getI32Type());
  return b.compare(Predicate::Equal, classes,
                   spread(b, labels, classes, axisRange(0, axis)));
}

static Value isCounted(TensorBuilder &b, Value labels, int64_t ignoreIndex) {
  return b.compare(Predicate::NotEqual, labels,
                   b.integers(shapeOf(labels), ignoreIndex));
}

SmallVector<Value> CrossEntropyOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getLogits());
  int64_t axis = rankOf(getLabels());
  Value labels =
      b.apply<CheckLabelsOp>(getLabels(), shapeOf(x).back(), getIgnoreIndex());
  Value peak = b.maximum(x, axis);
  Value shifted = b.sub(x, spread(b, peak, x, axisRange(0, axis)));
  Value total = b.sum(b.apply<ExpOp>(shifted), axis);
  Value chosen = b.sum(b.keepWhere(buildOneHot(b, x, labels), shifted), axis);
  Value logTotal = b.apply<LogOp>(total);
  Value losses = b.sub(logTotal, chosen);
  return {b.keepWhere(isCounted(b, labels, getIgnoreIndex()), losses),
          b.add(peak, logTotal)};
}

SmallVector<Value> CrossEntropyGradOp::decompose(TensorBuilder &b) {
  Value x = b.widen(getLogits());
  Axes rows = axisRange(0, rankOf(getLabels()));
  Value weight =
      b.keepWhere(isCounted(b, getLabels(), getIgnoreIndex()), getGradient());
  Value probability =
      b.apply<ExpOp>(b.sub(x, spread(b, getLogsumexp(), x, rows)));
  Value target = b.cast(buildOneHot(b, x, getLabels()), elementOf(x));
  Value error = b.sub(probability, target);
  return {b.mul(error, spread(b, weight, x, rows))};
}

//===----------------------------------------------------------------------===//
// Optimizer
//===----------------------------------------------------------------------===//

/// `1 - beta^step`, in f64 because it cancels.
static Value buildBiasCorrection(TensorBuilder &b, double beta, Value step) {
  Value exponent = b.cast(step, b.getBuilder().getF64Type());
  return b.sub(1, b.apply<PowOp>(b.splatLike(exponent, beta), exponent));
}

SmallVector<Value> ApplyUpdateOp::decompose(TensorBuilder &b) {
  OptimizerSettings settings = getOptimizer().getSettings();
  double rate = settings.learningRate;
  Value weight = getWeight();
  Value gradient = getGradient();
  if (settings.kind == OptimizerKind::AdamW)
    weight = b.mul(weight, 1 - rate * settings.weightDecay);
  else if (settings.weightDecay != 0)
    gradient = b.add(gradient, b.mul(weight, settings.weightDecay));

  if (settings.kind == OptimizerKind::SGD)
    return {b.sub(weight, b.mul(gradient, rate))};
  if (settings.kind == OptimizerKind::Momentum) {
    Value velocity = b.add(b.mul(getState()[0], settings.momentum), gradient);
    return {b.sub(weight, b.mul(velocity, rate)), velocity};
  }

  auto blend = [&](Value average, Value sample, double beta) {
    Value old = b.mul(average, beta);
    return b.add(old, b.mul(sample, 1 - beta));
  };
  Value stepSize =
      b.div(rate, buildBiasCorrection(b, settings.beta1, getStep()));
  Value correction = b.div(
      1, b.apply<SqrtOp>(buildBiasCorrection(b, settings.beta2, getStep())));
  Value first = blend(getState()[0], gradient, settings.beta1);
  Value second =
      blend(getState()[1], b.mul(gradient, gradient), settings.beta2);
  Value root = b.apply<SqrtOp>(second);
  Value deviation =
      b.add(b.mul(root, spread(b, correction, weight, {})), settings.epsilon);
  Value direction = b.div(first, deviation);
  Value change = b.mul(direction, spread(b, stepSize, weight, {}));
  return {b.sub(weight, change), first, second};
}
