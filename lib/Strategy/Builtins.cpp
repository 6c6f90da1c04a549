// The built-in meta-optimizers: their keys, conditions and passes.

#include "Strategy/Keys.h"
#include "Support/Conflicts.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tuner/Planning/Schedule.h"
#include "tuner/Strategy/MetaOptimizer.h"

using namespace tuner;

using Calls = std::vector<PassCall>;
using Rewrites = MetaOptimizer::Rewrites;

static StrategyKey count(int64_t initial, double min = 1) {
  return {.initial = initial, .min = min};
}
static StrategyKey positive(double initial) {
  return {.initial = initial, .min = 0, .excludesMin = true};
}
static StrategyKey nonNegative(double initial) {
  return {.initial = initial, .min = 0};
}
static StrategyKey names() { return {std::vector<std::string>()}; }

/// For a method that is always the same pass.
static auto always(PassCall call) {
  return [call = std::move(call)](const Strategy &) { return Calls{call}; };
}

/// An option that is left to the pass unless the strategy gives its key.
static PassCall::Option ifGiven(const Strategy &strategy, std::string name,
                                const std::string &key) {
  return {std::move(name), key,
          strategy.isGiven(key) ? strategy.getValue(key) : StrategyValue("")};
}

static std::string needOptimizer(const ProgramFacts &facts, bool isSuitable,
                                 StringRef wanted) {
  if (isSuitable)
    return "";
  return ("it needs the optimizer " + wanted + ", but the program has " +
          stringifyOptimizerKind(facts.optimizer))
      .str();
}

static std::string needMomentum(const Strategy &, const ProgramFacts &facts) {
  return needOptimizer(facts, facts.optimizer == OptimizerKind::Momentum,
                       "momentum");
}

static std::string needDataParallel(const Strategy &strategy,
                                    const ProgramFacts &) {
  return strategy.get<int64_t>(kDataDegree) > 1
             ? ""
             : "it needs 'hybrid_configs.dp_degree' above 1";
}

//===----------------------------------------------------------------------===//
// Parallelism
//===----------------------------------------------------------------------===//

static PassCall::Option getBucketSize(const Strategy &strategy) {
  constexpr const char *kKey = "fuse_grad_size_in_MB";
  return {"bucket-size", kKey,
          std::to_string(strategy.get<int64_t>(kKey)) + "MiB"};
}

static MetaOptimizer dataParallel() {
  return {.name = "data_parallel",
          .rewrites = Rewrites::Optimizer,
          .synchronizesGradients = true,
          .degreeKey = kDataDegree,
          .getPasses = [](const Strategy &strategy) {
            return Calls{{"data-parallel",
                          {{"degree", kDataDegree}, getBucketSize(strategy)}}};
          }};
}

static MetaOptimizer sharding() {
  return {
      .name = "sharding",
      .rewrites = Rewrites::Optimizer,
      .synchronizesGradients = true,
      .degreeKey = kShardingDegree,
      .configs = {{"sharding_degree", count(8)},
                  {"stage", {.initial = 1, .min = 1, .max = 3}},
                  {"dp_degree", count(1)},
                  {"mp_degree", count(1)},
                  {"pp_degree", count(1)},
                  {"gradient_merge_acc_step", count(1)},
                  {"optimize_offload", unimplemented(false, "offloading")},
                  {"enable_tuning", unimplemented(false, "Paddle's tuning")},
                  {"_dp_as_optimizer_sharding",
                   unimplemented(false, "a second axis of sharding")},
                  {"sharding_segment_strategy", inert("")},
                  {"segment_broadcast_MB", inert(32.0)},
                  {"segment_anchors", inert(std::vector<std::string>())},
                  {"hybrid_dp", inert(false)},
                  {"pp_allreduce_in_optimize", inert(false)},
                  {"optimize_cast", inert(false)},
                  {"use_calc_stream", inert(false)}},
      .getPasses = [](const Strategy &strategy) {
        return Calls{{"zero-sharding",
                      {{"degree", kShardingDegree},
                       {"stage", "sharding_configs.stage"},
                       getBucketSize(strategy)}}};
      }};
}

static MetaOptimizer tensorParallel() {
  return {.name = "tensor_parallel",
          .degreeKey = kTensorDegree,
          .configs = {{"tensor_parallel_degree", count(1)},
                      {"sequence_parallel", {false}},
                      {"tensor_init_seed", inert(-1)}},
          .precedes = {"recompute"},
          .getPasses =
              always({"tensor-parallel",
                      {{"degree", kTensorDegree},
                       {"sequence-parallel",
                        "tensor_parallel_configs.sequence_parallel"}}})};
}

