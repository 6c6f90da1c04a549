// Narrows the signatures that the user names.

#ifndef TUNER_LIB_PRECISION_SIGNATURES_H
#define TUNER_LIB_PRECISION_SIGNATURES_H

#include "Precision/Graph.h"

namespace tuner {

/// Puts casts on both sides of each f32 argument and result, for the assignment
/// to remove. On success the graph is stale, and on failure nothing changes.
LogicalResult narrowSignatures(ModuleOp module, ArrayRef<std::string> names,
                               const PrecisionGraph &graph);

} // namespace tuner

#endif // TUNER_LIB_PRECISION_SIGNATURES_H
