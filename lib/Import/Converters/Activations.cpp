// Activations, and dropout.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

/// Either bound may be null. As in PyTorch's ReLU6, the slope at a bound is 0.
static Value clamp(TensorBuilder &b, Value x, Value low, Value high) {
  if (low)
    x = b.select(b.compare(Predicate::LessEqual, x, low), low, x);
  if (high)
    x = b.select(b.compare(Predicate::LessEqual, high, x), high, x);
  return x;
}

static Value convertClip(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Numbers);
  auto readBound = [&](size_t index) {
    return node.hasInput(index)
               ? broadcastTo(b, node.getInputLike(index, x), shapeOf(x))
               : Value();
  };
  Value low = readBound(1);
  return clamp(b, x, low, readBound(2));
}

static Value buildHardSigmoid(TensorBuilder &b, Value x, double slope,
                              double offset) {
  Value line = b.add(b.mul(x, slope), offset);
  Value zero = b.splatLike(x, 0);
  return clamp(b, line, zero, b.splatLike(x, 1));
}

static Value convertHardSigmoid(Node &node, TensorBuilder &b) {
  return buildHardSigmoid(b, readFloats(node), node.getReal("alpha", 0.2),
                          node.getReal("beta", 0.5));
}

static Value convertHardSwish(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  return b.mul(x, buildHardSigmoid(b, x, 1.0 / 6, 0.5));
}

/// `x` where it is positive, and `other` elsewhere.
static Value replaceNegatives(TensorBuilder &b, Value x, Value other) {
  return b.select(isPositive(b, x), x, other);
}

static Value convertLeakyRelu(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  return replaceNegatives(b, x, b.mul(x, node.getReal("alpha", 0.01)));
}

static Value convertPRelu(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Numbers);
  Value slope = broadcastTo(b, node.getInputLike(1, x), shapeOf(x));
  return replaceNegatives(b, x, b.mul(x, slope));
}

/// `x` where it is positive, and else `alpha * (exp(x / width) - 1)`.
static Value buildElu(TensorBuilder &b, Value x, double alpha, double width) {
  // The branch that is not taken must stay finite, or its gradient is NaN.
  Value negative = b.select(isPositive(b, x), b.splatLike(x, 0), x);
  Value power = b.apply<ExpOp>(b.div(negative, width));
  return replaceNegatives(b, x, b.mul(b.add(power, -1), alpha));
}

static Value convertElu(Node &node, TensorBuilder &b) {
  return buildElu(b, readFloats(node), node.getReal("alpha", 1), 1);
}

static Value convertCelu(Node &node, TensorBuilder &b) {
  double alpha = node.getReal("alpha", 1);
  return buildElu(b, readFloats(node), alpha, alpha);
}

static Value convertSelu(Node &node, TensorBuilder &b) {
  double alpha = node.getReal("alpha", 1.6732632423543772);
  return b.mul(buildElu(b, readFloats(node), alpha, 1),
               node.getReal("gamma", 1.0507009873554805));
}

static Value convertThresholdedRelu(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  Value threshold = b.splatLike(x, node.getReal("alpha", 1));
  return b.keepWhere(b.compare(Predicate::Less, threshold, x), x);
}

static Value convertShrink(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  double bias = node.getReal("bias", 0);
  Value bound = b.splatLike(x, node.getReal("lambd", 0.5));
  Value above =
      b.keepWhere(b.compare(Predicate::Less, bound, x), b.add(x, -bias));
  Value isBelow = b.compare(Predicate::Less, x, b.apply<NegOp>(bound));
  return b.select(isBelow, b.add(x, bias), above);
}

static Value convertSoftsign(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  return b.div(x, b.add(b.apply<AbsOp>(x), 1));
}

static Value convertSwish(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  return b.mul(x, b.apply<SigmoidOp>(b.mul(x, node.getReal("alpha", 1))));
}

/// `max(x, 0) + log(1 + exp(-|x|))`, which does not overflow.
static Value convertSoftplus(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  Value power = b.apply<ExpOp>(b.apply<NegOp>(b.apply<AbsOp>(x)));
  // Adding 1 would round a small power away, so that takes the series.
  Value isSmall = b.compare(Predicate::Less, power, b.splatLike(power, 1e-3));
  Value excess = b.select(isSmall, b.mul(power, b.sub(1, b.mul(power, 0.5))),
                          b.apply<LogOp>(b.add(power, 1)));
  return b.add(b.apply<MaxOp>(x, b.splatLike(x, 0)), excess);
}

static Value convertMish(Node &node, TensorBuilder &b) {
  Value gate = b.apply<TanhOp>(convertSoftplus(node, b));
  return b.mul(readFloats(node), gate);
}

static Value convertGelu(Node &node, TensorBuilder &b) {
  return b.create<GeluOp>(readFloats(node),
                          node.getChoice("approximate", {"none", "tanh"}) ==
                              "tanh");
}

static Value convertDropout(Node &node, TensorBuilder &b) {
  // The seed is the run's.
  node.ignoreAttribute("seed");
  // Before opset 12 it has no training mode.
  node.ignoreAttribute("ratio");
  Value x = readFloats(node);
  double ratio = 0;
  if (node.hasInput(2) && node.getKnownReal(2) != 0)
    ratio = node.hasInput(1) ? node.getKnownReal(1) : 0.5;
  require(ratio >= 0 && ratio < 1, "the ratio must be in [0, 1), not {0}",
          ratio);
  Value key;
  if (ratio > 0)
    key = b.create<RandomKeyOp>(node.getGraph().takeRandomStream());
  auto drop = [&](Value input) -> Value {
    return key ? b.create<DropoutOp>(input, key, ratio, /*split=*/nullptr)
               : input;
  };
  if (node.isOutputUsed(1))
    node.setOutput(1,
                   b.cast(drop(b.splatLike(x, 1)), b.getBuilder().getI1Type()));
  return drop(x);
}

ArrayRef<Converter> importer::getActivationConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Celu", 1, convertCelu},
      {"Clip", 3, convertClip},
      {"Dropout", 3, convertDropout},
      {"Elu", 1, convertElu},
      {"Gelu", 1, convertGelu},
      {"HardSigmoid", 1, convertHardSigmoid},
      {"HardSwish", 1, convertHardSwish},
      {"LeakyRelu", 1, convertLeakyRelu},
      {"Mish", 1, convertMish},
      {"PRelu", 2, convertPRelu},
      {"Selu", 1, convertSelu},
      {"Shrink", 1, convertShrink},
      {"Softplus", 1, convertSoftplus},
      {"Softsign", 1, convertSoftsign},
      {"Swish", 1, convertSwish},
      {"ThresholdedRelu", 1, convertThresholdedRelu},
  });
  return kConverters;
}
