// What tuner-run shows and writes.

#ifndef TUNER_TOOLS_TUNER_RUN_RESULTS_H
#define TUNER_TOOLS_TUNER_RUN_RESULTS_H

#include "tuner-run/Step.h"

namespace tuner {

struct History {
  int64_t firstStep = 1;
  std::vector<double> losses, stepSeconds;
  int64_t skippedSteps = 0;
  double compileSeconds = 0;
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

/// Prints, for each parameter, the L2 distance of the two gradients over the L2
/// norm of `reference`'s. Throws if the two have different parameters.
void printComparison(const runtime::Gradients &gradients,
                     const runtime::Gradients &reference, raw_ostream &stream);

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_RUN_RESULTS_H
