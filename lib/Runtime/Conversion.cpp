#include "Runtime/Conversion.h"

#include "Runtime/Vectorize.h"

#include <bit>
#include <cassert>
#include <cmath>
#include <cstring>

namespace tuner::runtime {

static float decodeBF16(uint16_t bits) {
  return std::bit_cast<float>(uint32_t{bits} << 16);
}

static float decodeF16(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = (bits & 0x7fffU) << 13;
  if (magnitude >= 0x7c00U << 13)
    return std::bit_cast<float>(sign | 0x7f800000U | magnitude);
  // The factor corrects the exponent's bias, of subnormals as well.
  return std::bit_cast<float>(sign | magnitude) * 0x1p112F;
}

static bool isFloat(ElementType type) {
  return type == ElementType::BF16 || type == ElementType::F16 ||
         type == ElementType::F32 || type == ElementType::F64;
}

template <typename From, typename To, typename Decode>
static void convertEach(const std::byte *source, std::byte *destination,
                        int64_t count, Decode decode) {
  for (int64_t i = 0; i < count; ++i) {
    From stored;
    std::memcpy(&stored, source + (i * sizeof(From)), sizeof(From));
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an i8 is a number.
    const auto value = static_cast<To>(decode(stored));
    std::memcpy(destination + (i * sizeof(To)), &value, sizeof(To));
  }
}

template <typename To>
static void widenTo(ElementType from, const std::byte *source,
                    std::byte *destination, int64_t count) {
  const auto same = [](auto value) { return value; };
  switch (from) {
  case ElementType::Bool:
    return convertEach<uint8_t, To>(source, destination, count,
                                    [](uint8_t byte) { return byte != 0; });
  case ElementType::U8:
    return convertEach<uint8_t, To>(source, destination, count, same);
  case ElementType::I8:
    return convertEach<int8_t, To>(source, destination, count, same);
  case ElementType::I16:
    return convertEach<int16_t, To>(source, destination, count, same);
  case ElementType::I32:
    return convertEach<int32_t, To>(source, destination, count, same);
  case ElementType::BF16:
    return convertEach<uint16_t, To>(source, destination, count, decodeBF16);
  case ElementType::F16:
    return convertEach<uint16_t, To>(source, destination, count, decodeF16);
  case ElementType::F32:
    return convertEach<float, To>(source, destination, count, same);
  case ElementType::I64:
  case ElementType::F64:
    assert(false && "no type is wider");
  }
}

TUNER_VECTOR_CLONES
void widenBF16(const uint16_t *source, float *destination, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    destination[i] = decodeBF16(source[i]);
}

TUNER_VECTOR_CLONES
void roundToBF16(const float *source, uint16_t *destination, int64_t count) {
  constexpr uint32_t kQuietBit = 0x00400000;
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<uint32_t>(source[i]);
    const uint32_t rounded = bits + 0x7fff + ((bits >> 16) & 1);
    destination[i] = (std::isnan(source[i]) ? bits | kQuietBit : rounded) >> 16;
  }
}

bool widensExactly(ElementType from, ElementType to) {
  return from == to ||
         (isFloat(from) == isFloat(to) && sizeOf(from) < sizeOf(to));
}

void widen(ElementType from, const std::byte *source, ElementType to,
           std::byte *destination, int64_t count) {
  assert(widensExactly(from, to));
  if (count == 0)
    return;
  if (to == ElementType::Bool)
    widenTo<uint8_t>(from, source, destination, count);
  else if (from == to)
    std::memcpy(destination, source, count * sizeOf(to));
  else if (to == ElementType::I16)
    widenTo<int16_t>(from, source, destination, count);
  else if (to == ElementType::I32)
    widenTo<int32_t>(from, source, destination, count);
  else if (to == ElementType::I64)
    widenTo<int64_t>(from, source, destination, count);
  else if (to == ElementType::F32)
    widenTo<float>(from, source, destination, count);
  else
    widenTo<double>(from, source, destination, count);
}

} // namespace tuner::runtime
