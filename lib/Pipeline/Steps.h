// The steps that fill a plan's stages, in the order in which they are taken.

#ifndef TUNER_LIB_PIPELINE_STEPS_H
#define TUNER_LIB_PIPELINE_STEPS_H

#include "Pipeline/Placement.h"
#include "Pipeline/StageBuilder.h"
#include "tuner/Planning/Schedule.h"

#include <deque>

namespace tuner {

using StageBuilders = std::deque<StageBuilder>;

/// Copies the program's ops into the prologue, count, forward and backward
/// jobs, and routes values between them. Each stage gets slots of its own for
/// the parameters and gradients that it touches.
LogicalResult outlineJobs(const Dataflow &dataflow, const Placement &placement,
                          StageBuilders &stages);

/// Gives each trainable parameter to one stage, which shares it with the others
/// that use it and collects their gradients.
void shareTiedWeights(ProgramOp program, StageBuilders &stages);

/// Unscales the gradients, has the stages agree on whether any overflowed, and
/// adapts the scale.
void addLossScaling(const LossScaler &scaler, StageBuilders &stages);

/// Updates the stage's parameters, unless it has an overflow slot that says no.
void addUpdates(OptimizerAttr optimizer, StageBuilder &stage);

/// Finishes the stage's jobs, and lists them and its transfers in order.
void emitJobs(StageBuilder &stage, int64_t stages, planning::Schedule schedule,
              SymbolTable &symbols);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_STEPS_H
