// Applies an assignment of precisions.

#ifndef TUNER_LIB_PRECISION_REWRITE_H
#define TUNER_LIB_PRECISION_REWRITE_H

#include "Precision/Assignment.h"

namespace tuner {

/// Retypes values and inserts casts. The graph and the assignment are stale
/// afterwards.
void applyAssignment(const PrecisionGraph &graph,
                     const PrecisionAssignment &assignment);

} // namespace tuner

#endif // TUNER_LIB_PRECISION_REWRITE_H
