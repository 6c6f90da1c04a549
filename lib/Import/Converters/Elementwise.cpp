// Operators that compute each element on its own.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

/// All inputs, which have one element type, broadcast to one shape.
static SmallVector<Value, 2> readOperands(Node &node, TensorBuilder &b,
                                          Elements elements, size_t least) {
  SmallVector<Value, 2> operands = {node.getInput(0, elements)};
  Shape shape(shapeOf(operands[0]));
  for (size_t index = 1; index < std::max(least, node.countInputs()); ++index) {
    operands.push_back(node.getInputLike(index, operands[0]));
    shape = broadcastShapes(shape, shapeOf(operands.back()));
  }
  for (Value &operand : operands)
    operand = b.broadcast(operand, shape);
  return operands;
}

static Value readFloats(Node &node) {
  return node.getInput(0, Elements::Floats);
}

static Value isPositive(TensorBuilder &b, Value x) {
  return b.compare(Predicate::Less, b.splatLike(x, 0), x);
}

//===----------------------------------------------------------------------===//
// Arithmetic and logic
//===----------------------------------------------------------------------===//

template <typename Op, Elements kElements = Elements::Floats>
static Value convertUnary(Node &node, TensorBuilder &b) {
  return b.apply<Op>(node.getInput(0, kElements));
}

template <typename Op, Elements kElements = Elements::Numbers>
static Value convertBinary(Node &node, TensorBuilder &b) {
  SmallVector<Value, 2> operands = readOperands(node, b, kElements, 2);
  return b.apply<Op>(operands[0], operands[1]);
}

template <typename Op>
static Value convertVariadic(Node &node, TensorBuilder &b) {
  SmallVector<Value, 2> operands = readOperands(node, b, Elements::Numbers, 1);
  Value result = operands.front();
  for (Value operand : llvm::drop_begin(operands))
    result = b.apply<Op>(result, operand);
  return result;
}

template <Predicate kPredicate, bool kSwapped = false>
static Value convertComparison(Node &node, TensorBuilder &b) {
  SmallVector<Value, 2> operands = readOperands(node, b, Elements::Any, 2);
  return b.compare(kPredicate, operands[kSwapped], operands[!kSwapped]);
}

static Value convertMean(Node &node, TensorBuilder &b) {
  return b.div(convertVariadic<AddOp>(node, b),
               static_cast<double>(node.countInputs()));
}

static Value convertReciprocal(Node &node, TensorBuilder &b) {
  return b.div(1, readFloats(node));
}

static Value convertCeil(Node &node, TensorBuilder &b) {
  return b.apply<NegOp>(b.apply<FloorOp>(b.apply<NegOp>(readFloats(node))));
}

static Value convertSign(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Numbers);
  Value isNegative = b.compare(Predicate::Less, x, b.splatLike(x, 0));
  Value positive = b.cast(isPositive(b, x), elementOf(x));
  return b.sub(positive, b.cast(isNegative, elementOf(x)));
}

/// The remainder of integers, with the sign of the dividend.
static Value buildRemainder(TensorBuilder &b, Value x, Value divisor) {
  return b.sub(x, b.mul(b.div(x, divisor), divisor));
}

/// The remainder of integers, with the sign of the divisor.
static Value buildModulo(TensorBuilder &b, Value x, Value divisor) {
  return buildRemainder(b, b.add(buildRemainder(b, x, divisor), divisor),
                        divisor);
}

static Value convertMod(Node &node, TensorBuilder &b) {
  SmallVector<Value, 2> operands = readOperands(node, b, Elements::Integers, 2);
  return node.getFlag("fmod") ? buildRemainder(b, operands[0], operands[1])
                              : buildModulo(b, operands[0], operands[1]);
}

static Value convertPow(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Numbers);
  Value exponent = node.getInput(1, Elements::Numbers);
  std::optional<double> known = getSplatValue(exponent);
  Shape shape = broadcastShapes(shapeOf(x), shapeOf(exponent));
  x = b.broadcast(x, shape);
  if (known == 2)
    return b.mul(x, x);
  if (known == 3)
    return b.mul(b.mul(x, x), x);
  if (holdsFloats(x) && known == 0.5)
    return b.apply<SqrtOp>(x);
  if (holdsFloats(x) && known == -0.5)
    return b.div(1, b.apply<SqrtOp>(x));
  Type real = holdsFloats(x) ? elementOf(x) : b.getBuilder().getF64Type();
  Value power = b.apply<PowOp>(b.cast(x, real),
                               b.broadcast(b.cast(exponent, real), shape));
  return b.cast(power, elementOf(x));
}

static Value convertIsNaN(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  return b.compare(Predicate::NotEqual, x, x);
}

static Value convertIsInf(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  auto detect = [&](StringRef flag, double infinity) {
    Value found = b.compare(Predicate::Equal, x, b.splatLike(x, infinity));
    return node.getFlag(flag, true) ? found : b.splatLike(found, 0);
  };
  Value negative = detect("detect_negative", -HUGE_VAL);
  return b.apply<OrOp>(negative, detect("detect_positive", HUGE_VAL));
}

static Value convertWhere(Node &node, TensorBuilder &b) {
  Value condition = node.getInput(0, Elements::Booleans);
  Value onTrue = node.getInput(1);
  Value onFalse = node.getInputLike(2, onTrue);
  Shape shape = broadcastShapes(
      shapeOf(condition), broadcastShapes(shapeOf(onTrue), shapeOf(onFalse)));
  condition = b.broadcast(condition, shape);
  onTrue = b.broadcast(onTrue, shape);
  return b.select(condition, onTrue, b.broadcast(onFalse, shape));
}

