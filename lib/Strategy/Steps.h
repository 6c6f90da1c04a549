// The steps of building a pipeline, in their order.

#ifndef TUNER_LIB_STRATEGY_STEPS_H
#define TUNER_LIB_STRATEGY_STEPS_H

#include "tuner/Strategy/Builder.h"

namespace tuner {

using Methods = SmallVector<const MetaOptimizer *>;

/// Leaves one key for each degree, and a switch that is on for each method that
/// is asked for. Refuses contradictions and what tuner lacks, and warns of
/// settings that have no effect.
LogicalResult resolveStrategy(const MetaOptimizerRegistry &registry,
                              Strategy &strategy, std::optional<int64_t> ranks);

/// Returns the methods to apply. If `dropped` is null, that is all which are
/// on.
FailureOr<Methods> selectMethods(const MetaOptimizerRegistry &registry,
                                 const Strategy &strategy,
                                 const ProgramFacts &facts,
                                 std::vector<StrategyPipeline::Drop> *dropped);

/// Sorts by the methods' constraints, or reports a cycle among them.
FailureOr<Methods> orderMethods(Methods methods, const Strategy &strategy);

/// Writes `pass{name=value ...}`, or reports text that MLIR would misread.
FailureOr<std::string> formatCall(const PassCall &call,
                                  const Strategy &strategy);

} // namespace tuner

#endif // TUNER_LIB_STRATEGY_STEPS_H
