// The memory of arenas and scratch.

#ifndef TUNER_LIB_RUNTIME_MEMORY_H
#define TUNER_LIB_RUNTIME_MEMORY_H

#include "Runtime/Reduction.h"

#include <functional>

namespace tuner::runtime {

constexpr int64_t divideUp(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t roundUp(int64_t value, int64_t multiple) {
  return divideUp(value, multiple) * multiple;
}

/// Zeroed memory that is aligned to a page, and on huge pages if possible.
class PageBuffer {
public:
  /// `purpose` completes the error "cannot allocate N bytes for ...".
  PageBuffer(int64_t bytes, const std::string &purpose);

  std::byte *data() const { return pages.get(); }

private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte *address) const;
  };
  std::unique_ptr<std::byte, Unmap> pages;
};

/// The memory of the host or of a GPU. What is done to it happens in the order
/// of the calls, but on a GPU only later, unless a call says that it waits.
class Memory {
public:
  virtual ~Memory() = default;

  /// Returns zeros. `purpose` completes "cannot allocate N bytes for ...".
  virtual std::shared_ptr<std::byte> allocate(int64_t bytes,
                                              const std::string &purpose) = 0;

  /// The two may be the same.
  virtual void copy(const std::byte *source, std::byte *destination,
                    int64_t bytes) = 0;
  virtual void zero(std::byte *destination, int64_t bytes) = 0;
  virtual void reduce(const Reduction &reduction, Places terms, Places results,
                      int64_t count) = 0;

  /// Waits, and returns where the host can read the bytes until the next call.
  virtual const std::byte *read(const std::byte *source, int64_t bytes) = 0;
  /// Waits, and lets the host change the bytes.
  virtual void modify(std::byte *destination, int64_t bytes,
                      const std::function<void(std::byte *)> &change) = 0;
};

Memory &getHostMemory();

/// Places aligned parts one after another.
class ScratchLayout {
public:
  Offset add(int64_t partBytes) {
    const Offset offset = bytes;
    bytes += roundUp(partBytes, kAlignment);
    return offset;
  }
  Offset addFloats(int64_t count) {
    return add(count * int64_t{sizeof(float)});
  }

  int64_t getBytes() const { return bytes; }

private:
  int64_t bytes = 0;
};

inline float *getFloats(std::byte *base, Offset offset) {
  return reinterpret_cast<float *>(base + offset);
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_MEMORY_H