constexpr const char *kSchedule = "pipeline_configs.schedule_mode";

static LogicalResult verifyPipeline(const Strategy &strategy,
                                    const ProgramFacts &facts) {
  const auto &schedule = strategy.get<std::string>(kSchedule);
  if (!planning::findSchedule(schedule) &&
      !StringRef(schedule).equals_insensitive("auto"))
    return emitError(strategy.getLoc(kSchedule))
           << "'" << kSchedule << "' is '" << schedule
           << "', but the schedules of tuner are 1F1B, FThenB, Eager1F1B, VPP, "
           << "ZBH1, ZBVPP and auto";
  constexpr const char *kMicroBatches = "pipeline_configs.accumulate_steps";
  if (strategy.get<int64_t>(kPipelineDegree) > 1 &&
      !strategy.isGiven(kMicroBatches))
    emitWarning(strategy.getLoc(kPipelineDegree))
        << "with one micro-batch the stages never overlap; set '"
        << kMicroBatches << "'";
  constexpr const char *kRows = "pipeline_configs.micro_batch_size";
  int64_t rows = strategy.get<int64_t>(kRows);
  if (strategy.isGiven(kRows) && facts.rows && rows != *facts.rows)
    return emitError(strategy.getLoc(kRows))
           << "'" << kRows << "' is " << rows
           << ", but the program's micro-batch size is " << *facts.rows
           << "; import it with --micro-batch-size=" << rows
           << ", or leave the key out";
  return success();
}

static MetaOptimizer pipeline() {
  return {.name = "pipeline",
          .rewrites = Rewrites::Plan,
          .degreeKey = kPipelineDegree,
          .configs = {{"accumulate_steps", count(1)},
                      {"micro_batch_size", count(1)},
                      {"schedule_mode", {"1F1B"}},
                      {"vpp_degree", count(1)},
                      {"p2p_cache_shape", inert(true)},
                      {"enable_partial_send_recv", inert(true)}},
          .verify = verifyPipeline,
          .getPasses = [](const Strategy &strategy) {
            return Calls{
                {"pipeline-split",
                 {ifGiven(strategy, "stages", kPipelineDegree),
                  {"micro-batches", "pipeline_configs.accumulate_steps"},
                  ifGiven(strategy, "chunks", "pipeline_configs.vpp_degree"),
                  {"schedule", kSchedule,
                   StringRef(strategy.get<std::string>(kSchedule)).lower()}}}};
          }};
}

//===----------------------------------------------------------------------===//
// Precision and memory
//===----------------------------------------------------------------------===//

constexpr const char *kPureBF16 = "amp_configs.use_pure_bf16";
constexpr const char *kPureFP16 = "amp_configs.use_pure_fp16";

static std::vector<PassCall::Option> getScalerOptions() {
  return {{"init-loss-scaling", "amp_configs.init_loss_scaling"},
          {"use-dynamic-loss-scaling", "amp_configs.use_dynamic_loss_scaling"},
          {"incr-every-n-steps", "amp_configs.incr_every_n_steps"},
          {"decr-every-n-nan-or-inf", "amp_configs.decr_every_n_nan_or_inf"},
          {"incr-ratio", "amp_configs.incr_ratio"},
          {"decr-ratio", "amp_configs.decr_ratio"}};
}

static LogicalResult refuseBoth(const Strategy &strategy, StringRef first,
                                StringRef second) {
  if (!strategy.isChanged(first) || !strategy.isChanged(second))
    return success();
  return emitError(strategy.getLoc(second))
         << "'" << first << "' and '" << second << "' exclude each other";
}

static LogicalResult verifyAmp(const Strategy &strategy, const ProgramFacts &) {
  if (failed(refuseBoth(strategy, kPureFP16, kPureBF16)))
    return failure();
  for (const PassCall::Option &option : getScalerOptions())
    if (strategy.get<bool>(kPureBF16) && strategy.isChanged(option.key))
      emitWarning(strategy.getLoc(option.key))
          << "'" << option.key << "' has no effect: bf16 needs no loss scaler";
  return success();
}

static Calls getAmpPasses(const Strategy &strategy) {
  constexpr const char *kLevel = "amp_configs.level";
  bool isBF16 = strategy.get<bool>(kPureBF16);
  std::string level = strategy.get<std::string>(kLevel);
  if (level.empty())
    level = isBF16 || strategy.get<bool>(kPureFP16) ? "O2" : "O1";
  PassCall call{isBF16 ? "amp-bf16" : "amp-fp16",
                {{"level", kLevel, level},
                 {"allow", "amp_configs.custom_white_list"},
                 {"deny", "amp_configs.custom_black_list"},
                 {"deny-names", "amp_configs.custom_black_varnames"}}};
  if (!isBF16)
    llvm::append_range(call.options, getScalerOptions());
  return {call};
}

