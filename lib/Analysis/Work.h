// What a launch or a collective does, on any device.

#ifndef TUNER_LIB_ANALYSIS_WORK_H
#define TUNER_LIB_ANALYSIS_WORK_H

#include "Analysis/Routine.h"

namespace tuner {

struct Work {
  enum class Format : uint8_t { F32, BF16, FP16 };

  /// The arithmetic of an op, which only a contraction has.
  static Work get(Operation *op);

  /// Without what a causal mask skips.
  double flops = 0;
  /// The elements that a contraction makes.
  double outputs = 0;
  bool isAttention = false, isConvolution = false;
  Format format = Format::F32;
  /// Its memory traffic.
  double bytes = 0;
  /// The arithmetic of what is no contraction, in units of one addition.
  double operations = 0;
};

/// That of a launch other than a collective.
struct LaunchWork : Work {
  LaunchWork(const Routine &routine, size_t launch);

  /// Names it in a profile. Equal work has equal keys in every process.
  std::string getKey() const;

  /// Null for a copy.
  const Group *group = nullptr;
  int64_t scratchBytes = 0;
};

struct Collective {
  static Collective get(ExchangeOp exchange);

  /// Of the whole.
  double bytes = 0;
  /// Whether it both scatters and gathers.
  bool isAllReduce = false;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_WORK_H
