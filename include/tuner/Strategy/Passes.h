// The pass that runs what a strategy file asks for.

#ifndef TUNER_STRATEGY_PASSES_H
#define TUNER_STRATEGY_PASSES_H

#include "mlir/Pass/Pass.h"

namespace tuner {

class MetaOptimizerRegistry;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tuner/Strategy/Passes.h.inc"

/// Like the generated functions of these names, with other meta-optimizers than
/// the built-in ones.
std::unique_ptr<mlir::Pass>
createStrategyPass(StrategyPassOptions options,
                   std::shared_ptr<const MetaOptimizerRegistry> registry);
void registerStrategyPass(
    std::shared_ptr<const MetaOptimizerRegistry> registry);

} // namespace tuner

#endif // TUNER_STRATEGY_PASSES_H
