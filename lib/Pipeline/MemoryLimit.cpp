// A stage's memory depends on its own choice alone, so one trial plan takes a
// step of the bisection on every stage.

#include "Pipeline/MemoryLimit.h"

#include "Analysis/Blocks.h"
#include "Analysis/Timeline.h"
#include "Pipeline/Recompute.h"
#include "Support/Quantities.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Remarks.h"
#include "tuner/Device/Device.h"

using namespace tuner;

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

/// The blocks, cut again where the stage changes.
static SegmentOps listSegments(const ForwardChain &chain,
                               const Placement &placement) {
  std::vector<size_t> cuts = findBlockCuts(chain);
  ArrayRef<Operation *> ops = chain.getOps();
  for (size_t position : llvm::seq<size_t>(1, ops.size()))
    if (placement.stageOf.at(ops[position]) !=
        placement.stageOf.at(ops[position - 1]))
      cuts.push_back(position);
  llvm::sort(cuts);
  return findRepeatableOps(chain, cuts);
}

namespace {

/// Looks for the lowest rung of one stage's ladder that fits.
struct Bisection {
  explicit Bisection(RecomputeLadder rungs)
      : ladder(std::move(rungs)), high(ladder.getTopRung() + 1) {}

  bool isOpen() const { return low < high; }
  bool fits() const { return high <= ladder.getTopRung(); }
  /// The one to try next, of which the first is no recompute, or the answer.
  size_t getRung() const {
    return low == 0 ? 0 : std::min(low + ((high - low) / 2), high);
  }
  void record(int64_t measured, int64_t limit) {
    if (measured <= limit) {
      high = getRung();
      bytes = measured;
      return;
    }
    low = getRung() + 1;
    if (!fits())
      bytes = std::min(bytes, measured);
  }

  RecomputeLadder ladder;
  size_t low = 0, high;
  /// Of the best rung that fits or, while none does, the least so far.
  int64_t bytes = std::numeric_limits<int64_t>::max();
};

} // namespace

static SmallVector<Operation *> listChosen(ArrayRef<Bisection> searches) {
  SmallVector<Operation *> chosen;
  for (const Bisection &search : searches)
    llvm::append_range(chosen, search.ladder.getChoice(search.getRung()));
  return chosen;
}

static LogicalResult
tryNextRungs(ProgramOp program, MutableArrayRef<Bisection> searches,
             int64_t limit,
             function_ref<FailureOr<PlanOp>(ProgramOp)> assemble) {
  IRMapping copies;
  OwningOpRef<ModuleOp> module =
      cast<ModuleOp>(program->getParentOp()->clone(copies));
  auto copy = cast<ProgramOp>(copies.lookup(program.getOperation()));
  repeatInBackward(
      Dataflow(copy),
      llvm::map_to_vector(listChosen(searches),
                          [&](Operation *op) { return copies.lookup(op); }));
  FailureOr<PlanOp> plan = assemble(copy);
  if (failed(plan))
    return failure();
  SymbolTable symbols(*module);
  for (auto [stage, search] : llvm::zip(plan->getOps<StageOp>(), searches)) {
    if (!search.isOpen())
      continue;
    FailureOr<Timeline> timeline = Timeline::build(stage, symbols);
    if (failed(timeline))
      return failure();
    search.record(timeline->arena.bytes, limit);
  }
  return success();
}

LogicalResult
tuner::recomputeToFit(const Dataflow &dataflow, const Placement &placement,
                      int64_t limit,
                      function_ref<FailureOr<PlanOp>(ProgramOp)> assemble) {
  ProgramOp program = dataflow.getProgram();
  FailureOr<Device> device = Device::getAttached(program.getParentOp());
  if (failed(device))
    return failure();
  ForwardChain chain(dataflow);
  annotate(chain.getOps(), placement);
  RecomputeLadder ladder(dataflow, listSegments(chain, placement),
                         getFlopsPerByte(*device, chain));
  std::vector<Bisection> searches;
  for (int64_t stage : llvm::seq(placement.stages))
    searches.emplace_back(ladder.filter(
        [&](Operation *op) { return placement.stageOf.at(op) == stage; }));
  while (llvm::any_of(searches, std::mem_fn(&Bisection::isOpen)))
    if (failed(tryNextRungs(program, searches, limit, assemble)))
      return failure();

  auto worst = std::ranges::max_element(searches, {}, &Bisection::bytes);
  if (!worst->fits())
    return emitError(program.getLoc())
           << "a rank of stage " << worst - searches.begin() << " needs "
           << formatBytes(static_cast<double>(worst->bytes)) << " ("
           << worst->bytes << " bytes) even with recompute, which is "
           << formatBytes(static_cast<double>(worst->bytes - limit))
           << " more than memory-limit; take fewer rows in a micro-batch, or "
           << "more stages, shards or tensor ranks";
  for (auto [stage, search] : llvm::enumerate(searches))
    remark::analysis(program.getLoc(),
                     remark::RemarkOpts::name("arena").category("recompute"))
        << remark::metric("stage", stage)
        << remark::metric("bytes", search.bytes);
  repeatInBackward(dataflow, listChosen(searches));
  return success();
}
