#include "Analysis/Blocks.h"
#include "Analysis/Timeline.h"
#include "Pipeline/Recompute.h"
#include "Support/Quantities.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Remarks.h"
#include "tuner/Device/Device.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_RECOMPUTEPASS
#include "tuner/Pipeline/Passes.h.inc"
} // namespace tuner

using namespace tuner;

using Choice = SmallVector<Operation *>;

/// The arena of the one-stage plan that the program would give.
static FailureOr<int64_t> measureArena(ProgramOp program,
                                       const Choice &chosen) {
  IRMapping copies;
  OwningOpRef<ModuleOp> module =
      cast<ModuleOp>(program->getParentOp()->clone(copies));
  auto copy = cast<ProgramOp>(copies.lookup(program.getOperation()));
  repeatInBackward(Dataflow(copy),
                   llvm::map_to_vector(chosen, [&](Operation *op) {
                     return copies.lookup(op);
                   }));
  // The real plan will give these warnings.
  ScopedDiagnosticHandler quiet(program.getContext(), [](Diagnostic &each) {
    return success(each.getSeverity() == DiagnosticSeverity::Warning);
  });
  FailureOr<PlanOp> plan = buildPlan(copy, {.stages = 1});
  if (failed(plan))
    return failure();
  FailureOr<Timeline> timeline =
      Timeline::build(*plan->getOps<StageOp>().begin(), SymbolTable(*module));
  if (failed(timeline))
    return failure();
  return timeline->arena.bytes;
}

static double getFlopsPerByte(const Device &device, const ForwardChain &chain) {
  constexpr double kTypical = 100;
  bool isNarrow = llvm::any_of(chain.getOps(), [](Operation *op) {
    return isa<ContractionOpInterface>(op) &&
           typeOf(op->getOperand(0)).getElementTypeBitWidth() == 16;
  });
  std::optional<double> narrowRate =
      device.bf16.rate ? device.bf16.rate : device.fp16.rate;
  std::optional<double> rate = isNarrow ? narrowRate : device.f32Rate;
  return rate && device.memoryBandwidth ? *rate / *device.memoryBandwidth
                                        : kTypical;
}

/// Bisects the ladder for the lowest rung that fits.
static FailureOr<Choice> chooseToFit(const ForwardChain &chain, int64_t limit) {
  ProgramOp program = chain.getDataflow().getProgram();
  FailureOr<Device> device = Device::getAttached(program.getParentOp());
  if (failed(device))
    return failure();
  RecomputeLadder ladder(chain.getDataflow(),
                         findRepeatableOps(chain, findBlockCuts(chain)),
                         getFlopsPerByte(*device, chain));
  size_t low = 0;
  size_t high = ladder.getTopRung() + 1;
  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t fitted = 0;
  while (low < high) {
    size_t rung = low + ((high - low) / 2);
    FailureOr<int64_t> bytes = measureArena(program, ladder.getChoice(rung));
    if (failed(bytes))
      return failure();
    least = std::min(least, *bytes);
    if (*bytes > limit) {
      low = rung + 1;
      continue;
    }
    high = rung;
    fitted = *bytes;
  }
  if (high > ladder.getTopRung())
    return emitError(program.getLoc())
           << "a rank needs " << formatBytes(static_cast<double>(least)) << " ("
           << least << " bytes) even with recompute, which is more than "
           << "memory-limit; take fewer rows in a micro-batch, or divide the "
           << "model before --recompute";
  remark::analysis(program.getLoc(),
                   remark::RemarkOpts::name("arena").category("recompute"))
      << remark::metric("bytes", fitted);
  return ladder.getChoice(high);
}

namespace {
struct RecomputePass : tuner::impl::RecomputePassBase<RecomputePass> {
  using Base::Base;

  void runOnOperation() final {
    FailureOr<ProgramOp> program = findProgram(getOperation(), "--recompute");
    if (failed(program) || failed(run(*program)))
      signalPassFailure();
  }

  LogicalResult run(ProgramOp program) {
    if (!checkpoints.empty() && !memoryLimit.empty())
      return emitError(program.getLoc(),
                       "give checkpoints= or memory-limit=, not both");
    if (!program.getOps<BarrierOp>().empty())
      return emitError(program.getLoc(),
                       "the program recomputes already; run --recompute once");
    if (failed(differentiate(program)))
      return failure();
    Dataflow dataflow(program);
    FailureOr<Choice> chosen = choose(ForwardChain(dataflow));
    if (failed(chosen))
      return failure();
    if (repeatInBackward(dataflow, *chosen) == 0 && memoryLimit.empty())
      emitWarning(program.getLoc())
          << "--recompute changes nothing, since backward needs only what "
          << "passes between the "
          << (checkpoints.empty() ? "blocks" : "checkpoints")
          << "; name checkpoints that lie further apart";
    return success();
  }

  FailureOr<Choice> choose(const ForwardChain &chain) {
    if (!memoryLimit.empty()) {
      FailureOr<int64_t> limit =
          parseSize(memoryLimit, "memory-limit", getOperation().getLoc());
      if (failed(limit))
        return failure();
      return chooseToFit(chain, *limit);
    }
    FailureOr<std::vector<size_t>> cuts =
        checkpoints.empty() ? findBlockCuts(chain)
                            : findCheckpointCuts(chain, checkpoints);
    if (failed(cuts))
      return failure();
    SegmentOps segments = findRepeatableOps(chain, *cuts);
    Choice chosen;
    for (ArrayRef<Operation *> ops : ArrayRef(segments).drop_back())
      llvm::append_range(chosen, ops);
    return chosen;
  }
};
} // namespace
