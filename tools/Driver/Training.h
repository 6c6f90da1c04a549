// The loop over the steps, with its progress, evaluations and checkpoints.

#ifndef TUNER_TOOLS_DRIVER_TRAINING_H
#define TUNER_TOOLS_DRIVER_TRAINING_H

#include "Driver/Results.h"

namespace tuner {

std::filesystem::path getCheckpointPath(const Flags &flags);

/// Throws if the loss of that step is NaN or infinite.
void checkLoss(const runtime::StepResult &result, int64_t step);

/// `gradients`, if given, become those of the first step that is not skipped.
History train(const Flags &flags, Step &step, Team &team,
              runtime::Gradients *gradients);

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_TRAINING_H