static MetaOptimizer amp() {
  return {
      .name = "amp",
      .configs = {{"use_pure_fp16", {false}},
                  {"use_pure_bf16", {false}},
                  {"level", {.initial = "", .choices = {"OD", "O1", "O2"}}},
                  {"custom_white_list", names()},
                  {"custom_black_list", names()},
                  {"custom_black_varnames", names()},
                  {"init_loss_scaling", {.initial = 32768.0, .min = 1}},
                  {"use_dynamic_loss_scaling", {true}},
                  {"incr_every_n_steps", count(1000)},
                  {"decr_every_n_nan_or_inf", count(2)},
                  {"incr_ratio", {.initial = 2.0, .min = 1}},
                  {"decr_ratio",
                   {.initial = 0.8, .min = 0, .max = 1, .excludesMin = true}},
                  {"use_optimizer_fp16",
                   unimplemented(false, "an optimizer that computes in fp16")},
                  {"use_fp16_guard", inert(true)}},
      .precedes = {"recompute"},
      .verify = verifyAmp,
      .getPasses = getAmpPasses,
      .insertDialects = [](DialectRegistry &dialects) {
        dialects.insert<arith::ArithDialect>();
      }};
}

static MetaOptimizer recompute() {
  static constexpr const char *kCheckpoints = "recompute_configs.checkpoints";
  static constexpr const char *kLimit = "recompute_configs.memory_limit";
  return {
      .name = "recompute",
      .configs = {{"checkpoints", names()},
                  {"memory_limit", {""}},
                  {"enable_offload", unimplemented(false, "offloading")},
                  {"enable_tuning", unimplemented(false, "Paddle's tuning")},
                  {"refined_ops_patterns",
                   {.initial = false,
                    .missingFeature = "recompute by patterns of ops",
                    .isOpaque = true}},
                  {"checkpoint_shape", inert(std::vector<double>())}},
      .verify =
          [](const Strategy &strategy, const ProgramFacts &) {
            return refuseBoth(strategy, kCheckpoints, kLimit);
          },
      .getPasses =
          always({"recompute",
                  {{"checkpoints", kCheckpoints}, {"memory-limit", kLimit}}})};
}

//===----------------------------------------------------------------------===//
// The update
//===----------------------------------------------------------------------===//

static MetaOptimizer gradientMerge() {
  return {.name = "gradient_merge",
          .rewrites = Rewrites::Optimizer,
          .configs = {{"k_steps", count(1)}, {"avg", {true}}},
          .getPasses = always({"gradient-merge",
                               {{"steps", "gradient_merge_configs.k_steps"},
                                {"average", "gradient_merge_configs.avg"}}})};
}

static MetaOptimizer gradientClip() {
  return {.name = "gradient_clip",
          .rewrites = Rewrites::Optimizer,
          .configs = {{"clip_norm", positive(1)}},
          .getPasses = always({"clip-gradients",
                               {{"norm", "gradient_clip_configs.clip_norm"}}})};
}

static MetaOptimizer learningRateSchedule() {
  return {.name = "lr_schedule",
          .rewrites = Rewrites::Optimizer,
          .configs = {{"warmup_steps", count(0, 0)},
                      {"decay",
                       {.initial = "constant",
                        .choices = {"constant", "linear", "cosine",
                                    "inverse-sqrt"}}},
                      {"total_steps", count(0)},
                      {"final_ratio", {.initial = 0.0, .min = 0, .max = 1}}},
          .getPasses = [](const Strategy &strategy) {
            return Calls{{"lr-schedule",
                          {{"warmup-steps", "lr_schedule_configs.warmup_steps"},
                           {"decay", "lr_schedule_configs.decay"},
                           ifGiven(strategy, "total-steps",
                                   "lr_schedule_configs.total_steps"),
                           ifGiven(strategy, "final-ratio",
                                   "lr_schedule_configs.final_ratio")}}};
          }};
}

