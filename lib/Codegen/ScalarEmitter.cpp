#include "Codegen/ScalarEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tuner/IR/Ops.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tuner;
using arith::CmpFPredicate, arith::CmpIPredicate;

int64_t tuner::countLanes(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

Type tuner::withLanes(Type element, int64_t lanes) {
  return lanes == 1 ? element : VectorType::get(lanes, element);
}

Type tuner::getRegisterType(Type element) {
  if (isa<BFloat16Type, Float16Type>(element))
    return Float32Type::get(element.getContext());
  return element;
}

/// `element` in as many lanes as `model` has.
static Type like(Value model, Type element) {
  return withLanes(element, countLanes(model));
}

static bool isReal(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

static Value createConstant(ImplicitLocOpBuilder &b, Type type,
                            TypedAttr scalar) {
  if (auto vector = dyn_cast<VectorType>(type))
    scalar = DenseElementsAttr::get(vector, ArrayRef<Attribute>(scalar));
  return arith::ConstantOp::create(b, scalar);
}

Value ScalarEmitter::integer(Type type, int64_t value) {
  return createConstant(b, type,
                        b.getIntegerAttr(getElementTypeOrSelf(type), value));
}

Value ScalarEmitter::real(Type type, double value) {
  return createConstant(b, type,
                        b.getFloatAttr(getElementTypeOrSelf(type), value));
}

Value ScalarEmitter::constant(Attribute scalar) {
  if (auto number = dyn_cast<FloatAttr>(scalar))
    return real(getRegisterType(number.getType()), number.getValueAsDouble());
  return arith::ConstantOp::create(b, cast<TypedAttr>(scalar));
}

Value ScalarEmitter::spread(Value value, int64_t lanes) {
  if (countLanes(value) == lanes)
    return value;
  Type type = withLanes(value.getType(), lanes);
  return vector::BroadcastOp::create(b, type, value).getResult();
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

/// In integer arithmetic, since without AVX-512 LLVM would call a library.
Value ScalarEmitter::roundToBF16(Value value) {
  Type words = like(value, b.getI32Type());
  Value bits = arith::BitcastOp::create(b, words, value);
  Value isOdd = arith::AndIOp::create(
      b, arith::ShRUIOp::create(b, bits, integer(words, 16)),
      integer(words, 1));
  Value nudged = add(add(bits, integer(words, 0x7FFF)), isOdd);
  Value rounded = arith::BitcastOp::create(
      b, value.getType(),
      arith::AndIOp::create(b, nudged, integer(words, -0x10000)));
  Value isNaN = arith::CmpFOp::create(b, CmpFPredicate::UNO, value, value);
  return arith::SelectOp::create(
      b, isNaN, real(value.getType(), std::numeric_limits<double>::quiet_NaN()),
      rounded);
}

Value ScalarEmitter::convert(Value value, Type element) {
  Type source = getElementTypeOrSelf(value);
  Type type = like(value, element);
  if (source == element)
    return value;
  if (element.isBF16() && target == Target::CPU)
    return roundToBF16(convert(value, b.getF32Type()));
  if (getRegisterType(element) != element) {
    Value single = convert(value, b.getF32Type());
    Value half = arith::TruncFOp::create(b, type, single);
    return arith::ExtFOp::create(b, single.getType(), half);
  }

  bool widens =
      source.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth();
  if (isReal(value)) {
    if (element.isInteger(1))
      return arith::CmpFOp::create(b, CmpFPredicate::UNE, value,
                                   real(value.getType(), 0));
    if (element.isInteger())
      return LLVM::CallIntrinsicOp::create(
                 b, type, b.getStringAttr("llvm.fptosi.sat"), ValueRange(value))
          .getResult(0);
    if (widens)
      return arith::ExtFOp::create(b, type, value);
    return arith::TruncFOp::create(b, type, value);
  }
  if (source.isInteger(1)) {
    if (element.isInteger())
      return arith::ExtUIOp::create(b, type, value);
    return arith::SelectOp::create(b, value, real(type, 1), real(type, 0));
  }
  if (element.isInteger(1))
    return arith::CmpIOp::create(b, CmpIPredicate::ne, value,
                                 integer(value.getType(), 0));
  if (!element.isInteger())
    return arith::SIToFPOp::create(b, type, value);
  if (widens)
    return arith::ExtSIOp::create(b, type, value);
  return arith::TruncIOp::create(b, type, value);
}

//===----------------------------------------------------------------------===//
// Pointwise ops
//===----------------------------------------------------------------------===//

Value ScalarEmitter::add(Value lhs, Value rhs) {
  if (isReal(lhs))
    return arith::AddFOp::create(b, lhs, rhs);
  return arith::AddIOp::create(b, lhs, rhs);
}

/// `lhs` if it beats `rhs` or is a NaN. This is `arith.maximumf` or `minimumf`,
/// less the costly care for the sign of zero.
static Value choose(ImplicitLocOpBuilder &b, CmpFPredicate beats, Value lhs,
                    Value rhs) {
  Value wins = arith::CmpFOp::create(b, beats, lhs, rhs);
  Value isNaN = arith::CmpFOp::create(b, CmpFPredicate::UNO, lhs, lhs);
  return arith::SelectOp::create(b, arith::OrIOp::create(b, wins, isNaN), lhs,
                                 rhs);
}

Value ScalarEmitter::maximum(Value lhs, Value rhs) {
  if (isReal(lhs))
    return choose(b, CmpFPredicate::OGT, lhs, rhs);
  return arith::MaxSIOp::create(b, lhs, rhs);
}

static Value compare(ImplicitLocOpBuilder &b, Predicate predicate, Value lhs,
                     Value rhs) {
  auto pick = [&](CmpFPredicate floats, CmpIPredicate integers,
                  CmpIPredicate booleans) -> Value {
    if (isReal(lhs))
      return arith::CmpFOp::create(b, floats, lhs, rhs);
    return arith::CmpIOp::create(
        b, getElementTypeOrSelf(lhs).isInteger(1) ? booleans : integers, lhs,
        rhs);
  };
  switch (predicate) {
  case Predicate::Equal:
    return pick(CmpFPredicate::OEQ, CmpIPredicate::eq, CmpIPredicate::eq);
  case Predicate::NotEqual:
    return pick(CmpFPredicate::UNE, CmpIPredicate::ne, CmpIPredicate::ne);
  case Predicate::Less:
    return pick(CmpFPredicate::OLT, CmpIPredicate::slt, CmpIPredicate::ult);
  case Predicate::LessEqual:
    return pick(CmpFPredicate::OLE, CmpIPredicate::sle, CmpIPredicate::ule);
  }
  llvm_unreachable("unknown predicate");
}

#define TUNER_LOWER(From, To, ...)                                             \
  .Case([&](From) { return To::create(b, __VA_ARGS__); })

Value ScalarEmitter::applyToFloats(Operation *op, Value x, Value y) {
  // clang-format off
  return TypeSwitch<Operation *, Value>(op)
      TUNER_LOWER(NegOp, arith::NegFOp, x)
      TUNER_LOWER(AbsOp, math::AbsFOp, x)
      TUNER_LOWER(TanhOp, math::TanhOp, x)
      TUNER_LOWER(ExpOp, math::ExpOp, x)
      TUNER_LOWER(LogOp, math::LogOp, x)
      TUNER_LOWER(SqrtOp, math::SqrtOp, x)
      TUNER_LOWER(ErfOp, math::ErfOp, x)
      TUNER_LOWER(SinOp, math::SinOp, x)
      TUNER_LOWER(CosOp, math::CosOp, x)
      TUNER_LOWER(FloorOp, math::FloorOp, x)
      TUNER_LOWER(SubOp, arith::SubFOp, x, y)
      TUNER_LOWER(MulOp, arith::MulFOp, x, y)
      TUNER_LOWER(DivOp, arith::DivFOp, x, y)
      TUNER_LOWER(PowOp, math::PowFOp, x, y)
      .Case([&](MinOp) { return choose(b, CmpFPredicate::OLT, x, y); })
      .Case([&](ReluOp) { return maximum(real(x.getType(), 0), x); })
      .Case([&](SigmoidOp) {
        Value one = real(x.getType(), 1);
        Value odds = math::ExpOp::create(b, arith::NegFOp::create(b, x));
        return arith::DivFOp::create(b, one, add(one, odds));
      })
      .DefaultUnreachable("not a function of floats");
  // clang-format on
}

Value ScalarEmitter::applyToIntegers(Operation *op, Value x, Value y) {
  // clang-format off
  return TypeSwitch<Operation *, Value>(op)
      TUNER_LOWER(NegOp, arith::SubIOp, integer(x.getType(), 0), x)
      TUNER_LOWER(AbsOp, math::AbsIOp, x)
      TUNER_LOWER(ReluOp, arith::MaxSIOp, integer(x.getType(), 0), x)
      TUNER_LOWER(NotOp, arith::XOrIOp, integer(x.getType(), 1), x)
      TUNER_LOWER(SubOp, arith::SubIOp, x, y)
      TUNER_LOWER(MulOp, arith::MulIOp, x, y)
      TUNER_LOWER(AndOp, arith::AndIOp, x, y)
      TUNER_LOWER(OrOp, arith::OrIOp, x, y)
      TUNER_LOWER(MinOp, arith::MinSIOp, x, y)
      .Case([&](DivOp) { return divideIntegers(x, y); })
      .Case([&](UniformOp) { return drawUniform(x, y); })
      .DefaultUnreachable("not a function of integers");
  // clang-format on
}

#undef TUNER_LOWER

/// The CPU can trap on divisors of 0 and -1, for which the product is right.
Value ScalarEmitter::divideIntegers(Value dividend, Value divisor) {
  Value one = integer(divisor.getType(), 1);
  Value traps =
      arith::CmpIOp::create(b, CmpIPredicate::ule, add(divisor, one), one);
  Value quotient = arith::DivSIOp::create(
      b, dividend, arith::SelectOp::create(b, traps, one, divisor));
  return arith::SelectOp::create(
      b, traps, arith::MulIOp::create(b, dividend, divisor), quotient);
}

/// SplitMix64, by Steele, Lea and Flood. Its last step leaves the top bits be.
Value ScalarEmitter::drawUniform(Value key, Value counter) {
  auto word = [&](uint64_t value) {
    return integer(key.getType(), static_cast<int64_t>(value));
  };
  auto mix = [&](Value state, uint64_t shift, uint64_t factor) -> Value {
    Value shifted = arith::ShRUIOp::create(b, state, word(shift));
    Value folded = arith::XOrIOp::create(b, state, shifted);
    return arith::MulIOp::create(b, folded, word(factor));
  };
  Value number = add(counter, word(1));
  Value state =
      add(key, arith::MulIOp::create(b, number, word(0x9E3779B97F4A7C15)));
  state = mix(mix(state, 30, 0xBF58476D1CE4E5B9), 27, 0x94D049BB133111EB);
  Value top =
      convert(arith::ShRUIOp::create(b, state, word(40)), b.getI32Type());
  Value whole = convert(top, b.getF32Type());
  return arith::MulFOp::create(b, whole, real(whole.getType(), 0x1p-24));
}

Value ScalarEmitter::apply(Operation *op, ArrayRef<Value> operands) {
  Value x = operands.front();
  Value y = operands.back();
  if (isa<SelectOp>(op))
    return arith::SelectOp::create(b, x, operands[1], y);
  if (auto comparison = dyn_cast<CompareOp>(op))
    return compare(b, comparison.getPredicate(), x, y);
  if (isa<AddOp>(op))
    return add(x, y);
  if (isa<MaxOp>(op))
    return maximum(x, y);
  return isReal(x) ? applyToFloats(op, x, y) : applyToIntegers(op, x, y);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static Type getStoredType(Type element) {
  if (element.isInteger(1))
    return IntegerType::get(element.getContext(), 8);
  return element.isBF16() ? IntegerType::get(element.getContext(), 16)
                          : element;
}

Value ScalarEmitter::getAddress(Value base, Type stored, Value position,
                                int64_t offset) {
  if (offset != 0)
    position = add(position, integer(position.getType(), offset));
  return LLVM::GEPOp::create(b, base.getType(), stored, base,
                             ValueRange(position));
}

unsigned ScalarEmitter::getAlignment(Type stored, int64_t lanes) const {
  return stored.getIntOrFloatBitWidth() / 8 *
         (target == Target::GPU ? lanes : 1);
}

Value ScalarEmitter::load(Value base, Type element, Value position,
                          int64_t stride, int64_t lanes) {
  Type stored = getStoredType(element);
  auto loadAt = [&](int64_t offset, int64_t count) -> Value {
    return LLVM::LoadOp::create(b, withLanes(stored, count),
                                getAddress(base, stored, position, offset),
                                getAlignment(stored, count));
  };
  Value raw = spread(loadAt(0, stride == 1 ? lanes : 1), lanes);
  for (int64_t lane = 1; lane < lanes && stride != 1; ++lane)
    raw = vector::InsertOp::create(b, loadAt(lane * stride, 1), raw, lane);

  Type floats = like(raw, b.getF32Type());
  if (element.isF16())
    return arith::ExtFOp::create(b, floats, raw);
  if (!element.isBF16())
    return convert(raw, element);
  Type words = like(raw, b.getI32Type());
  Value low = arith::ExtUIOp::create(b, words, raw);
  return arith::BitcastOp::create(
      b, floats, arith::ShLIOp::create(b, low, integer(words, 16)));
}

void ScalarEmitter::store(Value value, Value base, Type element, Value position,
                          int64_t stride) {
  Type stored = getStoredType(element);
  if (element.isF16()) {
    value = arith::TruncFOp::create(b, like(value, stored), value);
  } else if (element.isBF16()) {
    Type words = like(value, b.getI32Type());
    Value bits = arith::BitcastOp::create(b, words, value);
    value =
        convert(arith::ShRUIOp::create(b, bits, integer(words, 16)), stored);
  } else {
    value = convert(value, stored);
  }

  auto storeAt = [&](int64_t offset, Value part) {
    LLVM::StoreOp::create(b, part, getAddress(base, stored, position, offset),
                          getAlignment(stored, countLanes(part)));
  };
  if (stride == 1 || countLanes(value) == 1)
    return storeAt(0, value);
  for (int64_t lane : llvm::seq(countLanes(value)))
    storeAt(lane * stride, vector::ExtractOp::create(b, value, lane));
}
