// `--check-plan`, which adds memory to what the verifier checks.

#include "Pipeline/MemoryLimit.h"
#include "Support/Quantities.h"

namespace tuner {
#define GEN_PASS_DEF_CHECKPLANPASS
#include "tuner/Pipeline/Passes.h.inc"
} // namespace tuner

using namespace tuner;

namespace {
struct CheckPlanPass : tuner::impl::CheckPlanPassBase<CheckPlanPass> {
  using Base::Base;

  void runOnOperation() final {
    markAllAnalysesPreserved();
    if (failed(check(getOperation())))
      signalPassFailure();
  }

  LogicalResult check(ModuleOp module) {
    PlanOp plan = findPlan(module);
    if (!plan)
      return emitError(module.getLoc(),
                       "--check-plan needs a plan; run --pipeline-split first");
    FailureOr<std::optional<int64_t>> limit = getDeviceMemory(module);
    if (failed(limit))
      return failure();
    if (plan.getMemoryLimit())
      *limit = plan.getMemoryLimit();
    if (!memoryLimit.empty()) {
      *limit = parseSize(memoryLimit, "memory-limit", module.getLoc());
      if (!*limit)
        return failure();
    }
    FailureOr<Prediction> prediction = predict(plan);
    if (failed(prediction))
      return failure();
    int64_t bytes = limit->value_or(prediction->getPeakBytes());
    if (prediction->getPeakBytes() > bytes)
      return emitError(plan.getLoc(), describeShortage(*prediction, bytes));
    return success();
  }
};
} // namespace