static MetaOptimizer lars() {
  return {.name = "lars",
          .rewrites = Rewrites::Optimizer,
          .configs = {{"lars_coeff", positive(0.001)},
                      {"lars_weight_decay", nonNegative(0.0005)},
                      {"epsilon", nonNegative(0)},
                      {"exclude_from_weight_decay", names()}},
          .findObstacle = needMomentum,
          .getPasses = always(
              {"lars",
               {{"coefficient", "lars_configs.lars_coeff"},
                {"weight-decay", "lars_configs.lars_weight_decay"},
                {"epsilon", "lars_configs.epsilon"},
                {"exclude", "lars_configs.exclude_from_weight_decay"}}})};
}

static MetaOptimizer lamb() {
  return {
      .name = "lamb",
      .rewrites = Rewrites::Optimizer,
      .configs = {{"lamb_weight_decay", nonNegative(0.01)},
                  {"exclude_from_weight_decay", names()}},
      .findObstacle =
          [](const Strategy &, const ProgramFacts &facts) {
            return needOptimizer(facts,
                                 facts.optimizer == OptimizerKind::Adam ||
                                     facts.optimizer == OptimizerKind::AdamW,
                                 "adam or adamw");
          },
      .getPasses =
          always({"lamb",
                  {{"weight-decay", "lamb_configs.lamb_weight_decay"},
                   {"exclude", "lamb_configs.exclude_from_weight_decay"}}})};
}

//===----------------------------------------------------------------------===//
// Cheaper exchanges between replicas
//===----------------------------------------------------------------------===//

static MetaOptimizer localSgd(bool isAdaptive) {
  std::string name = isAdaptive ? "adaptive_localsgd" : "localsgd";
  std::string steps = isAdaptive ? "init_k_steps" : "k_steps";
  return {.name = name,
          .rewrites = Rewrites::Optimizer,
          .configs = {{steps, count(1)}, {"begin_step", count(1, 0)}},
          .follows = {"data_parallel"},
          .findObstacle = needDataParallel,
          .getPasses = always({"local-sgd",
                               {{"steps", name + "_configs." + steps},
                                {"begin-step", name + "_configs.begin_step"},
                                {"adaptive", "", isAdaptive}}})};
}

static MetaOptimizer dgc() {
  return {.name = "dgc",
          .rewrites = Rewrites::Optimizer,
          .configs = {{"rampup_begin_step", count(0, 0)},
                      {"rampup_step", count(1)},
                      {"sparsity",
                       {.initial = std::vector<double>(),
                        .min = 0,
                        .max = 1,
                        .excludesMax = true}}},
          .follows = {"data_parallel"},
          .findObstacle =
              [](const Strategy &strategy, const ProgramFacts &facts) {
                std::string obstacle = needMomentum(strategy, facts);
                return obstacle.empty() ? needDataParallel(strategy, facts)
                                        : obstacle;
              },
          .getPasses =
              always({"dgc",
                      {{"rampup-begin-step", "dgc_configs.rampup_begin_step"},
                       {"rampup-steps", "dgc_configs.rampup_step"},
                       {"sparsity", "dgc_configs.sparsity"}}})};
}

static MetaOptimizer fp16AllReduce() {
  return {.name = "fp16_allreduce",
          .rewrites = Rewrites::Optimizer,
          .follows = {"data_parallel", "sharding"},
          .findObstacle =
              [](const Strategy &strategy, const ProgramFacts &) {
                return strategy.get<int64_t>(kDataDegree) > 1 ||
                               strategy.get<int64_t>(kShardingDegree) > 1
                           ? ""
                           : "it needs more than one replica, from "
                             "'hybrid_configs.dp_degree' or sharding";
              },
          .getPasses = always({"fp16-allreduce"})};
}

MetaOptimizerRegistry MetaOptimizerRegistry::withBuiltins() {
  // By falling priority: the ranks, then the memory, then the mathematics of
  // the update, then the cost of the exchange.
  std::vector<MetaOptimizer> methods = {dataParallel(),
                                        sharding(),
                                        tensorParallel(),
                                        pipeline(),
                                        amp(),
                                        recompute(),
                                        gradientMerge(),
                                        gradientClip(),
                                        learningRateSchedule(),
                                        lamb(),
                                        lars(),
                                        localSgd(/*isAdaptive=*/false),
                                        localSgd(/*isAdaptive=*/true),
                                        dgc(),
                                        fp16AllReduce()};
  MetaOptimizerRegistry registry;
  int priority = 10 * static_cast<int>(methods.size());
  for (MetaOptimizer &method : methods) {
    method.priority = std::exchange(priority, priority - 10);
    for (const Conflict &conflict : kConflicts)
      if (conflict.first == method.name)
        method.conflicts.emplace(conflict.second, conflict.reason);
    llvm::cantFail(registry.add(std::move(method)));
  }
  return registry;
}
