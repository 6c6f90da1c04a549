#include "tuner/Strategy/Builder.h"

#include "Strategy/Steps.h"
#include "Support/Names.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;

std::string StrategyPipeline::str() const {
  SmallVector<StringRef> texts;
  for (const Step &step : applied)
    if (!step.text.empty())
      texts.push_back(step.text);
  return "builtin.module(" + llvm::join(texts, ",") + ")";
}

/// A constraint with a misspelt name would otherwise never hold.
static LogicalResult verifyReferences(const MetaOptimizerRegistry &registry,
                                      Location loc) {
  std::vector<std::string> known;
  for (const MetaOptimizer &method : registry.getAll())
    known.push_back(method.name);
  for (const MetaOptimizer &method : registry.getAll())
    for (const std::string &name : llvm::concat<const std::string>(
             method.precedes, method.follows,
             llvm::make_first_range(method.conflicts)))
      if (!llvm::is_contained(known, name))
        return emitError(loc)
               << "meta-optimizer '" << method.name << "' refers to '" << name
               << "', which is not registered" << suggest(name, known);
  return success();
}

static void turnOff(Strategy &strategy, const MetaOptimizer &method) {
  strategy.reset(method.name);
  strategy.reset(method.degreeKey);
  for (const std::string &path : strategy.getGiven(method.name + "_configs."))
    strategy.reset(path);
}

static FailureOr<StrategyPipeline::Step> buildStep(const MetaOptimizer &method,
                                                   const Strategy &strategy) {
  std::vector<PassCall> calls = method.getPasses(strategy);
  SmallVector<std::string> texts;
  for (const PassCall &call : calls) {
    FailureOr<std::string> text = formatCall(call, strategy);
    if (failed(text))
      return failure();
    texts.push_back(std::move(*text));
  }
  return StrategyPipeline::Step{method.name, std::move(calls),
                                llvm::join(texts, ",")};
}

FailureOr<StrategyPipeline>
tuner::buildStrategyPipeline(const MetaOptimizerRegistry &registry,
                             Strategy strategy, const ProgramFacts &facts,
                             const StrategyOptions &options) {
  if (failed(verifyReferences(registry, strategy.getLoc())) ||
      failed(resolveStrategy(registry, strategy, options.ranks)))
    return failure();
  for (const MetaOptimizer &method : registry.getAll())
    if (strategy.get<bool>(method.name) && method.verify &&
        failed(method.verify(strategy, facts)))
      return failure();

  StrategyPipeline pipeline{std::move(strategy)};
  FailureOr<Methods> methods =
      selectMethods(registry, pipeline.valid, facts,
                    options.keepsCompatible ? &pipeline.dropped : nullptr);
  if (succeeded(methods))
    methods = orderMethods(*methods, pipeline.valid);
  if (failed(methods))
    return failure();
  for (const MetaOptimizer &method : registry.getAll())
    if (!llvm::is_contained(*methods, &method))
      turnOff(pipeline.valid, method);

  for (const MetaOptimizer *method : *methods) {
    FailureOr<StrategyPipeline::Step> step = buildStep(*method, pipeline.valid);
    if (failed(step))
      return failure();
    pipeline.applied.push_back(std::move(*step));
  }
  return pipeline;
}
