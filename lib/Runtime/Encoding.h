// A bundle's step as CBOR.

#ifndef TUNER_LIB_RUNTIME_ENCODING_H
#define TUNER_LIB_RUNTIME_ENCODING_H

#include "tuner/Runtime/Bundle.h"

namespace tuner::runtime {

std::vector<uint8_t> encode(const Bundle &bundle);

/// Takes only what `encode` has made: offsets and indices are not checked.
/// Members that the writer's release did not have keep their defaults.
Bundle decode(std::span<const std::byte> bytes);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_ENCODING_H
