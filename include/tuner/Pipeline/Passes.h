// Turns a program into sub-programs and a plan of jobs.

#ifndef TUNER_PIPELINE_PASSES_H
#define TUNER_PIPELINE_PASSES_H

#include "mlir/Pass/Pass.h"
#include "tuner/IR/Ops.h"
#include "tuner/Planning/Schedule.h"

namespace tuner {

struct PipelineOptions {
  /// By default as annotated, else 1.
  std::optional<int64_t> stages;
  /// By default as many as stages.
  std::optional<int64_t> microBatches;
  planning::Schedule schedule = planning::Schedule::OneForwardOneBackward;
};

/// What `--pipeline-split` does. On success the program is gone.
FailureOr<PlanOp> buildPlan(ProgramOp program, const PipelineOptions &options);

/// Returns the module's plan, after making one of one stage and one micro-batch
/// if it holds a program. Errors name `user`.
FailureOr<PlanOp> getOrBuildPlan(ModuleOp module, StringRef user);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tuner/Pipeline/Passes.h.inc"

} // namespace tuner

#endif // TUNER_PIPELINE_PASSES_H
