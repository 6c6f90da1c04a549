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

/// How much larger f32's exponent bias is than f16's, in the exponent's place.
constexpr uint32_t kF16Rebias = 112U << 23;

/// Does no arithmetic on subnormal f32, which is slow.
static float decodeF16(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = bits & 0x7fffU;
  uint32_t result = (magnitude << 13) + kF16Rebias;
  if (magnitude >= 0x7c00)
    result += kF16Rebias;
  if (magnitude < 0x0400)
    result = std::bit_cast<uint32_t>(
        static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  return std::bit_cast<float>(sign | result);
}

static uint16_t encodeF16(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000U;
  const float size = std::abs(value);
  const auto bits = std::bit_cast<uint32_t>(size);
  uint32_t result = (bits - kF16Rebias + 0xfff + ((bits >> 13) & 1)) >> 13;
  // The last place of 0.5 is that of a subnormal f16, so the sum rounds to one.
  if (size < 0x1p-14F)
    result =
        std::bit_cast<uint32_t>(size + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  if (size >= 0x1p16F)
    result = 0x7c00;
  return sign | (std::isnan(value) ? 0x7e00 : result);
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

TUNER_VECTOR_CLONES
void widenF16(const uint16_t *source, float *destination, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    destination[i] = decodeF16(source[i]);
}

TUNER_VECTOR_CLONES
void roundToF16(const float *source, uint16_t *destination, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    destination[i] = encodeF16(source[i]);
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
