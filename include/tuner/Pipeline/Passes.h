// Turns a program into sub-programs and a plan of jobs.

#ifndef TUNER_PIPELINE_PASSES_H
#define TUNER_PIPELINE_PASSES_H

#include "mlir/Pass/Pass.h"
#include "tuner/IR/Ops.h"
#include "tuner/Planning/Schedule.h"

#include <variant>

namespace tuner {

/// Where a model may be cut.
enum class Cuts : uint8_t {
  /// Before any contraction.
  Anywhere,
  /// Before and after its repeated blocks, as frameworks can.
  Blocks,
  /// Between blocks only. A named schedule gives each chunk as many.
  EvenBlocks
};

struct PipelineOptions {
  /// By default as annotated, else 1.
  std::optional<int64_t> stages;
  /// By default as many as stages.
  std::optional<int64_t> microBatches;
  /// On each stage, and under `auto` the most. By default the schedule's own.
  std::optional<int64_t> chunks;
  /// A registered name or `auto`, or one that has passed `checkSchedule`.
  std::variant<std::string, planning::Schedule> schedule = "1f1b";
  Cuts cuts = Cuts::Anywhere;
  /// For `auto`. The limit is in bytes, and by default the device's.
  std::optional<int64_t> memoryLimit;
  double effort = 1;
  /// Keeps `auto` to chunks that go round the stages.
  bool isLooped = false;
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
