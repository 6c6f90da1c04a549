// Turns a strategy into a textual pass pipeline.

#ifndef TUNER_STRATEGY_BUILDER_H
#define TUNER_STRATEGY_BUILDER_H

#include "tuner/Strategy/MetaOptimizer.h"

namespace tuner {

struct StrategyOptions {
  /// Drop as few methods as possible, where otherwise it would be an error.
  bool keepsCompatible = false;
  /// What the degrees must multiply to. A `dp_degree` of -1 takes what is left.
  std::optional<int64_t> ranks;
};

struct StrategyPipeline {
  struct Step {
    std::string name;
    std::vector<PassCall> calls;
    /// The calls, as `parsePassPipeline` takes them.
    std::string text;
  };
  struct Drop {
    std::string name, reason;
    Location loc;
  };

  /// The whole pipeline, as `--pass-pipeline` takes it.
  std::string str() const;

  /// Asks for exactly the applied methods, and builds the same pipeline.
  Strategy valid;
  /// In the order in which they run.
  std::vector<Step> applied;
  std::vector<Drop> dropped;
};

/// `strategy` must have the keys of `registry`. Faults are reported at the key
/// that causes them.
FailureOr<StrategyPipeline>
buildStrategyPipeline(const MetaOptimizerRegistry &registry, Strategy strategy,
                      const ProgramFacts &facts,
                      const StrategyOptions &options = {});

} // namespace tuner

#endif // TUNER_STRATEGY_BUILDER_H
