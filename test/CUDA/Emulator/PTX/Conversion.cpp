// The forms of `cvt`.

#include "CUDA/Emulator/PTX/Decode.h"

#include <limits>

namespace tuner::emulator::ptx {

static double roundToInteger(double value, Rounding rounding) {
  if (rounding == Rounding::Nearest)
    return std::nearbyint(value);
  if (rounding == Rounding::Zero)
    return std::trunc(value);
  return rounding == Rounding::Down ? std::floor(value) : std::ceil(value);
}

static double readSource(const Thread &thread, const Instruction *at, int i) {
  return readFloat(thread.get<uint64_t>(at->slots[i]), at->sourceType.format,
                   *at);
}

/// `mode` is whether it rounds to an integer.
static const Instruction *floatToFloat(Thread &thread, const Instruction *at) {
  const double value = readSource(thread, at, 1);
  uint64_t bits =
      writeFloat(at->mode ? roundToInteger(value, at->rounding) : value, *at);
  if (at->type.isPacked)
    bits = bits << 16 | writeFloat(readSource(thread, at, 2), *at);
  thread.set(at->slots[0], bits);
  return at + 1;
}

template <typename T>
static const Instruction *floatToInteger(Thread &thread,
                                         const Instruction *at) {
  using Limits = std::numeric_limits<T>;
  const double value = roundToInteger(readSource(thread, at, 1), at->rounding);
  T result = Limits::max();
  if (std::isnan(value))
    result = sizeof(T) == 8 || at->sourceType.bytes == 8
                 ? static_cast<T>(uint64_t{1} << (8 * sizeof(T) - 1))
                 : 0;
  else if (value <= static_cast<double>(Limits::min()))
    result = Limits::min();
  else if (value < static_cast<double>(Limits::max()))
    result = static_cast<T>(value);
  thread.set(at->slots[0], result);
  return at + 1;
}

template <typename T>
static const Instruction *integerToFloat(Thread &thread,
                                         const Instruction *at) {
  const T exact = thread.get<T>(at->slots[1]);
  auto value = static_cast<double>(exact);
  if (const __int128_t error = exact - static_cast<__int128_t>(value)) {
    // Before a second rounding, the odd neighbour stands for all between.
    bool isOther = (std::bit_cast<uint64_t>(value) & 1) == 0;
    if (at->type.format == Format::F64)
      isOther = at->rounding == (error > 0 ? Rounding::Up : Rounding::Down) ||
                (at->rounding == Rounding::Zero && (error > 0) == (value < 0));
    if (isOther)
      value = std::nextafter(value, error > 0 ? HUGE_VAL : -HUGE_VAL);
  }
  thread.set(at->slots[0], writeFloat(value, *at));
  return at + 1;
}

template <typename To, typename From>
static Handler chooseIntegerCast(bool saturates) {
  using Limits = std::numeric_limits<To>;
  if (!saturates)
    return lift([](From a) { return static_cast<To>(a); });
  return lift([](From a) {
    return static_cast<To>(
        std::clamp<__int128_t>(a, Limits::min(), Limits::max()));
  });
}

Handler decodeConversion(Statement &statement) {
  if (statement.opcode != "cvt")
    return nullptr;
  const Type to = statement.type;
  const Type from = statement.sourceType;
  takeFloatModifiers(statement);
  if (const auto rounding = statement.takeOneOf({"rni", "rzi", "rmi", "rpi"})) {
    statement.rounding = static_cast<Rounding>(*rounding);
    statement.mode = 1;
  }
  if (from.isFloat() && to.isFloat())
    return floatToFloat;
  if (from.isFloat())
    return withInteger(
        to, []<typename T>(T) -> Handler { return floatToInteger<T>; });
  return withInteger(from, [&]<typename From>(From) -> Handler {
    if (to.isFloat())
      return integerToFloat<From>;
    return withInteger(to, [&]<typename To>(To) {
      return chooseIntegerCast<To, From>(statement.saturates);
    });
  });
}

} // namespace tuner::emulator::ptx
