// `setp` and `set`. Their `mode` is the set of relations for which they hold,
// and their `count` the truth table that combines that with a third operand.

#include "CUDA/Emulator/PTX/Decode.h"

namespace tuner::emulator::ptx {

namespace {
enum Relation : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };
} // namespace

template <typename T>
static bool holds(const Instruction *at, T a, T b) {
  const int relation = (a < b) | (a == b) << 1 | (a > b) << 2;
  return (relation ? relation : kUnordered) & at->mode;
}

static bool combine(const Instruction *at, bool result, bool other) {
  return (at->count >> (2 * result + other)) & 1;
}

template <typename T>
static const Instruction *compareSimply(Thread &thread, const Instruction *at) {
  thread.set(at->slots[0], holds(at, thread.get<T>(at->slots[1]),
                                 thread.get<T>(at->slots[2])));
  return at + 1;
}

/// The results for the low and the high half, or one and its opposite.
template <typename T>
static std::array<bool, 2> compare(const Thread &thread,
                                   const Instruction *at) {
  const T a = thread.get<T>(at->slots[2]);
  const T b = thread.get<T>(at->slots[3]);
  const auto compareFloats = [&](int shift) {
    const Format format = at->sourceType.format;
    return holds(at, readFloat(static_cast<uint64_t>(+a) >> shift, format, *at),
                 readFloat(static_cast<uint64_t>(+b) >> shift, format, *at));
  };
  const bool first =
      at->sourceType.isFloat() ? compareFloats(0) : holds(at, a, b);
  const bool second = at->sourceType.isPacked ? compareFloats(16) : !first;
  const bool other = thread.get<bool>(at->slots[4]);
  return {combine(at, first, other), combine(at, second, other)};
}

template <typename T>
static const Instruction *setPredicates(Thread &thread, const Instruction *at) {
  const auto [first, second] = compare<T>(thread, at);
  thread.set(at->slots[0], first);
  thread.set(at->slots[1], second);
  return at + 1;
}

template <typename T>
static const Instruction *setValue(Thread &thread, const Instruction *at) {
  const auto [first, second] = compare<T>(thread, at);
  const uint64_t truth =
      at->type.isFloat() ? narrow(1, at->type.format) : UINT32_MAX;
  uint64_t bits = first ? truth : 0;
  if (at->sourceType.isPacked)
    bits = (bits & 0xffff) | (second ? truth << 16 : 0);
  thread.set(at->slots[0], bits);
  return at + 1;
}

Handler decodeComparison(Statement &statement) {
  const bool isValue = statement.opcode == "set";
  if (!isValue && statement.opcode != "setp")
    return nullptr;
  // Each is at the index of its set of relations, less one.
  std::optional<int> relations =
      statement.takeOneOf({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan",
                           "ltu", "equ", "leu", "gtu", "neu", "geu"});
  if (!relations)
    relations = statement.takeOneOf({"lo", "eq", "ls", "hi", "ne", "hs"});
  if (!relations)
    return nullptr;
  statement.mode = *relations + 1;
  statement.flushes = statement.take("ftz");
  const std::optional<int> logic = statement.takeOneOf({"and", "or", "xor"});
  constexpr std::array<uint8_t, 4> kTables = {0b1000, 0b1110, 0b0110, 0b1100};
  statement.count = kTables[logic.value_or(3)];

  const Type type = statement.sourceType;
  if (!isValue && !logic && !statement.flushes && statement.widths.at(0) == 1) {
    if (!type.isFloat())
      return withInteger(
          type, []<typename T>(T) -> Handler { return compareSimply<T>; });
    if (type.format == Format::F32)
      return compareSimply<float>;
    if (type.format == Format::F64)
      return compareSimply<double>;
  }
  statement.addSecondResult();
  return withInteger(type, [&]<typename T>(T) -> Handler {
    return isValue ? setValue<T> : setPredicates<T>;
  });
}

} // namespace tuner::emulator::ptx
