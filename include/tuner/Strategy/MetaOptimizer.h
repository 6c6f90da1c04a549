// The methods of training that a strategy can turn on.

#ifndef TUNER_STRATEGY_METAOPTIMIZER_H
#define TUNER_STRATEGY_METAOPTIMIZER_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/IR/Dialect.h"
#include "tuner/Strategy/Strategy.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace tuner {

/// What a meta-optimizer may know of the program.
struct ProgramFacts {
  /// Of the module's program. Reports one that is laid out on several ranks.
  static FailureOr<ProgramFacts> get(ModuleOp module);

  OptimizerKind optimizer = OptimizerKind::AdamW;
  /// The rows of a micro-batch, if the program has inputs.
  std::optional<int64_t> rows;
};

/// A registered pass, and where the values of its options come from.
struct PassCall {
  struct Option {
    std::string name;
    /// The path of the key that this option carries, if any.
    std::string key;
    /// By default that key's. An empty text or list leaves the option out.
    std::optional<StrategyValue> value;
  };

  std::string pass;
  std::vector<Option> options;
};

struct MetaOptimizer {
  /// Where no constraint says otherwise, passes run in this order and then by
  /// the meta-optimizer's name. What makes the plan follows all else.
  enum class Rewrites : uint8_t { Optimizer, Graph, Plan };

  /// The switch that turns it on.
  std::string name;
  Rewrites rewrites = Rewrites::Graph;
  /// Replicas would diverge without it, so it is never dropped.
  bool synchronizesGradients = false;
  /// Of compatible sets of one size, the one with the higher priorities stays.
  int priority = 0;
  /// The path of a degree that turns the switch on if it is above 1.
  std::string degreeKey;
  /// The keys of the section `<name>_configs`.
  StrategyKeys configs;
  /// Other meta-optimizers. A constraint holds where both are applied.
  std::vector<std::string> precedes, follows;
  /// Other meta-optimizers, each with the reason. One side's word is enough.
  std::map<std::string, std::string> conflicts;

  /// Optional. Says why it cannot apply, or returns nothing if it can.
  std::function<std::string(const Strategy &, const ProgramFacts &)>
      findObstacle;
  /// Optional. Reports settings that are wrong, which dropping does not excuse.
  std::function<LogicalResult(const Strategy &, const ProgramFacts &)> verify;
  std::function<std::vector<PassCall>(const Strategy &)> getPasses;
  /// Optional. Adds the dialects that those passes depend on.
  std::function<void(DialectRegistry &)> insertDialects;
};

class MetaOptimizerRegistry {
public:
  /// Has the keys that belong to no meta-optimizer, and nothing else.
  MetaOptimizerRegistry();
  static MetaOptimizerRegistry withBuiltins();

  /// Fails if a name is taken or malformed, or if there are no passes.
  llvm::Error add(MetaOptimizer method);

  ArrayRef<MetaOptimizer> getAll() const { return methods; }
  const StrategyKeys &getKeys() const { return keys; }

private:
  std::vector<MetaOptimizer> methods;
  StrategyKeys keys;
};

} // namespace tuner

#endif // TUNER_STRATEGY_METAOPTIMIZER_H
