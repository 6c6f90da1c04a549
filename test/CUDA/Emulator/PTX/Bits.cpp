// Moves, logic, shifts and bit fields.

#include "CUDA/Emulator/PTX/Decode.h"

namespace tuner::emulator::ptx {

static uint64_t getLowBits(uint32_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// `count` registers of `mode` bits each.
static const Instruction *pack(Thread &thread, const Instruction *at) {
  uint64_t bits = 0;
  for (size_t i = 0; i < at->count; ++i)
    bits |= (thread.get<uint64_t>(at->slots[i + 1]) & getLowBits(at->mode))
            << (i * at->mode);
  thread.set(at->slots[0], bits);
  return at + 1;
}

static const Instruction *unpack(Thread &thread, const Instruction *at) {
  const auto bits = thread.get<uint64_t>(at->slots[at->count]);
  for (size_t i = 0; i < at->count; ++i)
    thread.set(at->slots[i], bits >> (i * at->mode));
  return at + 1;
}

static Handler decodeMove(Statement &statement) {
  if (statement.widths.size() != 2)
    return nullptr;
  statement.count = std::max(statement.widths[0], statement.widths[1]);
  statement.mode = 8 * statement.type.bytes / statement.count;
  if (statement.count == 1)
    return lift([](uint64_t a) { return a; });
  return statement.widths[0] == 1 ? pack : unpack;
}

static uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  const uint64_t bytes = uint64_t{b} << 32 | a;
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    uint32_t byte = (bytes >> (8 * (selectors & 7))) & 0xff;
    if (selectors & 8)
      byte = byte & 0x80 ? 0xff : 0;
    result |= byte << (8 * i);
  }
  return result;
}

static uint32_t lookUp(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (int row = 0; row < 8; ++row)
    if ((table >> row) & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

/// `mode` is whether it shifts to the left, and `count` whether it clamps.
static const Instruction *shiftFunnel(Thread &thread, const Instruction *at) {
  const uint64_t bits = thread.get<uint64_t>(at->slots[2]) << 32 |
                        thread.get<uint32_t>(at->slots[1]);
  auto shift = thread.get<uint32_t>(at->slots[3]);
  shift = at->count ? std::min(shift, 32U) : shift & 31;
  thread.set(at->slots[0], at->mode ? bits << shift >> 32 : bits >> shift);
  return at + 1;
}

static Handler decodeFunnel(Statement &statement) {
  const std::optional<int> direction = statement.takeOneOf({"r", "l"});
  const std::optional<int> limit = statement.takeOneOf({"wrap", "clamp"});
  if (!direction || !limit)
    return nullptr;
  statement.mode = *direction;
  statement.count = *limit;
  return shiftFunnel;
}

template <typename T>
static uint64_t shiftRight(T a, uint32_t shift) {
  if constexpr (std::is_signed_v<T>)
    return int64_t{a} >> std::min(shift, 63U);
  else
    return shift >= 64 ? 0 : uint64_t{a} >> shift;
}

template <typename T>
static uint64_t extractField(T a, uint8_t position, uint8_t length) {
  const uint64_t bits = shiftRight(a, position);
  const uint64_t mask = getLowBits(length);
  const uint64_t top = mask & ~(mask >> 1);
  return std::is_signed_v<T> && (bits & top) ? bits | ~mask : bits & mask;
}

static uint64_t insertField(uint64_t a, uint64_t b, uint8_t position,
                            uint8_t length) {
  if (position >= 64)
    return b;
  const uint64_t mask = getLowBits(length) << position;
  return (b & ~mask) | ((a << position) & mask);
}

template <typename T>
static Handler decodeAs(Statement &statement) {
  using Unsigned = std::make_unsigned_t<T>;
  const std::string_view opcode = statement.opcode;
  if (opcode == "shr")
    return lift([](T a, uint32_t shift) { return shiftRight(a, shift); });
  if (opcode == "bfe")
    return lift([](T a, uint8_t position, uint8_t length) {
      return extractField(a, position, length);
    });
  if (opcode == "popc")
    return lift([](Unsigned a) { return std::popcount(a); });
  if (opcode == "clz")
    return lift([](Unsigned a) { return std::countl_zero(a); });
  if (opcode == "bfind" && std::is_unsigned_v<T>) {
    if (statement.take("shiftamt"))
      return lift([](Unsigned a) { return a ? std::countl_zero(a) : -1; });
    return lift(
        [](Unsigned a) { return static_cast<int>(std::bit_width(a)) - 1; });
  }
  if (opcode == "brev")
    return lift([](uint64_t a) {
      uint64_t reversed = 0;
      for (size_t i = 0; i < 8 * sizeof(T); ++i)
        reversed = reversed << 1 | ((a >> i) & 1);
      return reversed;
    });
  return nullptr;
}

Handler decodeBits(Statement &statement) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "mov")
    return decodeMove(statement);
  if (opcode == "selp")
    return lift([](uint64_t a, uint64_t b, bool c) { return c ? a : b; });
  if (opcode == "and")
    return lift([](uint64_t a, uint64_t b) { return a & b; });
  if (opcode == "or")
    return lift([](uint64_t a, uint64_t b) { return a | b; });
  if (opcode == "xor")
    return lift([](uint64_t a, uint64_t b) { return a ^ b; });
  if (opcode == "not")
    return lift([](uint64_t a) { return ~a; });
  if (opcode == "shl")
    return lift([](uint64_t a, uint32_t b) { return b >= 64 ? 0 : a << b; });
  if (opcode == "shf")
    return decodeFunnel(statement);
  if (opcode == "prmt")
    return lift(
        [](uint32_t a, uint32_t b, uint32_t c) { return permute(a, b, c); });
  if (opcode == "lop3")
    return lift([](uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
      return lookUp(a, b, c, table);
    });
  if (opcode == "bfi")
    return lift([](uint64_t a, uint64_t b, uint8_t position, uint8_t length) {
      return insertField(a, b, position, length);
    });
  return withInteger(statement.type,
                     [&]<typename T>(T) { return decodeAs<T>(statement); });
}

} // namespace tuner::emulator::ptx
