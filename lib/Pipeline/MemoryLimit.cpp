#include "Pipeline/MemoryLimit.h"

#include "Analysis/Blocks.h"
#include "Analysis/MemoryUse.h"
#include "Pipeline/Recompute.h"
#include "Support/Quantities.h"
#include "mlir/IR/Remarks.h"
#include "tuner/Device/Device.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

FailureOr<std::optional<int64_t>> tuner::getDeviceMemory(ModuleOp module) {
  FailureOr<Device> device = Device::getAttached(module);
  if (failed(device))
    return failure();
  return llvm::transformOptional(device->memory, [](double bytes) {
    return static_cast<int64_t>(std::min(bytes, 0x1p62));
  });
}

std::string tuner::describeShortage(const Prediction &prediction,
                                    int64_t limit) {
  size_t stage = prediction.findFullestStage();
  std::vector<MemoryUse> trace = traceMemory(prediction.stages[stage].timeline);
  const MemoryUse &peak = findPeak(trace);
  auto format = [](int64_t bytes) {
    return formatBytes(static_cast<double>(bytes));
  };
  return llvm::formatv(
      "a rank of stage {0} needs {1}, which is {2} more than the limit of {3} "
      "({4} is activations)",
      stage, format(prediction.getPeakBytes()),
      format(prediction.getPeakBytes() - limit), format(limit),
      format(peak.back()));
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

/// A stage's memory depends on its own choice alone, so one trial takes a step
/// of the bisection on every stage.
FailureOr<SmallVector<int64_t>>
tuner::chooseRecompute(const ForwardChain &chain, int64_t limit,
                       Layout &layout) {
  ProgramOp program = chain.getDataflow().getProgram();
  FailureOr<double> flopsPerByte = getFlopsPerByte(chain);
  if (failed(flopsPerByte))
    return failure();
  RecomputeLadder ladder(
      chain.getDataflow(),
      findRepeatableOps(chain, layout.placement, findBlockCuts(chain)),
      *flopsPerByte);
  std::vector<int32_t> hosts = planning::getPlacement(layout.schedule);
  std::vector<Bisection> searches;
  for (int64_t stage : llvm::seq(std::ssize(layout.schedule)))
    searches.emplace_back(ladder.filter([&](Operation *op) {
      return hosts[layout.placement.chunkOf.at(op)] == stage;
    }));
  while (llvm::any_of(searches, std::mem_fn(&Bisection::isOpen))) {
    layout.recomputed = listChosen(searches);
    FailureOr<Trial> trial = Trial::run(program, layout);
    if (failed(trial))
      return failure();
    for (auto [stage, search] : llvm::zip(trial->prediction.stages, searches))
      if (search.isOpen())
        search.record(stage.getPeakBytes(), limit);
  }
  if (llvm::all_of(searches, std::mem_fn(&Bisection::fits)))
    layout.recomputed = listChosen(searches);
  return llvm::map_to_vector(
      searches, [](const Bisection &search) { return search.bytes; });
}

LogicalResult tuner::recomputeToFit(const ForwardChain &chain, int64_t limit,
                                    Layout &layout) {
  FailureOr<SmallVector<int64_t>> peaks = chooseRecompute(chain, limit, layout);
  if (failed(peaks))
    return failure();
  Location loc = chain.getDataflow().getProgram().getLoc();
  if (const int64_t *worst = llvm::max_element(*peaks); *worst > limit)
    return emitError(loc)
           << "a rank of stage " << worst - peaks->begin() << " needs "
           << formatBytes(static_cast<double>(*worst)) << " (" << *worst
           << " bytes) even with recompute, which is "
           << formatBytes(static_cast<double>(*worst - limit))
           << " more than memory-limit; take fewer rows in a micro-batch, or "
           << "more stages, shards or tensor ranks";
  for (auto [stage, bytes] : llvm::enumerate(*peaks))
    remark::analysis(loc,
                     remark::RemarkOpts::name("peak").category("recompute"))
        << remark::metric("stage", stage) << remark::metric("bytes", bytes);
  return success();
}
