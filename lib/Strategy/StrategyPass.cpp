#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "tuner/IR/Ops.h"
#include "tuner/Strategy/Builder.h"
#include "tuner/Strategy/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tuner {
#define GEN_PASS_DEF_STRATEGYPASS
#include "tuner/Strategy/Passes.h.inc"
} // namespace tuner

using namespace tuner;

using SharedRegistry = std::shared_ptr<const MetaOptimizerRegistry>;

FailureOr<ProgramFacts> ProgramFacts::get(ModuleOp module) {
  FailureOr<ProgramOp> program = findProgram(module, "--strategy");
  if (failed(program))
    return failure();
  if (int64_t laidOut = program->getMesh().countRanks(); laidOut > 1)
    return emitError(program->getLoc())
           << "--strategy needs the program of one rank, but this one has "
           << laidOut << " already; give all degrees in the strategy";
  ProgramFacts facts{program->getOptimizer().getSettings().kind};
  if (!program->getArgumentTypes().empty())
    facts.rows = cast<ShapedType>(program->getArgumentTypes()[0]).getDimSize(0);
  return facts;
}

static void reportChoice(const StrategyPipeline &pipeline) {
  for (const StrategyPipeline::Drop &drop : pipeline.dropped)
    emitWarning(drop.loc) << "dropped '" << drop.name << "': " << drop.reason;
  SmallVector<StringRef> names;
  for (const StrategyPipeline::Step &step : pipeline.applied)
    names.push_back(step.name);
  std::string valid;
  llvm::raw_string_ostream stream(valid);
  pipeline.valid.print(stream);
  Location loc = UnknownLoc::get(pipeline.valid.getLoc().getContext());
  emitRemark(loc) << "applied: "
                  << (names.empty() ? "nothing" : llvm::join(names, ", "));
  emitRemark(loc) << "valid strategy: " << valid;
}

static LogicalResult saveStrategy(const Strategy &strategy, StringRef path) {
  llvm::Error error = llvm::writeToOutput(path, [&](raw_ostream &stream) {
    strategy.print(stream, /*indent=*/2);
    stream << '\n';
    return llvm::Error::success();
  });
  if (!error)
    return success();
  return emitError(UnknownLoc::get(strategy.getLoc().getContext()))
         << "cannot write " << llvm::toString(std::move(error));
}

/// Leads from a pass's complaint about its options back to the file's keys.
static LogicalResult blame(const StrategyPipeline::Step &step,
                           const Strategy &strategy, const Twine &cause = "") {
  InFlightDiagnostic error = emitError(strategy.getLoc(step.name));
  error << "'" << step.name << "' failed, in " << step.text << cause;
  for (const PassCall &call : step.calls)
    for (const PassCall::Option &option : call.options)
      if (strategy.isGiven(option.key))
        error.attachNote(strategy.getLoc(option.key))
            << option.name << "= comes from '" << option.key << "'";
  return error;
}

namespace {
struct StrategyPass : tuner::impl::StrategyPassBase<StrategyPass> {
  explicit StrategyPass(
      StrategyPassOptions options = {},
      SharedRegistry registry = std::make_shared<MetaOptimizerRegistry>(
          MetaOptimizerRegistry::withBuiltins()))
      : Base(std::move(options)), registry(std::move(registry)) {}

  void getDependentDialects(DialectRegistry &dialects) const final {
    dialects.insert<TunerDialect>();
    for (const MetaOptimizer &method : registry->getAll())
      if (method.insertDialects)
        method.insertDialects(dialects);
  }

  void runOnOperation() final {
    FailureOr<StrategyPipeline> pipeline = build();
    if (failed(pipeline))
      return signalPassFailure();
    if (keepsCompatible)
      reportChoice(*pipeline);
    else if (pipeline->applied.empty())
      emitWarning(UnknownLoc::get(&getContext()))
          << file << " turns nothing on";
    if (shouldPrint || isDryRun)
      llvm::errs() << pipeline->str() << '\n';
    if ((!isDryRun && failed(runSteps(*pipeline))) ||
        (!save.empty() && failed(saveStrategy(pipeline->valid, save))))
      signalPassFailure();
  }

  FailureOr<StrategyPipeline> build() {
    if (file.empty())
      return emitError(getOperation().getLoc(), "--strategy needs file=FILE");
    // So it replaces no program, and no file with comments.
    if (!save.empty() && (!StringRef(save).ends_with_insensitive(".json") ||
                          llvm::sys::fs::equivalent(save, file)))
      return emitError(getOperation().getLoc())
             << "save= needs a .json file other than the strategy itself, got '"
             << save << "'";
    if (ranks < 0)
      return emitError(getOperation().getLoc())
             << "ranks must be at least 1, got " << ranks.getValue();
    FailureOr<Strategy> strategy =
        Strategy::readFile(file, registry->getKeys(), &getContext());
    if (failed(strategy))
      return failure();
    FailureOr<ProgramFacts> facts = ProgramFacts::get(getOperation());
    if (failed(facts))
      return failure();
    StrategyOptions options{keepsCompatible};
    if (ranks > 0)
      options.ranks = ranks;
    return buildStrategyPipeline(*registry, std::move(*strategy), *facts,
                                 options);
  }

  /// Parses every step before the first one changes the module.
  LogicalResult runSteps(const StrategyPipeline &pipeline) {
    std::vector<OpPassManager> managers;
    for (const StrategyPipeline::Step &step : pipeline.applied) {
      std::string complaint;
      llvm::raw_string_ostream stream(complaint);
      managers.emplace_back(ModuleOp::getOperationName(),
                            OpPassManager::Nesting::Implicit);
      if (failed(parsePassPipeline(step.text, managers.back(), stream)))
        return blame(step, pipeline.valid, ": " + StringRef(complaint).trim());
    }
    for (auto [step, manager] : llvm::zip_equal(pipeline.applied, managers))
      if (failed(runPipeline(manager, getOperation())))
        return blame(step, pipeline.valid);
    return success();
  }

  SharedRegistry registry;
};
} // namespace

std::unique_ptr<Pass> tuner::createStrategyPass(StrategyPassOptions options,
                                                SharedRegistry registry) {
  return std::make_unique<StrategyPass>(std::move(options),
                                        std::move(registry));
}

void tuner::registerStrategyPass(SharedRegistry registry) {
  registerPass([registry = std::move(registry)] {
    return createStrategyPass({}, registry);
  });
}
