// The arithmetic of collectives, which all transports share.

#ifndef TUNER_LIB_RUNTIME_REDUCTION_H
#define TUNER_LIB_RUNTIME_REDUCTION_H

#include "tuner/Runtime/Executable.h"

#include <span>

namespace tuner::runtime {

/// The same offset in several buffers.
struct Places {
  std::span<std::byte *const> buffers;
  int64_t offset = 0;
};

struct Reduction {
  bool isMax = false;
  ElementType element = ElementType::F32;
  /// Whether f32 terms, and then the result, are rounded to f16.
  bool roundsToF16 = false;
};

Reduction describeReduction(const StartCollective &collective,
                            const StartCollective::Part &part);

/// Combines `count` floats of each of the terms, in order, and writes them to
/// each of the results, which may be terms too. An element's bits depend on its
/// terms alone: all NaNs come out alike.
void reduce(const Reduction &reduction, Places terms, Places results,
            int64_t count);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_REDUCTION_H
