// A kernel whose instructions are decoded, and whose calls are inlined.

#ifndef TUNER_TEST_CUDA_EMULATOR_PTX_KERNEL_H
#define TUNER_TEST_CUDA_EMULATOR_PTX_KERNEL_H

#include "CUDA/Emulator/Formats.h"

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace tuner::emulator::ptx {

using Dim3 = std::array<uint32_t, 3>;

inline uint64_t getVolume(const Dim3 &dims) {
  return uint64_t{dims[0]} * dims[1] * dims[2];
}

constexpr uint32_t kWarpSize = 32;
constexpr uint64_t kMaxSharedBytes = 48 << 10;

struct Type {
  enum class Kind : uint8_t { Predicate, Bits, Unsigned, Signed, Float };

  Kind kind = Kind::Bits;
  uint8_t bytes = 0;
  Format format = Format::F32;
  /// Two 16-bit numbers in one register.
  bool isPacked = false;

  bool isFloat() const { return kind == Kind::Float; }
  bool isSigned() const { return kind == Kind::Signed; }
};

/// Constant memory counts as global, and a call's parameters as local.
enum class Space : uint8_t { Generic, Global, Shared, Local, Parameter };

/// A variable that is not global. Its address has 32 bits, and starts with its
/// index, so that no access strays from one variable into the next.
struct Variable {
  static constexpr int kOffsetBits = 20;
  /// Makes such an address a generic one.
  static constexpr uint64_t kWindow = uint64_t{1} << 60;

  Space space;
  uint32_t address;
  /// Where it is in the memory of its space.
  uint32_t offset;
  /// Zero for the shared memory that the launch gives a size.
  uint32_t bytes;
};

/// Every operand, even a literal, is an index into a thread's registers.
using Slot = uint32_t;

/// The first slots. A dimension has three.
enum FixedSlot : uint8_t {
  kSink = 0,
  kLane = 1,
  kThreadIndex = 2,
  kBlockIndex = kThreadIndex + 3,
  kBlockSize = kBlockIndex + 3,
  kGridSize = kBlockSize + 3,
  kFixedSlots = kGridSize + 3
};

struct Thread;
struct Instruction;

/// Returns the next instruction, or null if the thread ends or has to wait.
using Handler = const Instruction *(*)(Thread &, const Instruction *);

struct Instruction {
  Handler run = nullptr;
  /// The operands in order, with vectors spelled out.
  std::array<Slot, 6> slots{};
  /// What is added to an address, or how far a branch goes.
  int64_t offset = 0;
  int line = 0;
  Type type, sourceType;
  Rounding rounding = Rounding::Nearest;
  bool flushes = false, saturates = false, rectifies = false;
  /// Two numbers whose meaning is up to the handler.
  uint8_t mode = 0, count = 0;
};

struct Kernel {
  std::string name;
  std::vector<Instruction> code;
  /// What a thread starts with: literals, and garbage.
  std::vector<uint64_t> registers;
  std::vector<Variable> variables;
  uint32_t parameterBytes = 0, sharedBytes = 0, localBytes = 0;
  uint64_t maxThreads = 1024;
  std::optional<Dim3> requiredBlock;
};

struct Launch {
  Dim3 grid, block;
  uint64_t sharedBytes;
  std::vector<std::byte> parameters;
};

void run(const Kernel &kernel, const Launch &launch);

} // namespace tuner::emulator::ptx

#endif // TUNER_TEST_CUDA_EMULATOR_PTX_KERNEL_H
