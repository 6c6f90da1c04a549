// Makes a plan measure the magnitudes of its forward values.

#ifndef TUNER_TRANSFORMS_RANGEPROBES_H
#define TUNER_TRANSFORMS_RANGEPROBES_H

#include "tuner/IR/Ops.h"
#include "tuner/Precision/Ranges.h"

namespace tuner {

/// Where the plan keeps its figures about one value.
struct RangeProbe {
  /// As in `Ranges`.
  std::string key;
  int64_t stage = 0;
  /// The labels of `tensor<f64>` state slots, for the finite magnitudes so far:
  /// the largest, their sum, and how many were not zero.
  std::string largest, sum, count;
};

/// Probes the float inputs, parameters and results of prologue and forward
/// jobs.
std::vector<RangeProbe> addRangeProbes(PlanOp plan);

} // namespace tuner

#endif // TUNER_TRANSFORMS_RANGEPROBES_H
