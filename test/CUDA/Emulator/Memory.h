// The GPU's memory, and the host's that is pinned.

#ifndef TUNER_TEST_CUDA_EMULATOR_MEMORY_H
#define TUNER_TEST_CUDA_EMULATOR_MEMORY_H

#include "CUDA/Emulator/Process.h"

#include <span>
#include <vector>

namespace tuner::emulator {

/// Fresh memory is full of this, which is a NaN in every format.
constexpr std::byte kGarbage{0xff};

/// An address of the GPU holds the number of its allocation, and a high bit
/// that makes the host fault on it. No number is used twice.
class Memory {
public:
  /// Returns 0 if the host has too little.
  uint64_t allocate(size_t bytes, int device);
  /// Returns false unless an allocation starts at `address`.
  bool release(uint64_t address);
  size_t getUsedBytes(int device) { return usedBytes[device]; }

  std::byte *allocatePinned(size_t bytes);
  bool releasePinned(void *pointer);

  static bool isOnDevice(uint64_t address) { return address >= kBase; }

  /// Null unless all the bytes lie in one allocation, which may be pinned.
  std::byte *find(uint64_t address, size_t bytes) const {
    const uint64_t number = (address - kBase) >> kOffsetBits;
    if (number >= allocations.size())
      return findPinned(address, bytes);
    const std::vector<std::byte> &data = allocations[number].data;
    const uint64_t offset = (address & kOffsetMask) - kAlignment;
    if (offset > data.size() || bytes > data.size() - offset)
      return nullptr;
    return const_cast<std::byte *>(data.data()) + offset;
  }

  /// Says why an access is out of bounds or misaligned.
  std::string explain(uint64_t address, size_t bytes, size_t alignment) const;

private:
  static constexpr uint64_t kBase = uint64_t{1} << 62 | uint64_t{1} << 55;
  static constexpr int kOffsetBits = 36;
  static constexpr uint64_t kOffsetMask = (uint64_t{1} << kOffsetBits) - 1;
  /// Allocations have what CUDA promises, and no more.
  static constexpr uint64_t kAlignment = 256;

  struct Allocation {
    /// Empty once it is freed.
    std::vector<std::byte> data;
    int device;
  };

  std::byte *findPinned(uint64_t address, size_t bytes) const;

  std::vector<Allocation> allocations;
  std::map<int, size_t> usedBytes;
  std::map<uint64_t, std::span<std::byte>, std::greater<>> pinned;
};

inline Memory &getMemory() { return getSingleton<Memory>(); }

} // namespace tuner::emulator

#endif // TUNER_TEST_CUDA_EMULATOR_MEMORY_H
