#include "Analysis/RowCoupling.h"
#include "Pipeline/MemoryLimit.h"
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

/// Checks what the declarations need of each other, now that all are there.
static LogicalResult verifyReplicas(ProgramOp program) {
  MeshAttr mesh = program.getMesh();
  auto require = [&](Attribute declared, int64_t replicas, StringRef method) {
    if (!declared || replicas > 1)
      return success();
    emitError(program.getLoc())
        << method << " needs replicas; add --data-parallel with a degree of 2 "
        << "or more";
    return failure();
  };
  return success(
      succeeded(require(program.getDeclared<FP16AllReduceAttr>(),
                        mesh.countRanks(kReplicaAxes), "fp16_allreduce")) &&
      succeeded(require(program.getDeclared<LocalSGDAttr>(), mesh.getData(),
                        "localsgd")) &&
      succeeded(
          require(program.getDeclared<DGCAttr>(), mesh.getData(), "dgc")));
}

static void warnOfCoupledRows(const Dataflow &dataflow, int64_t microBatches) {
  Operation *op = microBatches > 1 ? findRowCoupling(dataflow) : nullptr;
  if (!op)
    return;
  InFlightDiagnostic warning = emitWarning(op->getLoc());
  if (FlatSymbolRefAttr buffer = dataflow.getChangingBuffer(op))
    warning << "the loss depends on " << buffer << ", which changes with each";
  else
    warning << op->getName().getStringRef()
            << (isa<BatchNormOp>(op) ? " takes its statistics over one"
                                     : " mixes the rows of one");
  warning << " micro-batch, so " << microBatches
          << " of them do not train as one batch does";
}

/// Adds what follows the last backward job: reduce, unscale, check for an
/// overflow, clip and update.
static void addEndOfStep(const PlanSource &source, StageBuilders &stages) {
  shareTiedWeights(source, stages);
  llvm::for_each(stages, synchronizeGradients);
  llvm::for_each(stages, synchronizeBuffers);
  if (LossScalerAttr scaler = source.dataflow.getProgram().getLossScalerAttr())
    addLossScaling(scaler.getSettings(), stages);
  if (source.getDeclared<GradientClipAttr>())
    measureGradients(stages);
  llvm::for_each(stages, addUpdates);
  if (auto method = source.getDeclared<LocalSGDAttr>())
    addWeightAveraging(method, stages);
}

static int64_t countRounds(ProgramOp program) {
  auto merge = program.getDeclared<GradientMergeAttr>();
  return merge ? merge.getSteps() : 1;
}

static FailureOr<PlanOp> assemble(const Dataflow &dataflow,
                                  const Placement &placement,
                                  int64_t microBatches,
                                  planning::Schedule schedule) {
  ProgramOp program = dataflow.getProgram();
  PlanSource source(dataflow);
  OpBuilder builder(program.getContext());
  builder.setInsertionPointAfter(program);
  auto plan =
      PlanOp::create(builder, program.getLoc(), microBatches,
                     source.mesh.countRanks() > 1 ? source.mesh : nullptr);
  plan.getBodyRegion().emplaceBlock();
  StageBuilders stages;
  for (int64_t index : llvm::seq(placement.stages))
    stages.emplace_back(source, plan, index);
  if (failed(outlineJobs(source, placement, stages))) {
    plan.erase();
    return failure();
  }
  exchangeShardsByBlock(source, stages);
  addEndOfStep(source, stages);
  for (StageBuilder &stage : stages)
    emitJobs(stage, placement.stages, schedule, countRounds(program),
             source.symbols);
  program.erase();
  return plan;
}

FailureOr<PlanOp> tuner::buildPlan(ProgramOp program,
                                   const PipelineOptions &options) {
  Location loc = program.getLoc();
  if (failed(verifyCounts(loc, options.stages.value_or(1), 1)) ||
      failed(verifyReplicas(program)) || failed(differentiate(program)))
    return failure();
  Dataflow dataflow(program);
  FailureOr<Placement> placement = placeOps(dataflow, options.stages);
  if (failed(placement))
    return failure();
  int64_t microBatches = options.microBatches.value_or(placement->stages);
  int64_t rounds = countRounds(program);
  if (failed(verifyCounts(loc, placement->stages, microBatches)))
    return failure();
  if (rounds > kMaxMicroBatches / microBatches)
    return emitError(loc) << "micro-batches times merged steps must be at most "
                          << kMaxMicroBatches << ", got " << microBatches
                          << " times " << rounds;
  microBatches *= rounds;
  if (failed(verifyCounts(loc, placement->stages, microBatches)))
    return failure();
  warnOfCoupledRows(dataflow,
                    microBatches * program.getMesh().countRanks(kReplicaAxes));

  auto recompute = program.getDeclared<RecomputeAttr>();
  if (!recompute)
    return assemble(dataflow, *placement, microBatches, options.schedule);
  auto assembleAnnotated = [&](ProgramOp each) -> FailureOr<PlanOp> {
    Dataflow rewritten(each);
    FailureOr<Placement> annotated = placeOps(rewritten, std::nullopt);
    if (failed(annotated))
      return failure();
    return assemble(rewritten, *annotated, microBatches, options.schedule);
  };
  if (failed(recomputeToFit(dataflow, *placement, recompute.getMemoryLimit(),
                            assembleAnnotated)))
    return failure();
  return assembleAnnotated(program);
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
