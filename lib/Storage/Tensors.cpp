#include "tuner/Storage/Tensors.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <string_view>

namespace tuner::storage {

namespace {

struct ElementInfo {
  std::string_view name;
  int64_t bytes;
};

} // namespace

static ElementInfo getInfo(ElementType type) {
  // In the order of `ElementType`.
  static constexpr auto kInfos = std::to_array<ElementInfo>({
      {.name = "bool", .bytes = 1},
      {.name = "u8", .bytes = 1},
      {.name = "i8", .bytes = 1},
      {.name = "i16", .bytes = 2},
      {.name = "i32", .bytes = 4},
      {.name = "i64", .bytes = 8},
      {.name = "bf16", .bytes = 2},
      {.name = "f16", .bytes = 2},
      {.name = "f32", .bytes = 4},
      {.name = "f64", .bytes = 8},
  });
  return kInfos[static_cast<size_t>(type)];
}

int64_t sizeOf(ElementType type) { return getInfo(type).bytes; }

int64_t TensorType::countElements() const {
  // The other axes of an empty tensor may have a product that overflows.
  if (std::ranges::count(shape, 0) != 0)
    return 0;
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

int64_t TensorType::countBytes() const {
  return countElements() * sizeOf(element);
}

std::string TensorType::str() const {
  std::string text(getInfo(element).name);
  text += '[';
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis != 0)
      text += ", ";
    text += std::to_string(shape[axis]);
  }
  return text + ']';
}

} // namespace tuner::storage
