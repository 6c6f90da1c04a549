// Counts what a plan holds and does.

#ifndef TUNER_LIB_EXPORT_COUNTS_H
#define TUNER_LIB_EXPORT_COUNTS_H

#include "tuner/IR/Ops.h"

namespace tuner {

/// The sizes are doubles, since their sums can pass 2^63.
struct StageCounts {
  /// The elements of the trainable parameters that the stage updates.
  double parameters = 0;
  /// Of contractions, in one step: all, and those with 16-bit operands.
  double flops = 0, narrowFlops = 0;
  /// Read and written by casts between floats, in one run of each binding.
  double castBytes = 0;
  /// Kept from forward for backward, for one micro-batch.
  double savedBytes = 0;
  /// Sent to other stages for one micro-batch.
  double sentBytes = 0;
};

SmallVector<StageCounts> countStages(PlanOp plan);

/// The elements of all trainable parameters, those that no stage uses included.
double countTrainable(ModuleOp module);

} // namespace tuner

#endif // TUNER_LIB_EXPORT_COUNTS_H
