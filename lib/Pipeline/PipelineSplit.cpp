#include "Analysis/Primitives.h"
#include "Pipeline/MemoryLimit.h"
#include "Pipeline/Schedules.h"
#include "Support/Quantities.h"
#include "llvm/ADT/StringSwitch.h"

namespace tuner {
#define GEN_PASS_DEF_PIPELINESPLITPASS
#include "tuner/Pipeline/Passes.h.inc"
} // namespace tuner

using namespace tuner;

static std::optional<int64_t> readCount(int64_t count) {
  return count == 0 ? std::nullopt : std::optional(count);
}

static bool hasOpaqueOps(PlanOp plan) {
  return llvm::any_of(
      plan.getParentOp().getOps<SubprogramOp>(), [](SubprogramOp subprogram) {
        return llvm::any_of(llvm::make_pointer_range(subprogram.getOps()),
                            isOpaque);
      });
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
    FailureOr<PipelineOptions> options = readOptions(module.getLoc());
    if (failed(options))
      return failure();
    if (PlanOp plan = findPlan(module))
      return emitError(plan.getLoc(),
                       "--pipeline-split needs a program, but this is a plan "
                       "already; split the program that it was made from");
    FailureOr<ProgramOp> program = findProgram(module, "--pipeline-split");
    if (failed(program))
      return failure();
    FailureOr<PlanOp> plan = buildPlan(*program, *options);
    if (failed(plan))
      return failure();
    bool isAuto = StringRef(schedule).equals_insensitive("auto");
    return checkMemory(*plan, isAuto ? std::nullopt : options->memoryLimit,
                       isAuto);
  }

  FailureOr<PipelineOptions> readOptions(Location loc) {
    PipelineOptions options{.stages = readCount(stages),
                            .microBatches = readCount(microBatches),
                            .chunks = readCount(chunks),
                            .effort = effort,
                            .isLooped = looped};
    auto places = llvm::StringSwitch<std::optional<Cuts>>(cuts)
                      .CaseLower("any", Cuts::Anywhere)
                      .CaseLower("blocks", Cuts::Blocks)
                      .CaseLower("even", Cuts::EvenBlocks)
                      .Default(std::nullopt);
    if (!places)
      return emitError(loc)
             << "cuts must be any, blocks or even, got '" << cuts << "'";
    options.cuts = *places;
    if (!memoryLimit.empty()) {
      options.memoryLimit = parseSize(memoryLimit, "memory-limit", loc);
      if (!options.memoryLimit)
        return failure();
    }
    if (!schedule.empty() && !scheduleFile.empty())
      return emitError(loc, "give schedule= or schedule-file=, not both");
    if (!schedule.empty())
      options.schedule = schedule.getValue();
    if (scheduleFile.empty())
      return options;
    FailureOr<planning::Schedule> given =
        readScheduleFile(scheduleFile, &getContext());
    if (failed(given))
      return failure();
    options.schedule = std::move(*given);
    return options;
  }

  /// The device's memory, which nobody asked to keep to, draws only a warning.
  static LogicalResult checkMemory(PlanOp plan, std::optional<int64_t> given,
                                   bool isAuto) {
    // A longer plan takes seconds to follow, which no warning is worth.
    constexpr int64_t kMaxUnasked = 1024;
    FailureOr<std::optional<int64_t>> device =
        getDeviceMemory(plan.getParentOp());
    if (failed(device))
      return failure();
    std::optional<int64_t> limit = given ? given : *device;
    bool isKnown = (isAuto || plan.getMemoryLimit()) &&
                   plan.getMemoryLimit().value_or(0) <= limit;
    if (!limit || (!given && (isKnown || plan.getMicroBatches() > kMaxUnasked ||
                              hasOpaqueOps(plan))))
      return success();
    FailureOr<Prediction> prediction = predict(plan);
    if (failed(prediction) || prediction->getPeakBytes() <= *limit)
      return prediction;
    (given ? emitError(plan.getLoc()) : emitWarning(plan.getLoc()))
        << describeShortage(*prediction, *limit)
        << "; schedule=auto or --recompute can keep to a memory-limit";
    return failure(given.has_value());
  }
};
} // namespace
