// From options to a layout, and from that to the plan.

#include "Analysis/RowCoupling.h"
#include "Pipeline/AutoLayout.h"
#include "Pipeline/MemoryLimit.h"
#include "Pipeline/Schedules.h"
#include "tuner/Transforms/Passes.h"

#include <cmath>

using namespace tuner;

constexpr int64_t kMaxStages = 1024;
constexpr int64_t kMaxMicroBatches = 65536;
constexpr int64_t kMaxStagesTimesMicroBatches = int64_t{1} << 19;

constexpr double kMaxEffort = 1000;

/// `chunks` are those of all stages.
static LogicalResult verifyCounts(ProgramOp program, int64_t chunks,
                                  int64_t microBatches) {
  Location loc = program.getLoc();
  if (chunks > kMaxStages)
    return emitError(loc) << "stages times chunks must be at most "
                          << kMaxStages << ", got " << chunks;
  if (microBatches < 1 || microBatches > kMaxMicroBatches)
    return emitError(loc) << "micro-batches must be in [1, " << kMaxMicroBatches
                          << "], got " << microBatches;
  int64_t rounds = countRounds(program);
  if (rounds > kMaxMicroBatches / microBatches)
    return emitError(loc) << "micro-batches times merged steps must be at most "
                          << kMaxMicroBatches << ", got " << microBatches
                          << " times " << rounds;
  if (chunks * microBatches * rounds > kMaxStagesTimesMicroBatches)
    return emitError(loc) << "stages times micro-batches must be at most "
                          << kMaxStagesTimesMicroBatches << ", got "
                          << chunks * microBatches * rounds
                          << " with all chunks and merged steps";
  return success();
}

