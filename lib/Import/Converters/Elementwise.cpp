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

/// A tie goes to the even number.
static Value convertRound(Node &node, TensorBuilder &b) {
  Value x = readFloats(node);
  Value below = b.apply<FloorOp>(x);
  Value rest = b.sub(x, below);
  Value half = b.splatLike(x, 0.5);
  Value isOdd = b.compare(Predicate::NotEqual, below,
                          b.mul(b.apply<FloorOp>(b.mul(below, 0.5)), 2));
  Value goesUp = b.select(isOdd, b.compare(Predicate::LessEqual, half, rest),
                          b.compare(Predicate::Less, half, rest));
  return b.add(below, b.cast(goesUp, elementOf(x)));
}

static Value convertTan(Node &node, TensorBuilder &b) {
  Value sine = b.apply<SinOp>(readFloats(node));
  return b.div(sine, b.apply<CosOp>(readFloats(node)));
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

Value importer::buildModulo(TensorBuilder &b, Value x, Value divisor) {
  return buildRemainder(b, b.add(buildRemainder(b, x, divisor), divisor),
                        divisor);
}

static Value convertMod(Node &node, TensorBuilder &b) {
  SmallVector<Value, 2> operands = readOperands(node, b, Elements::Numbers, 2);
  if (holdsFloats(operands[0])) {
    require(node.getFlag("fmod"), "floats need fmod=1");
    // In f32 the quotient may round up to a whole number.
    Type wide = b.getBuilder().getF64Type();
    Value x = b.cast(operands[0], wide);
    Value size = b.apply<AbsOp>(x);
    Value divisor = b.apply<AbsOp>(b.cast(operands[1], wide));
    Value rest =
        b.sub(size, b.mul(b.apply<FloorOp>(b.div(size, divisor)), divisor));
    return b.cast(b.select(isPositive(b, x), rest, b.apply<NegOp>(rest)),
                  elementOf(operands[0]));
  }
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

ArrayRef<Converter> importer::getElementwiseConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Abs", 1, convertUnary<AbsOp, Elements::Numbers>},
      {"Add", 2, convertBinary<AddOp>},
      {"And", 2, convertBinary<AndOp, Elements::Booleans>},
      {"Cast", 1, convertCast},
      {"CastLike", 2, convertCastLike},
      {"Ceil", 1, convertCeil},
      {"Cos", 1, convertUnary<CosOp>},
      {"Div", 2, convertBinary<DivOp>},
      {"Equal", 2, convertComparison<Predicate::Equal>},
      {"Erf", 1, convertUnary<ErfOp>},
      {"Exp", 1, convertUnary<ExpOp>},
      {"Floor", 1, convertUnary<FloorOp>},
      {"Greater", 2, convertComparison<Predicate::Less, true>},
      {"GreaterOrEqual", 2, convertComparison<Predicate::LessEqual, true>},
      {"Identity", 1, convertIdentity},
      {"IsInf", 1, convertIsInf},
      {"IsNaN", 1, convertIsNaN},
      {"Less", 2, convertComparison<Predicate::Less>},
      {"LessOrEqual", 2, convertComparison<Predicate::LessEqual>},
      {"Log", 1, convertUnary<LogOp>},
      {"Max", Converter::kVariadic, convertVariadic<MaxOp>},
      {"Mean", Converter::kVariadic, convertMean},
      {"Min", Converter::kVariadic, convertVariadic<MinOp>},
      {"Mod", 2, convertMod},
      {"Mul", 2, convertBinary<MulOp>},
      {"Neg", 1, convertUnary<NegOp, Elements::Numbers>},
      {"Not", 1, convertUnary<NotOp, Elements::Booleans>},
      {"Or", 2, convertBinary<OrOp, Elements::Booleans>},
      {"Pow", 2, convertPow},
      {"Reciprocal", 1, convertReciprocal},
      {"Relu", 1, convertUnary<ReluOp, Elements::Numbers>},
      {"Round", 1, convertRound},
      {"Sigmoid", 1, convertUnary<SigmoidOp>},
      {"Sign", 1, convertSign},
      {"Sin", 1, convertUnary<SinOp>},
      {"Sqrt", 1, convertUnary<SqrtOp>},
      {"Sub", 2, convertBinary<SubOp>},
      {"Sum", Converter::kVariadic, convertVariadic<AddOp>},
      {"Tan", 1, convertTan},
      {"Tanh", 1, convertUnary<TanhOp>},
      {"Where", 3, convertWhere},
      {"Xor", 2, convertComparison<Predicate::NotEqual>},
  });
  return kConverters;
}
