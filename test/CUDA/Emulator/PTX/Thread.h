// The state on which instructions run.

#ifndef TUNER_TEST_CUDA_EMULATOR_PTX_THREAD_H
#define TUNER_TEST_CUDA_EMULATOR_PTX_THREAD_H

#include "CUDA/Emulator/Memory.h"
#include "CUDA/Emulator/PTX/Kernel.h"

#include <cstring>
#include <span>

namespace tuner::emulator::ptx {

/// The last write to a byte of shared memory, and a read since then.
struct SharedHistory {
  struct Access {
    uint64_t time = 0;
    uint32_t thread = 0;
  };

  Access write, read;
};

struct Block {
  const Kernel &kernel;
  const Memory &memory;
  /// The kernel's, with the size of dynamic shared memory filled in.
  std::vector<Variable> variables;
  std::vector<std::byte> parameters, shared;
  std::vector<SharedHistory> history;
  /// Moves on whenever threads meet at a barrier.
  uint64_t time = 0, lastBarrier = 0;
};

struct Thread {
  enum class State : uint8_t { New, Ready, InWarp, AtBarrier, Ended };

  /// A register may hold garbage above the bits of its type.
  template <typename T>
  T get(Slot slot) const {
    if constexpr (std::is_same_v<T, bool>) {
      return registers[slot] & 1;
    } else {
      T value;
      std::memcpy(&value, &registers[slot], sizeof(T));
      return value;
    }
  }

  template <typename T>
  void set(Slot slot, T value) const {
    if constexpr (std::is_same_v<T, float>)
      registers[slot] = std::bit_cast<uint32_t>(value);
    else if constexpr (std::is_same_v<T, double>)
      registers[slot] = std::bit_cast<uint64_t>(value);
    else
      registers[slot] = +value;
  }

  [[noreturn]] void fail(const Instruction *at,
                         const std::string &problem) const;

  uint64_t *registers = nullptr;
  std::byte *local = nullptr;
  Block *block = nullptr;
  /// Where it waits, or goes on.
  const Instruction *next = nullptr;
  uint64_t lastWarpBarrier = 0;
  uint32_t index = 0;
  /// The lanes that it waits for in its warp.
  uint32_t mask = 0;
  State state = State::New;
  bool carry = false;
};

/// Completes the shuffles and votes that all their lanes have come to. Fails if
/// there are none.
void releaseLanes(std::span<Thread> warp);

/// Completes the barrier at which all threads that have not ended must be.
/// Returns false if there are none.
bool releaseBarrier(std::span<Thread> threads);

} // namespace tuner::emulator::ptx

#endif // TUNER_TEST_CUDA_EMULATOR_PTX_THREAD_H
