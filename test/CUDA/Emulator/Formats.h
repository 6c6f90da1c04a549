// Conversions between double and the bits of narrower floating-point formats.

#ifndef TUNER_TEST_CUDA_EMULATOR_FORMATS_H
#define TUNER_TEST_CUDA_EMULATOR_FORMATS_H

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace tuner::emulator {

enum class Format : uint8_t { F16, BF16, F32, F64 };
enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

/// Bits above the format's are ignored.
inline double widen(uint64_t bits, Format format) {
  if (format == Format::F64)
    return std::bit_cast<double>(bits);
  if (format != Format::F16)
    return std::bit_cast<float>(
        static_cast<uint32_t>(format == Format::BF16 ? bits << 16 : bits));
  const uint64_t magnitude = bits & 0x7fff;
  // In a double's fields, the number is off only by the two biases.
  double value = std::bit_cast<double>(magnitude << 42) * 0x1p1008;
  if (magnitude >= 0x7c00)
    value = magnitude == 0x7c00 ? INFINITY : NAN;
  return bits & 0x8000 ? -value : value;
}

inline uint64_t narrow(double value, Format format,
                       Rounding rounding = Rounding::Nearest) {
  const auto bits = std::bit_cast<uint64_t>(value);
  if (format == Format::F64)
    return bits;
  const int width = format == Format::F32 ? 32 : 16;
  const int exponentBits = format == Format::F16 ? 5 : 8;
  const int fractionBits = width - 1 - exponentBits;
  const uint64_t signBit = uint64_t{1} << (width - 1);
  const uint64_t sign = std::signbit(value) ? signBit : 0;
  const uint64_t infinity = signBit - (uint64_t{1} << fractionBits);
  if (!std::isfinite(value))
    return std::isnan(value) ? signBit - 1 : sign | infinity;

  const auto field = static_cast<int>((bits >> 52) & 0x7ff);
  const uint64_t significand =
      (bits & ((uint64_t{1} << 52) - 1)) | (field ? uint64_t{1} << 52 : 0);
  // Counts from the least exponent of a normal number.
  const int exponent = field - 1023 + (1 << (exponentBits - 1)) - 2;
  const int shift = std::min(52 - fractionBits + std::max(-exponent, 0), 63);
  const uint64_t rest = significand & ((uint64_t{1} << shift) - 1);
  const uint64_t half = uint64_t{1} << (shift - 1);
  // The leading one, and a carry from rounding, each add to the exponent.
  uint64_t result =
      (static_cast<uint64_t>(std::max(exponent, 0)) << fractionBits) +
      (significand >> shift);
  if (rounding == Rounding::Nearest)
    result += rest > half || (rest == half && (result & 1));
  else if (rounding == (sign ? Rounding::Down : Rounding::Up))
    result += rest != 0;
  else
    result = std::min(result, infinity - 1);
  return sign | std::min(result, infinity);
}

} // namespace tuner::emulator

#endif // TUNER_TEST_CUDA_EMULATOR_FORMATS_H
