#include "Precision/Explanation.h"
#include "Precision/Rewrite.h"
#include "Precision/Signatures.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "tuner/Precision/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace tuner {
#define GEN_PASS_DEF_AMPBF16PASS
#define GEN_PASS_DEF_AMPFP16PASS
#include "tuner/Precision/Passes.h.inc"
} // namespace tuner

using namespace tuner;

static LogicalResult verifyNotTooLate(ModuleOp module, NarrowType type) {
  WalkResult walk = module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!op->hasTrait<HasFixedPrecision>())
      return WalkResult::advance();
    auto function = dyn_cast<FunctionOpInterface>(op);
    InFlightDiagnostic error = emitError(op->getLoc(), "the precision of ");
    if (function)
      error << "@" << function.getName();
    else
      error << "recomputed ops";
    error << " is fixed already; run --amp-" << stringifyNarrowType(type)
          << " before " << (function ? "--pipeline-split" : "--recompute");
    return WalkResult::interrupt();
  });
  return failure(walk.wasInterrupted());
}

static void declareScaler(FunctionOpInterface function, Type narrow,
                          const MixedPrecisionOptions &options) {
  auto findNarrow = [&](Operation *op) {
    bool isNarrow = llvm::any_of(op->getResultTypes(), [&](Type type) {
      return getElementTypeOrSelf(type) == narrow;
    });
    return isNarrow ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!function.walk(findNarrow).wasInterrupted())
    return;
  for (const PrecisionDialectInterface &dialect :
       DialectInterfaceCollection<PrecisionDialectInterface>(
           function.getContext()))
    dialect.declareLossScaler(function, options.scaler, options.replacesScaler);
}

/// Warns of a dialect that makes f32 tensors, and none of whose ops is known.
static void warnOfUnknownDialects(ModuleOp module, const Policy &policy) {
  DenseSet<StringRef> settled;
  for (OperationName op : policy.rules.keys())
    settled.insert(op.getDialectNamespace());
  for (RegisteredOperationName op :
       module.getContext()->getRegisteredOperations())
    if (op.hasInterface<PrecisionOpInterface>())
      settled.insert(op.getDialectNamespace());
  auto isWideTensor = [](Value value) {
    return isa<TensorType>(value.getType()) && isWide(value);
  };
  module.walk([&](Operation *op) {
    // Passing a value on, or fetching it, is no sign of computing.
    if (op->getNumOperands() < 2 ||
        !llvm::any_of(op->getResults(), isWideTensor) ||
        isa<CallOpInterface, RegionBranchOpInterface>(op))
      return;
    StringRef dialect = op->getName().getDialectNamespace();
    if (!settled.insert(dialect).second)
      return;
    InFlightDiagnostic warning = emitWarning(op->getLoc());
    warning << "the ops of '" << dialect << "' stay f32, since ";
    if (policy.cast)
      warning << "the policy has no rule for any; add some";
    else
      warning << "nothing describes them; give policy="
              << (dialect == "stablehlo" ? dialect : "FILE");
    if (op->isRegistered())
      warning << ", or register their models, as --load-dialect-plugin does";
  });
}

/// Lists the ops of a policy's dialect that make f32 and have no rule: in the
/// explanation, and as a warning if no contraction is left to narrow.
static void reportOpsWithoutRule(ModuleOp module, const Policy &policy,
                                 const PrecisionGraph &graph,
                                 raw_ostream *explanation) {
  if (!policy.cast)
    return;
  std::set<StringRef> names;
  module.walk([&](Operation *op) {
    if (op->getName().getDialectNamespace() ==
            policy.cast->getDialectNamespace() &&
        !policy.rules.contains(op->getName()) &&
        !isa<PrecisionOpInterface>(op) &&
        llvm::any_of(op->getResults(), isWide))
      names.insert(op->getName().getStringRef());
  });
  if (names.empty())
    return;
  std::string text =
      "these ops have no rule, and stay f32: " + llvm::join(names, ", ");
  if (explanation)
    *explanation << text << '\n';
  else if (llvm::none_of(graph.getNodes(), std::mem_fn(&Node::contracts)))
    emitWarning(module.getLoc()) << "found no contraction; " << text;
}

