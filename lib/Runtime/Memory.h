// The memory of arenas and scratch.

#ifndef TUNER_LIB_RUNTIME_MEMORY_H
#define TUNER_LIB_RUNTIME_MEMORY_H

#include "tuner/Runtime/Executable.h"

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
