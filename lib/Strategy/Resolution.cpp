// Paddle has up to three places for a degree. This brings them to one.

#include "Strategy/Keys.h"
#include "Strategy/Steps.h"
#include "llvm/Support/MathExtras.h"

using namespace tuner;

/// Moves a count from `alias` to `path`. A default states nothing, so that a
/// file may list every field.
static LogicalResult merge(Strategy &strategy, StringRef alias, StringRef path,
                           bool isStated) {
  int64_t value = strategy.get<int64_t>(alias);
  Location loc = strategy.getLoc(alias);
  strategy.reset(alias);
  if (!isStated)
    return success();
  int64_t other = strategy.get<int64_t>(path);
  if (strategy.isChanged(path) && other != value) {
    InFlightDiagnostic error = emitError(loc);
    error << "'" << alias << "' is " << value << ", but '" << path << "' is "
          << other;
    error.attachNote(strategy.getLoc(path)) << "the other is given here";
    return error;
  }
  strategy.set(path, value, loc);
  return success();
}

static LogicalResult merge(Strategy &strategy, StringRef alias,
                           StringRef path) {
  return merge(strategy, alias, path, strategy.isChanged(alias));
}

static bool isOn(const Strategy &strategy, StringRef name) {
  return strategy.isGiven(name) && strategy.get<bool>(name);
}

/// Whether the registry has this method, and its switch or degree asks for it.
static bool isAsked(const Strategy &strategy, StringRef name,
                    StringRef degree) {
  return isOn(strategy, name) || (strategy.getKeys().contains(name) &&
                                  strategy.get<int64_t>(degree) > 1);
}

static void turnOn(Strategy &strategy, StringRef name, StringRef cause) {
  if (isOn(strategy, name))
    return;
  if (strategy.isGiven(name))
    emitWarning(strategy.getLoc(name))
        << "'" << name << "' is off, but '" << cause << "' turns it on";
  strategy.set(name, true, strategy.getLoc(cause));
}

/// Paddle's sharding merges gradients by itself, unless it has a pipeline.
static LogicalResult resolveShardedMerge(Strategy &strategy) {
  constexpr StringRef kSteps = "sharding_configs.gradient_merge_acc_step";
  if (!strategy.isChanged(kSteps))
    return success();
  if (strategy.get<int64_t>(kPipelineDegree) > 1) {
    emitWarning(strategy.getLoc(kSteps))
        << "'" << kSteps << "' has no effect with a pipeline; use "
        << "'gradient_merge' or 'pipeline_configs.accumulate_steps'";
    strategy.reset(kSteps);
    return success();
  }
  turnOn(strategy, "gradient_merge", kSteps);
  return merge(strategy, kSteps, "gradient_merge_configs.k_steps");
}

static LogicalResult resolveSharding(Strategy &strategy) {
  if (!isAsked(strategy, "sharding", kShardingDegree))
    return success();
  // This default is 8, which a file that turns the switch on may well mean.
  constexpr StringRef kDegree = "sharding_configs.sharding_degree";
  if (!strategy.isGiven(kDegree) && !strategy.isGiven(kShardingDegree))
    strategy.set(kDegree, strategy.getValue(kDegree),
                 strategy.getLoc("sharding"));
  bool isStated = isOn(strategy, "sharding") ? strategy.isGiven(kDegree)
                                             : strategy.isChanged(kDegree);
  return failure(
      failed(merge(strategy, kDegree, kShardingDegree, isStated)) ||
      failed(merge(strategy, "sharding_configs.dp_degree", kDataDegree)) ||
      failed(merge(strategy, "sharding_configs.mp_degree", kTensorDegree)) ||
      failed(merge(strategy, "sharding_configs.pp_degree", kPipelineDegree)) ||
      failed(resolveShardedMerge(strategy)));
}

constexpr std::array kOtherDegrees = {kShardingDegree, kTensorDegree,
                                      kPipelineDegree};

