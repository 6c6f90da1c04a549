#include "tuner-c/Strategy.h"

#include "CAPI/Guard.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "tuner/Strategy/Builder.h"

using namespace tuner;

TunerError *tunerStrategyBuildPipeline(MlirModule module,
                                       MlirStringRef strategy, int64_t ranks,
                                       bool keepCompatible,
                                       MlirStringCallback print,
                                       void *userData) {
  MLIRContext *context = unwrap(module).getContext();
  return guard(context, [&]() -> LogicalResult {
    if (ranks < 0)
      return emitError(UnknownLoc::get(context))
             << "ranks must not be negative, got " << ranks;
    context->loadDialect<TunerDialect>();
    MetaOptimizerRegistry registry = MetaOptimizerRegistry::withBuiltins();
    FailureOr<Strategy> parsed = Strategy::parse(
        unwrap(strategy).str(), "strategy", registry.getKeys(), context);
    // Finding the program may adopt a function.
    OwningOpRef<ModuleOp> copy = unwrap(module).clone();
    FailureOr<ProgramFacts> facts = ProgramFacts::get(*copy);
    if (failed(parsed) || failed(facts))
      return failure();
    StrategyOptions options{keepCompatible};
    if (ranks > 0)
      options.ranks = ranks;
    FailureOr<StrategyPipeline> pipeline =
        buildStrategyPipeline(registry, std::move(*parsed), *facts, options);
    if (failed(pipeline))
      return failure();
    for (const StrategyPipeline::Drop &drop : pipeline->dropped)
      emitWarning(drop.loc) << "dropped '" << drop.name << "': " << drop.reason;
    print(wrap(StringRef(pipeline->str())), userData);
    return success();
  });
}
