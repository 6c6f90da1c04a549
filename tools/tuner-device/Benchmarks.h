// Times small programs, each of one kind of op, on this CPU.

#ifndef TUNER_TOOLS_TUNER_DEVICE_BENCHMARKS_H
#define TUNER_TOOLS_TUNER_DEVICE_BENCHMARKS_H

#include "Analysis/Work.h"

namespace tuner {

struct Measurement {
  Work work;
  /// The median of several runs.
  double seconds = 0;
};

/// Returns one for each launch of each program: forward, backward and update.
FailureOr<std::vector<Measurement>> runBenchmarks(MLIRContext &context);

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_DEVICE_BENCHMARKS_H
