#include "CUDA/Emulator/Memory.h"

#include <algorithm>
#include <new>
#include <sstream>

namespace tuner::emulator {

constexpr std::align_val_t kPinnedAlignment{256};

uint64_t Memory::allocate(size_t bytes, int device) {
  if (bytes > kOffsetMask - kAlignment)
    return 0;
  try {
    allocations.push_back({std::vector(bytes, kGarbage), device});
  } catch (const std::bad_alloc &) {
    return 0;
  }
  usedBytes[device] += bytes;
  return kBase + ((allocations.size() - 1) << kOffsetBits) + kAlignment;
}

bool Memory::release(uint64_t address) {
  if (!isOnDevice(address) || (address & kOffsetMask) != kAlignment ||
      !find(address, 1))
    return false;
  Allocation &allocation = allocations[(address - kBase) >> kOffsetBits];
  usedBytes[allocation.device] -= allocation.data.size();
  allocation.data = std::vector<std::byte>();
  return true;
}

std::byte *Memory::allocatePinned(size_t bytes) {
  auto *data = static_cast<std::byte *>(
      ::operator new(bytes, kPinnedAlignment, std::nothrow));
  if (data) {
    std::fill_n(data, bytes, kGarbage);
    pinned[reinterpret_cast<uint64_t>(data)] = {data, bytes};
  }
  return data;
}

bool Memory::releasePinned(void *pointer) {
  if (!pinned.erase(reinterpret_cast<uint64_t>(pointer)))
    return false;
  ::operator delete(pointer, kPinnedAlignment);
  return true;
}

std::byte *Memory::findPinned(uint64_t address, size_t bytes) const {
  const auto found = pinned.lower_bound(address);
  if (found == pinned.end())
    return nullptr;
  const auto [start, data] = *found;
  const uint64_t offset = address - start;
  if (offset > data.size() || bytes > data.size() - offset)
    return nullptr;
  return data.data() + offset;
}

std::string Memory::explain(uint64_t address, size_t bytes,
                            size_t alignment) const {
  std::ostringstream text;
  text << "an access of " << bytes << " bytes at 0x" << std::hex << address
       << std::dec;
  const uint64_t number = (address - kBase) >> kOffsetBits;
  if (find(address, bytes))
    text << " is misaligned: it needs a multiple of " << alignment;
  else if (number >= allocations.size())
    text << " is out of bounds: the GPU has no memory there";
  else if (allocations[number].data.empty())
    text << " is to memory that was freed";
  else
    text << " is out of bounds: it is at offset "
         << static_cast<int64_t>((address & kOffsetMask) - kAlignment)
         << " of an allocation of " << allocations[number].data.size();
  return text.str();
}

std::byte *resolve(const void *address, size_t bytes, size_t alignment) {
  const auto lock = lockEmulator();
  const auto number = reinterpret_cast<uint64_t>(address);
  std::byte *data = getMemory().find(number, bytes);
  if (bytes > 0 && (!data || (alignment > 1 && number % alignment != 0)))
    fail(getMemory().explain(number, bytes, alignment));
  return data;
}

} // namespace tuner::emulator
