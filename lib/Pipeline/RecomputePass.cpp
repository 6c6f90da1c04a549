#include "Analysis/Blocks.h"
#include "Pipeline/Recompute.h"
#include "Support/Quantities.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_RECOMPUTEPASS
#include "tuner/Pipeline/Passes.h.inc"
} // namespace tuner

using namespace tuner;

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
    if (!program.getOps<BarrierOp>().empty() ||
        program.getDeclared<RecomputeAttr>())
      return emitError(program.getLoc(),
                       "the program recomputes already; run --recompute once");
    if (!memoryLimit.empty()) {
      FailureOr<int64_t> limit =
          parseSize(memoryLimit, "memory-limit", getOperation().getLoc());
      if (failed(limit))
        return failure();
      return program.declare(RecomputeAttr::get(&getContext(), *limit));
    }
    if (failed(differentiate(program)))
      return failure();
    Dataflow dataflow(program);
    FailureOr<SmallVector<Operation *>> chosen = choose(ForwardChain(dataflow));
    if (failed(chosen))
      return failure();
    if (repeatInBackward(dataflow, *chosen) == 0)
      emitWarning(program.getLoc())
          << "--recompute changes nothing, since backward needs only what "
          << "passes between the "
          << (checkpoints.empty() ? "blocks" : "checkpoints")
          << "; name checkpoints that lie further apart";
    return success();
  }

  FailureOr<SmallVector<Operation *>> choose(const ForwardChain &chain) {
    FailureOr<std::vector<size_t>> cuts =
        checkpoints.empty() ? findBlockCuts(chain)
                            : findCheckpointCuts(chain, checkpoints);
    if (failed(cuts))
      return failure();
    SegmentOps segments = findRepeatableOps(chain, *cuts);
    SmallVector<Operation *> chosen;
    for (ArrayRef<Operation *> ops : ArrayRef(segments).drop_back())
      llvm::append_range(chosen, ops);
    return chosen;
  }
};
} // namespace