//===----------------------------------------------------------------------===//
// Casts
//===----------------------------------------------------------------------===//

/// Wraps i32 values around to the range of a narrower type.
static Value wrapAround(TensorBuilder &b, Value x, DataType type) {
  double period = type == DataType::Int16 ? 65536 : 256;
  double least = type == DataType::UInt8 ? 0 : -period / 2;
  return b.add(buildModulo(b, b.add(x, -least), b.splatLike(x, period)), least);
}

static Value convertCast(Node &node, TensorBuilder &b) {
  // It concerns 8-bit floats only.
  node.ignoreAttribute("saturate");
  auto code = node.getAttribute<int64_t>("to");
  require(std::in_range<int32_t>(code), "there is no element type {0}", code);
  auto type = static_cast<DataType>(code);
  Value x = node.getInput(0);
  Value result = b.cast(x, convertElement(type, x.getContext()));
  bool isNarrow = llvm::is_contained(
      {DataType::UInt8, DataType::Int8, DataType::Int16}, type);
  return isNarrow && !elementOf(x).isInteger(1) ? wrapAround(b, result, type)
                                                : result;
}

static Value convertCastLike(Node &node, TensorBuilder &b) {
  node.ignoreAttribute("saturate");
  Value x = node.getInput(0);
  return b.cast(x, elementOf(node.getInput(1)));
}

static Value convertIdentity(Node &node, TensorBuilder &) {
  return node.getInput(0);
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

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

static Value convertElu(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  // The branch that is not taken must stay finite, or its gradient is NaN.
  Value power =
      b.apply<ExpOp>(b.select(isPositive(b, x), b.splatLike(x, 0), x));
  return replaceNegatives(b, x,
                          b.mul(b.add(power, -1), node.getReal("alpha", 1)));
}

/// `max(x, 0) + log(1 + exp(-|x|))`, which does not overflow.
static Value convertSoftplus(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  Value power = b.apply<ExpOp>(b.apply<NegOp>(b.apply<AbsOp>(x)));
  Value excess = b.apply<LogOp>(b.add(power, 1));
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

ArrayRef<Converter> importer::getElementwiseConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Abs", 1, convertUnary<AbsOp, Elements::Numbers>},
      {"Add", 2, convertBinary<AddOp>},
      {"And", 2, convertBinary<AndOp, Elements::Booleans>},
      {"Cast", 1, convertCast},
      {"CastLike", 2, convertCastLike},
      {"Ceil", 1, convertCeil},
      {"Clip", 3, convertClip},
      {"Cos", 1, convertUnary<CosOp>},
      {"Div", 2, convertBinary<DivOp>},
      {"Dropout", 3, convertDropout},
      {"Elu", 1, convertElu},
      {"Equal", 2, convertComparison<Predicate::Equal>},
      {"Erf", 1, convertUnary<ErfOp>},
      {"Exp", 1, convertUnary<ExpOp>},
      {"Floor", 1, convertUnary<FloorOp>},
      {"Gelu", 1, convertGelu},
      {"Greater", 2, convertComparison<Predicate::Less, true>},
      {"GreaterOrEqual", 2, convertComparison<Predicate::LessEqual, true>},
      {"HardSigmoid", 1, convertHardSigmoid},
      {"HardSwish", 1, convertHardSwish},
      {"Identity", 1, convertIdentity},
      {"IsInf", 1, convertIsInf},
      {"IsNaN", 1, convertIsNaN},
      {"LeakyRelu", 1, convertLeakyRelu},
      {"Less", 2, convertComparison<Predicate::Less>},
      {"LessOrEqual", 2, convertComparison<Predicate::LessEqual>},
      {"Log", 1, convertUnary<LogOp>},
      {"Max", Converter::kVariadic, convertVariadic<MaxOp>},
      {"Mean", Converter::kVariadic, convertMean},
      {"Min", Converter::kVariadic, convertVariadic<MinOp>},
      {"Mish", 1, convertMish},
      {"Mod", 2, convertMod},
      {"Mul", 2, convertBinary<MulOp>},
      {"Neg", 1, convertUnary<NegOp, Elements::Numbers>},
      {"Not", 1, convertUnary<NotOp, Elements::Booleans>},
      {"Or", 2, convertBinary<OrOp, Elements::Booleans>},
      {"PRelu", 2, convertPRelu},
      {"Pow", 2, convertPow},
      {"Reciprocal", 1, convertReciprocal},
      {"Relu", 1, convertUnary<ReluOp, Elements::Numbers>},
      {"Sigmoid", 1, convertUnary<SigmoidOp>},
      {"Sign", 1, convertSign},
      {"Sin", 1, convertUnary<SinOp>},
      {"Softplus", 1, convertSoftplus},
      {"Sqrt", 1, convertUnary<SqrtOp>},
      {"Sub", 2, convertBinary<SubOp>},
      {"Sum", Converter::kVariadic, convertVariadic<AddOp>},
      {"Tanh", 1, convertUnary<TanhOp>},
      {"Where", 3, convertWhere},
      {"Xor", 2, convertComparison<Predicate::NotEqual>},
  });
  return kConverters;
}
