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
LogicalResult outlineJobs(const PlanSource &source, const Placement &placement,
                          StageBuilders &stages);

/// Joins the gathers of sharded weights block by block, and from sharding stage
/// 2 on has the backward job scatter its gradients likewise.
void exchangeShardsByBlock(const PlanSource &source, StageBuilders &stages);

/// Moves the contractions that only make gradients of weights, and what depends
/// on them, from a chunk's backward job to a job of their own.
void splitBackward(StageBuilder &stage, int64_t chunk);

/// Gives each trainable parameter to one stage, which shares it with the others
/// that use it and collects their gradients.
void shareTiedWeights(const PlanSource &source, StageBuilders &stages);

/// Adds up the gradients of the stage's ranks, in buckets.
void synchronizeGradients(StageBuilder &stage);

/// Gives all replicas the mean of each buffer that the forward job assigns.
void synchronizeBuffers(StageBuilder &stage);

/// Unscales the gradients, has all ranks agree on whether any overflowed, and
/// adapts the scale.
void addLossScaling(const LossScaler &scaler, StageBuilders &stages);

/// Gives each stage the squared norm of all gradients.
void measureGradients(StageBuilders &stages);

/// Clips the stage's gradients and updates its parameters, unless it has an
/// overflow slot that says no.
void addUpdates(StageBuilder &stage);

/// Has the replicas average their weights when it is time to.
void addWeightAveraging(LocalSGDAttr method, StageBuilders &stages);

/// Finishes the stage's jobs, and lists them and its transfers in order. The
/// tasks run once for each of `rounds`.
void emitJobs(StageBuilder &stage, ArrayRef<planning::Task> tasks,
              int64_t rounds, SymbolTable &symbols);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_STEPS_H
