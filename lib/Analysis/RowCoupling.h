// Finds where the rows of a micro-batch affect each other.

#ifndef TUNER_LIB_ANALYSIS_ROWCOUPLING_H
#define TUNER_LIB_ANALYSIS_ROWCOUPLING_H

#include "Analysis/Dataflow.h"

namespace tuner {

/// Returns the first forward op whose result for one row depends on others, or
/// null. Rows are followed through the factor maps, and are lost from sight at
/// an op that has none or only moves them. With one row, only a batch norm
/// shows.
Operation *findRowCoupling(const Dataflow &dataflow);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_ROWCOUPLING_H
