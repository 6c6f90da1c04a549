// Arithmetic on integers.

#include "CUDA/Emulator/PTX/Decode.h"

namespace tuner::emulator::ptx {

// Only the low bits of a register count, so what wraps around is computed in 64
// bits whatever its type.

template <typename T>
using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;

template <typename T>
static uint64_t multiplyWide(T a, T b) {
  return static_cast<uint64_t>(Wide<T>{a} * b);
}

template <typename T>
static uint64_t multiplyHigh(T a, T b) {
  return static_cast<uint64_t>((Wide<T>{a} * b) >> (8 * sizeof(T)));
}

/// A GPU does not trap, and the result is unspecified. A compiler may divide
/// first and test later, so it is not an error either.
template <typename T, bool IsRemainder>
static uint64_t divide(T a, T b) {
  if (b == 0)
    return ~uint64_t{0};
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return IsRemainder ? 0 : -static_cast<uint64_t>(+a);
  return IsRemainder ? a % b : a / b;
}

namespace {
enum CarryMode : uint8_t { kReadsCarry = 1, kWritesCarry = 2 };
enum class Chain : uint8_t { Add, Subtract, MultiplyLow, MultiplyHigh };
} // namespace

/// `count` is the `Chain`.
template <typename T>
static const Instruction *addWithCarry(Thread &thread, const Instruction *at) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto chain = static_cast<Chain>(at->count);
  auto a = thread.get<Unsigned>(at->slots[1]);
  auto b = thread.get<Unsigned>(at->slots[2]);
  if (chain == Chain::MultiplyLow || chain == Chain::MultiplyHigh) {
    a = chain == Chain::MultiplyLow ? multiplyWide<T>(a, b)
                                    : multiplyHigh<T>(a, b);
    b = thread.get<Unsigned>(at->slots[3]);
  }
  const __uint128_t added =
      __uint128_t{b} + ((at->mode & kReadsCarry) && thread.carry);
  const __uint128_t sum = chain == Chain::Subtract ? a - added : a + added;
  if (at->mode & kWritesCarry)
    thread.carry = (sum >> (8 * sizeof(T))) != 0;
  thread.set(at->slots[0], static_cast<Unsigned>(sum));
  return at + 1;
}

template <typename T>
static Handler decodeChain(Statement &statement, std::string_view opcode) {
  Chain chain = opcode == "sub" ? Chain::Subtract : Chain::Add;
  if (opcode == "mad" && statement.take("lo"))
    chain = Chain::MultiplyLow;
  else if (opcode == "mad" && statement.take("hi"))
    chain = Chain::MultiplyHigh;
  else if (opcode != "add" && opcode != "sub")
    return nullptr;
  statement.count = static_cast<uint8_t>(chain);
  return addWithCarry<T>;
}

template <typename T>
static Handler decodeProduct(Statement &statement) {
  const bool adds = statement.opcode == "mad";
  if (statement.takeOneOf({"lo", "wide"}))
    return adds ? lift([](T a, T b, uint64_t c) {
      return multiplyWide(a, b) + c;
    })
                : lift([](T a, T b) { return multiplyWide(a, b); });
  if (!statement.take("hi"))
    return nullptr;
  if (adds)
    return lift([](T a, T b, uint64_t c) { return multiplyHigh(a, b) + c; });
  return lift([](T a, T b) { return multiplyHigh(a, b); });
}

template <typename T>
static Handler decodeAs(Statement &statement) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "addc" || opcode == "subc" || opcode == "madc")
    statement.mode |= kReadsCarry;
  if (statement.take("cc"))
    statement.mode |= kWritesCarry;
  if (statement.mode)
    return decodeChain<T>(statement, opcode.substr(0, 3));

  if (opcode == "add")
    return lift([](uint64_t a, uint64_t b) { return a + b; });
  if (opcode == "sub")
    return lift([](uint64_t a, uint64_t b) { return a - b; });
  if (opcode == "neg")
    return lift([](uint64_t a) { return -a; });
  if (opcode == "mul" || opcode == "mad")
    return decodeProduct<T>(statement);
  if (opcode == "div")
    return lift([](T a, T b) { return divide<T, false>(a, b); });
  if (opcode == "rem")
    return lift([](T a, T b) { return divide<T, true>(a, b); });
  if (opcode == "min")
    return lift([](T a, T b) { return std::min(a, b); });
  if (opcode == "max")
    return lift([](T a, T b) { return std::max(a, b); });
  if (opcode == "abs")
    return lift([](T a) {
      const auto bits = static_cast<uint64_t>(+a);
      return std::cmp_less(a, 0) ? -bits : bits;
    });
  return nullptr;
}

Handler decodeInteger(Statement &statement) {
  return withInteger(statement.type, [&]<typename T>(T) -> Handler {
    if constexpr (sizeof(T) > 1)
      return decodeAs<T>(statement);
    return nullptr;
  });
}

} // namespace tuner::emulator::ptx