LogicalResult
tuner::assignMixedPrecision(ModuleOp module,
                            const MixedPrecisionOptions &options) {
  Location loc = module.getLoc();
  if (failed(verifyNotTooLate(module, options.type)) ||
      (options.scaler &&
       failed(options.scaler->verify([&] { return emitError(loc); }))))
    return failure();
  FailureOr<Device> device = Device::getAttached(module);
  FailureOr<Policy> policy = Policy::read(options.policy, loc);
  if (failed(device) || failed(policy) || failed(policy->verify(module)))
    return failure();
  FailureOr<Lists> lists = Lists::create(*device, options, *policy, loc);
  if (failed(lists))
    return failure();

  Builder builder(module);
  FloatType narrow = options.type == NarrowType::BF16 ? builder.getBF16Type()
                                                      : builder.getF16Type();
  Oracle oracle(*policy);
  PrecisionGraph graph(module, narrow, oracle);
  FailureOr<DenseSet<Value>> denied =
      findNamedValues(options.denyNames, module, graph.getTraining());
  if (failed(denied))
    return failure();
  Safety safety(graph, *denied, options.ranges);
  if (!options.ranges.empty() && !safety.usesRanges())
    return emitError(loc,
                     "the ranges were recorded for another program: most of "
                     "them name no value of this one. Ops without names go by "
                     "line and column, so record on this very file");
  if (!options.narrowSignatures.empty()) {
    MixedPrecisionOptions rest = options;
    rest.narrowSignatures.clear();
    return failure(
        failed(narrowSignatures(module, options.narrowSignatures, graph)) ||
        failed(assignMixedPrecision(module, rest)));
  }
  warnOfUnknownDialects(module, *policy);
  lists->warnOfMissingOps(graph, loc);

  PrecisionAssignment assignment(graph, *lists, safety, options.level);
  explain(graph, assignment, options.type, loc, options.explanation);
  reportOpsWithoutRule(module, *policy, graph, options.explanation);
  applyAssignment(graph, assignment);
  if (options.type == NarrowType::FP16)
    for (FunctionOpInterface function : graph.getFunctions())
      declareScaler(function, narrow, options);
  return success();
}

namespace {

/// What the two passes share.
template <typename Base>
struct AmpPass : Base {
  using Base::Base;

  LogicalResult run(NarrowType type, std::optional<LossScaler> scaler = {},
                    bool replacesScaler = false) {
    ModuleOp module = this->getOperation();
    std::optional<PrecisionLevel> level = parsePrecisionLevel(this->level);
    if (!level)
      return emitError(module.getLoc())
             << "level must be OD, O1 or O2, got '" << this->level << "'";
    MixedPrecisionOptions options{
        .type = type,
        .level = *level,
        .allow = {this->allow.begin(), this->allow.end()},
        .deny = {this->deny.begin(), this->deny.end()},
        .denyNames = {this->denyNames.begin(), this->denyNames.end()},
        .policy = this->policy,
        .narrowSignatures = {this->narrowSignatures.begin(),
                             this->narrowSignatures.end()},
        .scaler = scaler,
        .replacesScaler = replacesScaler,
        .explanation = this->explain ? &llvm::errs() : nullptr};
    if (!this->ranges.empty()) {
      FailureOr<Ranges> ranges = readRanges(this->ranges, module.getContext());
      if (failed(ranges))
        return failure();
      options.ranges = std::move(*ranges);
    }
    return assignMixedPrecision(module, options);
  }
};

struct AmpBF16Pass : AmpPass<tuner::impl::AmpBF16PassBase<AmpBF16Pass>> {
  using AmpPass::AmpPass;

  void runOnOperation() final {
    if (failed(run(NarrowType::BF16)))
      signalPassFailure();
  }
};

struct AmpFP16Pass : AmpPass<tuner::impl::AmpFP16PassBase<AmpFP16Pass>> {
  using AmpPass::AmpPass;

  void runOnOperation() final {
    std::optional<LossScaler> scaler;
    if (isDynamic)
      scaler = {initialScale, growth, static_cast<double>(growthInterval),
                backoff, static_cast<double>(backoffInterval)};
    else if (initialScale != 1)
      scaler = {.scale = initialScale, .growth = 1, .backoff = 1};
    bool isGiven = isDynamic.hasValue() || initialScale.hasValue() ||
                   growth.hasValue() || growthInterval.hasValue() ||
                   backoff.hasValue() || backoffInterval.hasValue();
    if (failed(run(NarrowType::FP16, scaler, isGiven)))
      signalPassFailure();
  }
};

} // namespace