static LogicalResult resolveDataDegree(Strategy &strategy,
                                       std::optional<int64_t> ranks) {
  int64_t data = strategy.get<int64_t>(kDataDegree);
  Location loc = strategy.getLoc(kDataDegree);
  if (data == 0)
    return emitError(loc) << "'" << kDataDegree
                          << "' must be -1 or at least 1, got 0";
  if (!ranks && data < 0 && strategy.isGiven(kDataDegree) &&
      llvm::any_of(
          kOtherDegrees,
          [&](StringRef path) { return strategy.isChanged(path); }))
    emitWarning(loc) << "'" << kDataDegree << "' is -1, which without ranks= "
                     << "means 1";
  if (!ranks)
    return success();
  if (isOn(strategy, "pipeline") && !strategy.isGiven(kPipelineDegree))
    return emitError(strategy.getLoc("pipeline"))
           << "ranks= needs the number of stages, in '" << kPipelineDegree
           << "'";
  uint64_t others = 1;
  for (StringRef path : kOtherDegrees)
    others =
        llvm::SaturatingMultiply<uint64_t>(others, strategy.get<int64_t>(path));
  auto left = static_cast<int64_t>(*ranks / others);
  if (*ranks < 1 || *ranks % others != 0)
    return emitError(loc) << "ranks=" << *ranks << " is not a multiple of "
                          << others << ", the product of the sharding, tensor "
                          << "and pipeline degrees, which are "
                          << strategy.get<int64_t>(kShardingDegree) << ", "
                          << strategy.get<int64_t>(kTensorDegree) << " and "
                          << strategy.get<int64_t>(kPipelineDegree);
  if (data > 0 && data != left)
    return emitError(loc) << "'" << kDataDegree << "' is " << data
                          << ", but ranks=" << *ranks << " leaves " << left;
  strategy.set(kDataDegree, left, loc);
  return success();
}

static void followDegree(Strategy &strategy, const MetaOptimizer &method) {
  if (strategy.get<int64_t>(method.degreeKey) > 1) {
    turnOn(strategy, method.name, method.degreeKey);
    return;
  }
  // A plan of one stage still has micro-batches.
  if (!isOn(strategy, method.name) ||
      method.rewrites == MetaOptimizer::Rewrites::Plan)
    return;
  emitWarning(strategy.getLoc(method.name))
      << "'" << method.name << "' has no effect, because its degree is 1";
  strategy.reset(method.name);
}

static void discardIdleConfigs(Strategy &strategy) {
  for (const std::string &path : strategy.getGiven()) {
    StringRef name = StringRef(path).split('.').first;
    if (!name.consume_back("_configs") || !strategy.getKeys().contains(name) ||
        strategy.get<bool>(name))
      continue;
    if (strategy.isChanged(path) && !strategy.getKeys().at(path).isInert)
      emitWarning(strategy.getLoc(path))
          << "'" << path << "' has no effect, because '" << name
          << "' is off; add `" << name << ": true`";
    strategy.reset(path);
  }
}

static LogicalResult refuseUnimplemented(const Strategy &strategy) {
  bool isRefused = false;
  auto refuse = [&](StringRef path, StringRef feature) {
    emitError(strategy.getLoc(path)) << "'" << path << "' asks for " << feature
                                     << ", which tuner does not implement";
    isRefused = true;
  };
  // Paddle's default is on, with steps of -1 that keep it from applying.
  // Turning it on there sets the steps to 0.
  constexpr StringRef kSteps = "a_sync_configs.k_steps";
  if (strategy.get<bool>("a_sync") &&
      (strategy.isGiven(kSteps) ? strategy.get<int64_t>(kSteps) >= 0
                                : strategy.isGiven("a_sync")))
    refuse(strategy.isGiven("a_sync") ? "a_sync" : kSteps,
           "the parameter server");
  for (const std::string &path : strategy.getGiven()) {
    const std::string &feature = strategy.getKeys().at(path).missingFeature;
    if (!feature.empty() && strategy.isChanged(path))
      refuse(path, feature);
  }
  return failure(isRefused);
}

LogicalResult tuner::resolveStrategy(const MetaOptimizerRegistry &registry,
                                     Strategy &strategy,
                                     std::optional<int64_t> ranks) {
  if (failed(resolveSharding(strategy)) ||
      (isAsked(strategy, "tensor_parallel", kTensorDegree) &&
       failed(merge(strategy, "tensor_parallel_configs.tensor_parallel_degree",
                    kTensorDegree))) ||
      failed(resolveDataDegree(strategy, ranks)))
    return failure();
  for (const MetaOptimizer &method : registry.getAll())
    if (!method.degreeKey.empty())
      followDegree(strategy, method);
  discardIdleConfigs(strategy);
  // Only a plan shows whether a limit is met.
  if (constexpr StringRef kLimit = "recompute_configs.memory_limit";
      strategy.isGiven(kLimit) && strategy.isChanged(kLimit) &&
      strategy.getKeys().contains("pipeline"))
    strategy.set("pipeline", true, strategy.getLoc(kLimit));
  return refuseUnimplemented(strategy);
}
