// Applies an assignment of precisions.

#ifndef TUNER_LIB_PRECISION_REWRITE_H
#define TUNER_LIB_PRECISION_REWRITE_H

#include "Precision/Assignment.h"

namespace tuner {

/// Casts `value` right after its definition, so that all of `uses` can share
/// the cast, and none repeats it in a loop. It leaves those as they are.
Value createCast(const PrecisionGraph &graph, Value value, Type element,
                 ArrayRef<OpOperand *> uses);

/// Gives a function the types of its arguments and of what it returns.
void updateSignature(FunctionOpInterface function);

/// Retypes values and inserts casts. The graph and the assignment are stale
/// afterwards.
void applyAssignment(const PrecisionGraph &graph,
                     const PrecisionAssignment &assignment);

} // namespace tuner

#endif // TUNER_LIB_PRECISION_REWRITE_H
