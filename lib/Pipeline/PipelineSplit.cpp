#include "Pipeline/Steps.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_PIPELINESPLITPASS
#include "tuner/Pipeline/Passes.h.inc"
} // namespace tuner

using namespace tuner;

constexpr int64_t kMaxStages = 1024;
constexpr int64_t kMaxMicroBatches = 65536;
constexpr int64_t kMaxStagesTimesMicroBatches = int64_t{1} << 19;

static LogicalResult verifyCounts(Location loc, int64_t stages,
                                  int64_t microBatches) {
  if (stages < 1 || stages > kMaxStages)
    return emitError(loc) << "stages must be in [1, " << kMaxStages << "], got "
                          << stages;
  if (microBatches < 1 || microBatches > kMaxMicroBatches)
    return emitError(loc) << "micro-batches must be in [1, " << kMaxMicroBatches
                          << "], got " << microBatches;
  if (stages * microBatches > kMaxStagesTimesMicroBatches)
    return emitError(loc) << "stages times micro-batches must be at most "
                          << kMaxStagesTimesMicroBatches << ", got "
                          << stages * microBatches;
  return success();
}

static void warnOfCoupledRows(const Dataflow &dataflow, int64_t microBatches) {
  const auto *norm =
      llvm::find_if(dataflow.getLiveOps(), llvm::IsaPred<BatchNormOp>);
  if (microBatches > 1 && norm != dataflow.getLiveOps().end())
    emitWarning((*norm)->getLoc())
        << "tuner.batch_norm takes its statistics over one micro-batch, so "
        << microBatches << " of them do not train as one batch does";
}

FailureOr<PlanOp> tuner::buildPlan(ProgramOp program,
                                   const PipelineOptions &options) {
  Location loc = program.getLoc();
  if (failed(verifyCounts(loc, options.stages.value_or(1), 1)) ||
      failed(differentiate(program)))
    return failure();
  Dataflow dataflow(program);
  FailureOr<Placement> placement = placeOps(dataflow, options.stages);
  if (failed(placement))
    return failure();
  int64_t microBatches = options.microBatches.value_or(placement->stages);
  if (failed(verifyCounts(loc, placement->stages, microBatches)))
    return failure();
  warnOfCoupledRows(dataflow, microBatches);

  OpBuilder builder(program.getContext());
  builder.setInsertionPointAfter(program);
  auto plan = PlanOp::create(builder, loc, microBatches);
  plan.getBodyRegion().emplaceBlock();
  StageBuilders stages;
  for (int64_t index : llvm::seq(placement->stages))
    stages.emplace_back(plan, index);
  if (failed(outlineJobs(dataflow, *placement, stages))) {
    plan.erase();
    return failure();
  }
  shareTiedWeights(program, stages);
  if (LossScalerAttr scaler = program.getLossScalerAttr())
    addLossScaling(scaler.getSettings(), stages);
  for (StageBuilder &stage : stages)
    addUpdates(program.getOptimizer(), stage);
  SymbolTable symbols(program.getParentOp());
  for (StageBuilder &stage : stages)
    emitJobs(stage, placement->stages, options.schedule, symbols);
  program.erase();
  return plan;
}

FailureOr<PlanOp> tuner::getOrBuildPlan(ModuleOp module, StringRef user) {
  if (PlanOp plan = findPlan(module))
    return plan;
  FailureOr<ProgramOp> program = findProgram(module, user);
  if (failed(program))
    return failure();
  return buildPlan(*program, {.stages = 1});
}

namespace {
struct PipelineSplitPass
    : tuner::impl::PipelineSplitPassBase<PipelineSplitPass> {
  using Base::Base;

  void runOnOperation() final {
    if (failed(split(getOperation())))
      signalPassFailure();
  }

  LogicalResult split(ModuleOp module) {
    std::optional<planning::Schedule> order =
        planning::parseSchedule(schedule.getValue());
    if (!order)
      return emitError(module.getLoc())
             << "unknown schedule '" << schedule
             << "'; the schedules are 1f1b and fthenb (also called gpipe)";
    if (PlanOp plan = findPlan(module))
      return emitError(plan.getLoc(),
                       "--pipeline-split needs a program, but this is a plan "
                       "already; split the program that it was made from");
    FailureOr<ProgramOp> program = findProgram(module, "--pipeline-split");
    if (failed(program))
      return failure();

    auto readCount = [](int64_t count) {
      return count == 0 ? std::nullopt : std::optional(count);
    };
    return buildPlan(*program,
                     {readCount(stages), readCount(microBatches), *order});
  }
};
} // namespace
