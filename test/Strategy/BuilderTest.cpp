#include "Support/Conflicts.h"
#include "TestSupport.h"
#include "llvm/ADT/StringExtras.h"

#include <bit>
#include <random>

using namespace tuner;
using testing::HasSubstr;

using BuilderTest = StrategyTest;
/// A set of methods. A higher bit is a higher priority.
using Set = uint32_t;

constexpr StrategyOptions kKeep{.keepsCompatible = true};

static constexpr Set bit(size_t index) { return Set{1} << index; }

namespace {
/// The choice, stated without the builder.
struct Problem {
  Set find(StringRef name) const {
    return bit(llvm::find(names, name) - names.begin());
  }

  Set getApplied(const StrategyPipeline &pipeline) const {
    Set applied = 0;
    for (const StrategyPipeline::Step &step : pipeline.applied)
      applied |= find(step.name);
    return applied;
  }

  /// Tries every subset of what is asked for and can apply.
  std::optional<Set> solve(Set asked, Set applicable) const {
    std::optional<std::pair<int, Set>> best;
    Set all = asked & applicable;
    Set required = asked & synchronizing;
    Set set = all;
    do {
      if ((set & required) == required &&
          llvm::none_of(pairs, [&](Set pair) { return (set & pair) == pair; }))
        best = std::max(best, {{std::popcount(set), set}});
      set = (set - 1) & all;
    } while (set != all);
    return best ? std::optional(best->second) : std::nullopt;
  }

  /// Gives each method that has a degree one of 2.
  Strategy ask(Set asked, const MetaOptimizerRegistry &registry,
               MLIRContext *context) const {
    Strategy strategy(registry.getKeys(), UnknownLoc::get(context));
    for (const MetaOptimizer &method : registry.getAll()) {
      if (!(asked & find(method.name)))
        continue;
      strategy.set(method.name, true);
      if (!method.degreeKey.empty())
        strategy.set(method.degreeKey, 2);
    }
    return strategy;
  }

  std::vector<std::string> names;
  std::vector<Set> pairs;
  Set synchronizing = 0;
};
} // namespace

static Problem getBuiltinProblem() {
  Problem problem{{"fp16_allreduce", "dgc", "adaptive_localsgd", "localsgd",
                   "lars", "lamb", "lr_schedule", "gradient_clip",
                   "gradient_merge", "recompute", "amp", "pipeline",
                   "tensor_parallel", "sharding", "data_parallel"}};
  for (const Conflict &conflict : kConflicts)
    problem.pairs.push_back(problem.find(conflict.first) |
                            problem.find(conflict.second));
  problem.synchronizing =
      problem.find("data_parallel") | problem.find("sharding");
  return problem;
}

static Set getApplicable(const Problem &problem, Set asked,
                         OptimizerKind optimizer) {
  Set barred = 0;
  if (optimizer != OptimizerKind::Momentum)
    barred |= problem.find("lars") | problem.find("dgc");
  if (optimizer != OptimizerKind::AdamW)
    barred |= problem.find("lamb");
  if (!(asked & problem.find("data_parallel")))
    barred |= problem.find("dgc") | problem.find("localsgd") |
              problem.find("adaptive_localsgd");
  if (!(asked & problem.synchronizing))
    barred |= problem.find("fp16_allreduce");
  return ~barred;
}

static std::string toJson(const Strategy &strategy) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  strategy.print(stream);
  return text;
}

TEST_F(BuilderTest, EqualsBruteForceOnAllSubsetsOfTheBuiltins) {
  Problem problem = getBuiltinProblem();
  ASSERT_EQ(problem.names.size(), registry.getAll().size());
  for (OptimizerKind kind : {OptimizerKind::Momentum, OptimizerKind::AdamW}) {
    for (Set asked = 0; asked < bit(problem.names.size()); ++asked) {
      Strategy strategy = problem.ask(asked, registry, &context);
      Set best = *problem.solve(asked, getApplicable(problem, asked, kind));
      auto kept = buildStrategyPipeline(registry, strategy, {kind}, kKeep);
      ASSERT_TRUE(succeeded(kept)) << errors;
      ASSERT_EQ(problem.getApplied(*kept), best) << toJson(strategy);
      ASSERT_EQ(kept->dropped.size(), size_t(std::popcount(asked & ~best)));

      auto all = buildStrategyPipeline(registry, strategy, {kind});
      ASSERT_EQ(succeeded(all), best == asked) << toJson(strategy);
      ASSERT_TRUE(failed(all) || all->str() == kept->str());

      auto again = build(toJson(kept->valid), {kind});
      ASSERT_TRUE(succeeded(again)) << errors;
      ASSERT_EQ(again->str(), kept->str());
    }
  }
}

