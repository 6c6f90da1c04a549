// Rewrites a sub-program into what fusion and the libraries can take.

#ifndef TUNER_LIB_ANALYSIS_PRIMITIVES_H
#define TUNER_LIB_ANALYSIS_PRIMITIVES_H

#include "tuner/IR/Ops.h"

namespace tuner {

/// The 16-bit types that the libraries' contractions take.
enum class Libraries : uint8_t { BF16Only, WithFP16 };

/// Whether the op is another dialect's, and does not decompose.
bool isOpaque(Operation *op);

/// Leaves only fusible ops, and library calls on the types that the runtime
/// has, with nothing computed twice or in vain. Reports any op that cannot run.
LogicalResult lowerToPrimitives(SubprogramOp subprogram, Libraries libraries);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_PRIMITIVES_H
