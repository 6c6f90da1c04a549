// Conversions between element types.

#ifndef TUNER_LIB_RUNTIME_CONVERSION_H
#define TUNER_LIB_RUNTIME_CONVERSION_H

#include "tuner/Runtime/Launch.h"

namespace tuner::runtime {

void widenBF16(const uint16_t *source, float *destination, int64_t count);
void widenF16(const uint16_t *source, float *destination, int64_t count);

/// These round to nearest, and ties to even.
void roundToBF16(const float *source, uint16_t *destination, int64_t count);
void roundToF16(const float *source, uint16_t *destination, int64_t count);

/// Whether both are integers or both floats, and `to` has each value of `from`.
bool widensExactly(ElementType from, ElementType to);

/// Copies elements, which need not be aligned, to a type that they widen to
/// exactly. Any boolean that is not 0 becomes 1.
void widen(ElementType from, const std::byte *source, ElementType to,
           std::byte *destination, int64_t count);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_CONVERSION_H