TEST_F(BuilderTest, EqualsBruteForceOnRandomRegistries) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    size_t size = 1 + random() % 14;
    size_t density = 5 + random() % 50;
    Problem problem;
    Set applicable = 0;
    registry = MetaOptimizerRegistry();
    for (size_t i = 0; i < size; ++i) {
      MetaOptimizer method{.name = "m" + std::to_string(i),
                           .synchronizesGradients = random() % 10 == 0,
                           .priority = static_cast<int>(i)};
      bool canApply = random() % 10 != 0;
      method.findObstacle = [=](auto &&...) { return canApply ? "" : "no"; };
      for (size_t j = 0; j < i; ++j) {
        if (random() % 100 >= density)
          continue;
        method.conflicts[problem.names[j]] = "chance";
        problem.pairs.push_back(bit(i) | bit(j));
      }
      applicable |= canApply * bit(i);
      problem.synchronizing |= method.synchronizesGradients * bit(i);
      problem.names.push_back(method.name);
      add(method);
    }
    Set asked = bit(size) - 1;
    auto kept = buildStrategyPipeline(
        registry, problem.ask(asked, registry, &context), {}, kKeep);
    ASSERT_EQ(succeeded(kept) ? std::optional(problem.getApplied(*kept))
                              : std::nullopt,
              problem.solve(asked, applicable))
        << "seed " << seed;
  }
}

TEST_F(BuilderTest, NamesBothOfEachConflictAndTheReason) {
  Problem problem = getBuiltinProblem();
  for (const Conflict &conflict : kConflicts) {
    Set asked = problem.find(conflict.first) | problem.find(conflict.second);
    EXPECT_TRUE(failed(build(toJson(problem.ask(asked, registry, &context)))));
    std::string first = errors.substr(0, errors.find('\n'));
    EXPECT_THAT(first, HasSubstr("'" + conflict.first.str() + "'"));
    EXPECT_THAT(first, HasSubstr("'" + conflict.second.str() + "'"));
    EXPECT_THAT(first, HasSubstr(conflict.reason.str()));
  }
}

TEST_F(BuilderTest, KeepsSynchronizationAgainstALargerSet) {
  for (const char *name : {"a", "b"})
    add({.name = name, .priority = 999, .conflicts = {{"sharding", "why"}}});
  auto kept = build("{a: true, b: true, sharding: true}", {}, kKeep);
  ASSERT_TRUE(succeeded(kept));
  EXPECT_EQ(kept->str(), "builtin.module(zero-sharding{degree=8 stage=1 "
                         "bucket-size=32MiB})");
  ASSERT_EQ(kept->dropped.size(), 2U);
  EXPECT_EQ(kept->dropped[0].reason,
            "it cannot be combined with 'sharding': why");
}

TEST_F(BuilderTest, RefusesToChooseBetweenTwoSynchronizations) {
  add({.name = "gossip",
       .synchronizesGradients = true,
       .conflicts = {{"sharding", "why"}}});
  EXPECT_TRUE(failed(build("{gossip: true, sharding: true}", {}, kKeep)));
  EXPECT_EQ(errors, "'gossip' cannot be combined with 'sharding': why\n");
}

TEST_F(BuilderTest, ADroppedMethodLosesItsDegree) {
  add({.name = "a", .priority = 999, .conflicts = {{"tensor_parallel", ""}}});
  auto kept = build("{a: true, hybrid_configs: {mp_degree: 2}}", {}, kKeep);
  ASSERT_TRUE(succeeded(kept));
  EXPECT_EQ(toJson(kept->valid), R"({"a":true,"version":1})");
}

TEST_F(BuilderTest, EveryOrderOfTheFileGivesOnePipeline) {
  std::vector<std::string> lines = {
      "amp: true",  "recompute: true", "gradient_merge: true",
      "lamb: true", "pipeline: true",  "hybrid_configs: {dp_degree: 2}"};
  llvm::sort(lines);
  std::string expected = build(llvm::join(lines, "\n"))->str();
  while (std::ranges::next_permutation(lines).found)
    ASSERT_EQ(build(llvm::join(lines, "\n"))->str(), expected);
}

TEST_F(BuilderTest, EveryOrderOfRegistrationGivesOnePipeline) {
  using enum MetaOptimizer::Rewrites;
  std::vector<MetaOptimizer> methods = {{.name = "a", .rewrites = Plan},
                                        {.name = "b", .follows = {"d"}},
                                        {.name = "c"},
                                        {.name = "d", .precedes = {"e"}},
                                        {.name = "e", .rewrites = Optimizer},
                                        {.name = "f", .rewrites = Optimizer}};
  do {
    registry = MetaOptimizerRegistry();
    for (const MetaOptimizer &method : methods)
      add(method);
    ASSERT_EQ(build("{a: on, b: on, c: on, d: on, e: on, f: on}")->str(),
              "builtin.module(f,c,d,e,b,a)");
  } while (
      std::ranges::next_permutation(methods, {}, &MetaOptimizer::name).found);
}

TEST_F(BuilderTest, ReportsACycleWithItsMembersAlone) {
  add({.name = "x", .precedes = {"amp"}, .follows = {"recompute"}});
  add({.name = "after", .follows = {"x"}});
  constexpr StringRef kAll = "{amp: on, recompute: on, x: on, after: on}";
  for (StrategyOptions options : {StrategyOptions(), kKeep}) {
    EXPECT_TRUE(failed(build(kAll, {}, options)));
    EXPECT_EQ(errors, "the constraints on the order form a cycle: 'x' before "
                      "'amp' before 'recompute' before 'x'\n");
  }
  EXPECT_TRUE(succeeded(build("{recompute: on, x: on, after: on}")));
}

TEST_F(BuilderTest, NothingButAPlanFollowsThePlan) {
  add({.name = "late", .follows = {"pipeline"}});
  EXPECT_TRUE(failed(build("{late: on, pipeline: on}")));
  EXPECT_THAT(errors, HasSubstr("'late' before 'pipeline' before 'late'"));
}
