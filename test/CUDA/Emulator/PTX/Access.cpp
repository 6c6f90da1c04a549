// Loads, stores and atomics, with their checks.

#include "CUDA/Emulator/PTX/Decode.h"

namespace tuner::emulator::ptx {

namespace {
enum class Use : uint8_t { Read, Write, Atomic };

/// In the order of the modifiers in `decodeAtomic`.
enum class Atomic : uint8_t { Add, Min, Max, And, Or, Xor, Exch, Cas, Inc };
} // namespace

/// Threads run one at a time, which would hide most missing barriers.
static void checkForRace(const Thread &thread, const Instruction *at,
                         uint32_t offset, uint32_t bytes, Use use) {
  Block &block = *thread.block;
  const auto check = [&](const SharedHistory::Access &other) {
    if (other.time >= block.lastBarrier && other.thread != thread.index &&
        (other.thread / kWarpSize != thread.index / kWarpSize ||
         other.time >= thread.lastWarpBarrier))
      thread.fail(at, "a race on shared memory: no barrier lies between this "
                      "access and one by thread " +
                          std::to_string(other.thread));
  };
  const SharedHistory::Access now = {block.time, thread.index};
  for (auto &[write, read] : std::span(&block.history[offset], bytes)) {
    check(write);
    if (use != Use::Read)
      check(read);
    if (use == Use::Write)
      write = now;
    else if (use == Use::Read && read.time < block.time)
      read = now;
  }
}

[[noreturn]] static void failAccess(const Thread &thread, const Instruction *at,
                                    uint32_t bytes, const char *problem) {
  thread.fail(at, "an access of " + std::to_string(bytes) +
                      " bytes to shared, local or parameter memory " + problem);
}

static std::byte *locateVariable(const Thread &thread, const Instruction *at,
                                 uint32_t address, uint32_t bytes, Use use) {
  Block &block = *thread.block;
  const uint32_t index = (address >> Variable::kOffsetBits) - 1;
  if (index >= block.variables.size())
    failAccess(thread, at, bytes, "is out of bounds");
  const Variable &variable = block.variables[index];
  const uint32_t inside = address - variable.address;
  if (uint64_t{inside} + bytes > variable.bytes)
    failAccess(thread, at, bytes, "is out of bounds");
  if (address & (bytes - 1))
    failAccess(thread, at, bytes, "is misaligned");
  const auto space = static_cast<Space>(at->mode);
  if (space != variable.space && space != Space::Generic &&
      (space != Space::Parameter || variable.space != Space::Local))
    failAccess(thread, at, bytes, "names the wrong space");

  const uint32_t offset = variable.offset + inside;
  if (variable.space == Space::Local)
    return thread.local + offset;
  if (variable.space == Space::Shared) {
    checkForRace(thread, at, offset, bytes, use);
    return &block.shared[offset];
  }
  if (use != Use::Read)
    failAccess(thread, at, bytes, "writes to a parameter of the kernel");
  return &block.parameters[offset];
}

[[noreturn]] static void failGlobal(const Thread &thread, const Instruction *at,
                                    uint64_t address, uint32_t bytes) {
  thread.fail(at, thread.block->memory.explain(address, bytes, bytes));
}

/// `mode` is the space.
static inline std::byte *locate(const Thread &thread, const Instruction *at,
                                Slot base, uint32_t bytes, Use use) {
  const uint64_t address = thread.get<uint64_t>(base) + at->offset;
  const auto space = static_cast<Space>(at->mode);
  if (space != Space::Global &&
      (space != Space::Generic || (address ^ Variable::kWindow) <= UINT32_MAX))
    return locateVariable(thread, at, address, bytes, use);
  std::byte *data = thread.block->memory.find(address, bytes);
  if (!data || (address & (bytes - 1)))
    failGlobal(thread, at, address, bytes);
  return data;
}

template <typename T, int Count>
static const Instruction *load(Thread &thread, const Instruction *at) {
  std::array<T, Count> values;
  std::memcpy(values.data(),
              locate(thread, at, at->slots[Count], sizeof(values), Use::Read),
              sizeof(values));
  for (int i = 0; i < Count; ++i)
    thread.set(at->slots[i], values[i]);
  return at + 1;
}

template <typename T, int Count>
static const Instruction *store(Thread &thread, const Instruction *at) {
  std::array<T, Count> values;
  for (int i = 0; i < Count; ++i)
    values[i] = thread.get<T>(at->slots[i + 1]);
  std::memcpy(locate(thread, at, at->slots[0], sizeof(values), Use::Write),
              values.data(), sizeof(values));
  return at + 1;
}

template <typename T>
static T combine(Atomic operation, T old, T b, T c) {
  switch (operation) {
  case Atomic::Add:
    return static_cast<T>(static_cast<uint64_t>(+old) + b);
  case Atomic::Min:
    return std::min(old, b);
  case Atomic::Max:
    return std::max(old, b);
  case Atomic::And:
    return old & b;
  case Atomic::Or:
    return old | b;
  case Atomic::Xor:
    return old ^ b;
  case Atomic::Exch:
    return b;
  case Atomic::Cas:
    return old == b ? c : old;
  case Atomic::Inc:
    return old >= b ? 0 : old + 1;
  }
  return old;
}

static uint64_t addFloats(uint64_t a, uint64_t b, const Instruction &at) {
  uint64_t sum = 0;
  for (int shift = 0; shift <= (at.type.isPacked ? 16 : 0); shift += 16)
    sum |= writeFloat(readFloat(a >> shift, at.type.format, at) +
                          readFloat(b >> shift, at.type.format, at),
                      at)
           << shift;
  return sum;
}

/// `count` is the operation.
template <typename T>
static const Instruction *update(Thread &thread, const Instruction *at) {
  std::byte *data = locate(thread, at, at->slots[1], sizeof(T), Use::Atomic);
  T old;
  std::memcpy(&old, data, sizeof(T));
  const T b = thread.get<T>(at->slots[2]);
  const T value = at->type.isFloat()
                      ? static_cast<T>(addFloats(+old, +b, *at))
                      : combine(static_cast<Atomic>(at->count), old, b,
                                thread.get<T>(at->slots[3]));
  std::memcpy(data, &value, sizeof(T));
  thread.set(at->slots[0], old);
  return at + 1;
}

static Space takeSpace(Statement &statement) {
  if (statement.takeOneOf({"global", "const"}))
    return Space::Global;
  if (statement.takeOneOf({"shared", "shared::cta"}))
    return Space::Shared;
  if (statement.take("local"))
    return Space::Local;
  if (statement.takeOneOf({"param", "param::entry", "param::func"}))
    return Space::Parameter;
  return Space::Generic;
}

static Handler decodeAtomic(Statement &statement) {
  const std::optional<int> operation = statement.takeOneOf(
      {"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc"});
  if (!operation || (statement.type.isFloat() && *operation != 0))
    return nullptr;
  statement.count = *operation;
  statement.take("noftz");
  statement.flushes = statement.mode != static_cast<uint8_t>(Space::Shared);
  if (statement.opcode == "red")
    statement.slots = {kSink, statement.slots[0], statement.slots[1]};
  return withInteger(statement.type,
                     []<typename T>(T) -> Handler { return update<T>; });
}

static Handler decodeAddressCast(Statement &statement) {
  const bool isToSpace = statement.take("to");
  if (takeSpace(statement) == Space::Global)
    return lift([](uint64_t a) { return a; });
  if (isToSpace)
    return lift([](uint64_t a) { return a - Variable::kWindow; });
  return lift([](uint32_t a) { return a + Variable::kWindow; });
}

Handler decodeAccess(Statement &statement) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "cvta")
    return decodeAddressCast(statement);
  const bool isLoad = opcode == "ld" || opcode == "ldu";
  if (!isLoad && opcode != "st" && opcode != "atom" && opcode != "red")
    return nullptr;
  statement.mode = static_cast<uint8_t>(takeSpace(statement));
  // Caches and orders of memory mean nothing with one thread at a time.
  while (statement.takeOneOf({"nc", "volatile", "weak", "relaxed", "acquire",
                              "release", "acq_rel", "cta", "gpu", "sys", "ca",
                              "cg", "cs", "lu", "cv", "wb", "wt"}))
    ;
  if (!isLoad && opcode != "st")
    return decodeAtomic(statement);

  const std::optional<int> vector = statement.takeOneOf({"v2", "v4"});
  const uint8_t count = vector ? 2 << *vector : 1;
  if (statement.widths.size() != 2 ||
      statement.widths[isLoad ? 0 : 1] != count ||
      count * statement.type.bytes > 16)
    return nullptr;
  return withInteger(statement.type, [&]<typename T>(T) -> Handler {
    if (count == 1)
      return isLoad ? load<T, 1> : store<T, 1>;
    if (count == 2)
      return isLoad ? load<T, 2> : store<T, 2>;
    return isLoad ? load<T, 4> : store<T, 4>;
  });
}

} // namespace tuner::emulator::ptx