static LogicalResult verifyOptions(const PipelineOptions &options,
                                   Location loc) {
  for (auto [name, count] : {std::pair("stages", options.stages),
                             std::pair("chunks", options.chunks)})
    if (count && (*count < 1 || *count > kMaxStages))
      return emitError(loc)
             << name << " must be in [1, " << kMaxStages << "], got " << *count;
  if (std::isnan(options.effort) || options.effort < 0 ||
      options.effort > kMaxEffort)
    return emitError(loc) << "effort must be in [0, 1000], got "
                          << options.effort;
  const auto *name = std::get_if<std::string>(&options.schedule);
  bool isAuto = name && StringRef(*name).equals_insensitive("auto");
  if (isAuto && options.cuts == Cuts::EvenBlocks)
    return emitError(
        loc, "schedule=auto chooses the cuts; take cuts=blocks or cuts=any");
  if (!isAuto && options.isLooped)
    return emitError(loc, "looped needs schedule=auto");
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

/// The lower of the split's and that of `--recompute`.
static std::optional<int64_t> getGivenLimit(ProgramOp program,
                                            const PipelineOptions &options) {
  auto recompute = program.getDeclared<RecomputeAttr>();
  if (!recompute)
    return options.memoryLimit;
  return std::min(recompute.getMemoryLimit(),
                  options.memoryLimit.value_or(recompute.getMemoryLimit()));
}

static void warnOfCoupledRows(const Dataflow &dataflow, int64_t inRound) {
  ProgramOp program = dataflow.getProgram();
  int64_t microBatches = inRound * countRounds(program) *
                         program.getMesh().countRanks(kReplicaAxes);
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

namespace {

/// Settles the cuts, the schedule and the recompute that the options ask for.
class LayoutChooser {
public:
  LayoutChooser(ProgramOp program, const PipelineOptions &options)
      : program(program), loc(program.getLoc()), options(options),
        dataflow(program), chain(dataflow) {}

  FailureOr<Layout> choose() {
    const auto *name = std::get_if<std::string>(&options.schedule);
    if (name && StringRef(*name).equals_insensitive("auto"))
      return chooseAutomatically();
    FailureOr<planning::Schedule> schedule =
        name ? generate(*name)
             : adopt(std::get<planning::Schedule>(options.schedule));
    if (failed(schedule))
      return failure();
    FailureOr<Placement> placement =
        annotated
            ? *annotated
            : balance(chain, std::ssize(planning::getPlacement(*schedule)),
                      options.cuts);
    if (failed(placement))
      return failure();
    Layout layout{std::move(*placement), std::move(*schedule)};
    if (auto recompute = program.getDeclared<RecomputeAttr>();
        recompute &&
        failed(recomputeToFit(chain, recompute.getMemoryLimit(), layout)))
      return failure();
    return layout;
  }

private:
  /// A single chunk ignores them.
  LogicalResult readAnnotations(std::optional<int64_t> chunks) {
    if (chunks == 1 || !isAnnotated(dataflow))
      return success();
    FailureOr<Placement> placement = followAnnotations(dataflow);
    if (succeeded(placement))
      annotated = std::move(*placement);
    return placement;
  }

  InFlightDiagnostic refuseAnnotations(int64_t stages, int64_t chunks) {
    InFlightDiagnostic error = emitError(loc) << "stages=" << stages;
    if (chunks > 1)
      error << " with chunks=" << chunks;
    return std::move(error) << " contradicts the tuner.stage annotations, "
                            << "which make " << annotated.value().chunks;
  }

  FailureOr<planning::PipelineShape> settleShape(int64_t chunks) {
    int64_t stages = options.stages.value_or(
        annotated ? std::max<int64_t>(annotated->chunks / chunks, 1) : 1);
    if (annotated && stages * chunks != annotated->chunks)
      return refuseAnnotations(stages, chunks);
    int64_t microBatches = options.microBatches.value_or(stages);
    if (failed(verifyCounts(program, stages * chunks, microBatches)))
      return failure();
    warnOfCoupledRows(dataflow, microBatches);
    return planning::PipelineShape{static_cast<int32_t>(stages),
                                   static_cast<int32_t>(chunks),
                                   static_cast<int32_t>(microBatches)};
  }

  FailureOr<planning::Schedule> generate(StringRef name) {
    FailureOr<planning::NamedSchedule> named = lookUpSchedule(name, loc);
    if (failed(named))
      return failure();
    int64_t chunks = options.chunks.value_or(named->defaultChunks);
    if (failed(readAnnotations(options.stages.value_or(0) * chunks)))
      return failure();
    FailureOr<planning::PipelineShape> shape = settleShape(chunks);
    if (failed(shape))
      return failure();
    llvm::Expected<planning::Schedule> schedule =
        generateSchedule(*named, *shape);
    if (!schedule)
      return emitError(loc, llvm::toString(schedule.takeError()));
    return std::move(*schedule);
  }

  FailureOr<planning::Schedule> adopt(const planning::Schedule &schedule) {
    int64_t stages = std::ssize(schedule);
    int64_t chunks = std::ssize(planning::getPlacement(schedule));
    int64_t microBatches = countMicroBatches(schedule);
    if (options.stages.value_or(stages) != stages ||
        options.microBatches.value_or(microBatches) != microBatches ||
        (options.chunks && *options.chunks * stages != chunks))
      return emitError(loc)
             << "the options contradict the schedule, which has " << stages
             << " stages, " << chunks << " chunks in all and " << microBatches
             << " micro-batches";
    if (failed(verifyCounts(program, chunks, microBatches)) ||
        failed(readAnnotations(chunks)))
      return failure();
    if (annotated && annotated->chunks != chunks)
      return refuseAnnotations(stages, chunks / stages);
    warnOfCoupledRows(dataflow, microBatches);
    return schedule;
  }

  FailureOr<Layout> chooseAutomatically() {
    constexpr int64_t kDefaultChunks = 2;
    FailureOr<std::optional<int64_t>> device =
        getDeviceMemory(program.getParentOp());
    if (failed(device) || failed(readAnnotations(options.stages)))
      return failure();
    int64_t chunks = options.stages.value_or(1) > 1 ? kDefaultChunks : 1;
    if (annotated)
      chunks = std::max<int64_t>(
          annotated->chunks / options.stages.value_or(annotated->chunks), 1);
    FailureOr<planning::PipelineShape> shape =
        settleShape(annotated && options.stages
                        ? std::min(chunks, options.chunks.value_or(chunks))
                        : options.chunks.value_or(chunks));
    if (failed(shape))
      return failure();
    std::optional<int64_t> limit = getGivenLimit(program, options);
    return chooseLayout(chain, annotated,
                        {*shape, options.cuts, limit ? limit : *device,
                         options.effort, options.isLooped});
  }

  ProgramOp program;
  Location loc;
  const PipelineOptions &options;
  Dataflow dataflow;
  ForwardChain chain;
  std::optional<Placement> annotated;
};

} // namespace

FailureOr<PlanOp> tuner::buildPlan(ProgramOp program,
                                   const PipelineOptions &options) {
  if (failed(verifyOptions(options, program.getLoc())) ||
      failed(verifyReplicas(program)) || failed(differentiate(program)))
    return failure();
  FailureOr<Layout> layout = LayoutChooser(program, options).choose();
  if (failed(layout))
    return failure();
  std::optional<int64_t> limit = getGivenLimit(program, options);
  FailureOr<PlanOp> plan = assemblePlan(program, *layout);
  if (succeeded(plan))
    plan->setMemoryLimit(limit);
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
