// What the readers of binary files share.

#ifndef TUNER_LIB_STORAGE_BYTES_H
#define TUNER_LIB_STORAGE_BYTES_H

#include "tuner/Storage/Tensors.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace tuner::storage {

/// Of a tensor in a file.
constexpr size_t kMaxRank = 32;

inline bool sizeOverflows(const TensorType &type) {
  int64_t bytes = sizeOf(type.element);
  return std::ranges::any_of(type.shape, [&](int64_t size) {
    return __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes);
  });
}

/// Takes little-endian fields from the front of some bytes, and throws `Error`
/// at their end.
class ByteReader {
public:
  explicit ByteReader(std::span<const std::byte> bytes) : rest(bytes) {}

  size_t size() const { return rest.size(); }

  std::span<const std::byte> takeBytes(uint64_t count) {
    if (count > rest.size())
      throw Error("it is truncated");
    const std::span<const std::byte> taken = rest.first(count);
    rest = rest.subspan(count);
    return taken;
  }
  std::string_view takeText(uint64_t count) {
    return {reinterpret_cast<const char *>(takeBytes(count).data()), count};
  }
  template <typename Number>
  Number take() {
    Number number = 0;
    std::memcpy(&number, takeBytes(sizeof(Number)).data(), sizeof(Number));
    return number;
  }
  ByteReader &skip(uint64_t count) {
    takeBytes(count);
    return *this;
  }

private:
  std::span<const std::byte> rest;
};

} // namespace tuner::storage

#endif // TUNER_LIB_STORAGE_BYTES_H
