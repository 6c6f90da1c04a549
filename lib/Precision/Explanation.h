// Tells the user what was decided, and why.

#ifndef TUNER_LIB_PRECISION_EXPLANATION_H
#define TUNER_LIB_PRECISION_EXPLANATION_H

#include "Precision/Assignment.h"

namespace tuner {

/// Emits a remark for each op and one for the totals, if the context collects
/// remarks, and writes a table to `table`, if that is not null.
void explain(const PrecisionGraph &graph, const PrecisionAssignment &assignment,
             NarrowType type, Location loc, raw_ostream *table);

} // namespace tuner

#endif // TUNER_LIB_PRECISION_EXPLANATION_H
