// What a run shows and writes.

#ifndef TUNER_TOOLS_DRIVER_RESULTS_H
#define TUNER_TOOLS_DRIVER_RESULTS_H

#include "Driver/Step.h"

namespace tuner {

struct History {
  int64_t firstStep = 1;
  std::vector<double> losses, stepSeconds;
  int64_t skippedSteps = 0;
  double compileSeconds = 0;
  /// 0 if the run has made no step.
  double lastStepSeconds = 0;
  std::vector<int64_t> peakBytes;
  std::vector<Score> scores;
  /// The one that stopped the run, if any.
  int signal = 0;
};

/// The JSON of `--report`.
std::string encodeReport(const History &history);

/// Throws if a gradient is NaN or infinite somewhere.
void checkFinite(const runtime::Gradients &gradients);

/// The safetensors file of `--save-gradients`.
std::string encodeGradients(const runtime::Gradients &gradients);

/// Lists, for each parameter, the L2 distance of the two gradients over the L2
/// norm of `reference`'s. Throws if the two have different parameters.
std::string describeDifferences(const runtime::Gradients &gradients,
                                const runtime::Gradients &reference);

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_RESULTS_H
