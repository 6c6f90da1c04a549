// Arithmetic on floats. What a GPU only approximates is rounded correctly here.

#include "CUDA/Emulator/PTX/Decode.h"

#include <cfenv>
#include <cfloat>

namespace tuner::emulator::ptx {

static double flush(double value, Format format, const Instruction &at) {
  // The other formats keep their subnormals, but for `.ftz` on f16 itself.
  double least = format == Format::F32 ? FLT_MIN : 0;
  if (format == Format::F16 && at.type.format == at.sourceType.format)
    least = 0x1p-14;
  return std::abs(value) < least ? std::copysign(0.0, value) : value;
}

double readFloat(uint64_t bits, Format format, const Instruction &at) {
  const double value = widen(bits, format);
  return at.flushes ? flush(value, format, at) : value;
}

uint64_t writeFloat(double value, const Instruction &at) {
  if (at.saturates)
    value = value > 0 ? std::min(value, 1.0) : 0;
  if (at.rectifies && value <= 0)
    value = 0;
  const Format format = at.type.format;
  const uint64_t bits = narrow(value, format, at.rounding);
  return at.flushes ? narrow(readFloat(bits, format, at), format) : bits;
}

bool takeFloatModifiers(Statement &statement) {
  statement.rounding = static_cast<Rounding>(
      statement.takeOneOf({"rn", "rz", "rm", "rp"}).value_or(0));
  statement.flushes = statement.take("ftz");
  statement.saturates = statement.take("sat");
  statement.rectifies = statement.take("relu");
  return statement.rounding != Rounding::Nearest || statement.flushes ||
         statement.saturates || statement.rectifies;
}

/// Rounding twice in one direction is the same as rounding once.
template <typename Function>
static double computeDirected(double a, double b, double c, Rounding rounding) {
  static constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO,
                                        FE_DOWNWARD, FE_UPWARD};
  // Being volatile keeps the computation between the two calls.
  const volatile double x = a;
  const volatile double y = b;
  const volatile double z = c;
  std::fesetround(kModes[static_cast<int>(rounding)]);
  const volatile double result = Function()(x, y, z);
  std::fesetround(FE_TONEAREST);
  return result;
}

/// The general case, which goes through double.
template <typename Function>
static const Instruction *compute(Thread &thread, const Instruction *at) {
  uint64_t bits = 0;
  for (int shift = 0; shift <= (at->type.isPacked ? 16 : 0); shift += 16) {
    const auto read = [&](int i) {
      return readFloat(thread.get<uint64_t>(at->slots[i]) >> shift,
                       at->type.format, *at);
    };
    const double value = at->rounding == Rounding::Nearest
                             ? Function()(read(1), read(2), read(3))
                             : computeDirected<Function>(read(1), read(2),
                                                         read(3), at->rounding);
    bits |= writeFloat(value, *at) << shift;
  }
  thread.set(at->slots[0], bits);
  return at + 1;
}

/// `Function` takes three operands, and ignores those that it does not have.
template <typename Function>
static Handler choose(Statement &statement, Function) {
  if (takeFloatModifiers(statement))
    return compute<Function>;
  if (statement.type.format == Format::F32)
    return lift(
        [](float a, float b, float c) -> float { return Function()(a, b, c); });
  if (statement.type.format == Format::F64)
    return lift(
        [](double a, double b, double c) { return Function()(a, b, c); });
  return compute<Function>;
}

template <bool IsMax, bool KeepsNaN>
static Handler chooseExtreme(Statement &statement) {
  return choose(statement, []<typename T>(T a, T b, T) -> T {
    if (std::isnan(a) || std::isnan(b))
      return std::isnan(a) == KeepsNaN ? a : b;
    const bool isLess = a < b || (a == b && std::signbit(a));
    return isLess == IsMax ? b : a;
  });
}

static Handler decodeTest(Statement &statement) {
  const std::optional<int> test =
      statement.takeOneOf({"finite", "infinite", "number", "notanumber"});
  statement.mode = test.value_or(0);
  if (!test)
    return nullptr;
  return [](Thread &thread, const Instruction *at) {
    const double a = widen(thread.get<uint64_t>(at->slots[1]), at->type.format);
    const std::array results = {std::isfinite(a), std::isinf(a), !std::isnan(a),
                                std::isnan(a)};
    thread.set(at->slots[0], results[at->mode]);
    return at + 1;
  };
}

static Handler decodeSpecial(Statement &s) {
  if (s.opcode == "rcp")
    return choose(s, [](auto a, auto, auto) { return 1 / a; });
  if (s.opcode == "sqrt")
    return choose(s, [](auto a, auto, auto) { return std::sqrt(a); });
  if (s.opcode == "rsqrt")
    return choose(s, [](double a, auto, auto) { return 1 / std::sqrt(a); });
  if (s.opcode == "ex2")
    return choose(s, [](auto a, auto, auto) { return std::exp2(a); });
  if (s.opcode == "lg2")
    return choose(s, [](auto a, auto, auto) { return std::log2(a); });
  if (s.opcode == "sin")
    return choose(s, [](auto a, auto, auto) { return std::sin(a); });
  if (s.opcode == "cos")
    return choose(s, [](auto a, auto, auto) { return std::cos(a); });
  if (s.opcode == "tanh")
    return choose(s, [](auto a, auto, auto) { return std::tanh(a); });
  return s.opcode == "testp" ? decodeTest(s) : nullptr;
}

Handler decodeFloat(Statement &s) {
  s.takeOneOf({"approx", "full"});
  if (s.opcode == "add")
    return choose(s, [](auto a, auto b, auto) { return a + b; });
  if (s.opcode == "sub")
    return choose(s, [](auto a, auto b, auto) { return a - b; });
  if (s.opcode == "mul")
    return choose(s, [](auto a, auto b, auto) { return a * b; });
  if (s.opcode == "div")
    return choose(s, [](auto a, auto b, auto) { return a / b; });
  if (s.opcode == "fma" || s.opcode == "mad")
    return choose(s, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
  if (s.opcode == "neg")
    return choose(s, [](auto a, auto, auto) { return -a; });
  if (s.opcode == "abs")
    return choose(s, [](auto a, auto, auto) { return std::abs(a); });
  if (s.opcode == "copysign")
    return choose(s, [](auto a, auto b, auto) { return std::copysign(b, a); });
  if (s.opcode == "min")
    return s.take("NaN") ? chooseExtreme<false, true>(s)
                         : chooseExtreme<false, false>(s);
  if (s.opcode == "max")
    return s.take("NaN") ? chooseExtreme<true, true>(s)
                         : chooseExtreme<true, false>(s);
  return decodeSpecial(s);
}

} // namespace tuner::emulator::ptx
