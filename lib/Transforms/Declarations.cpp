// The passes that only change what a program declares.

#include "Support/Names.h"
#include "Support/Quantities.h"
#include "tuner/Transforms/Passes.h"
#include "llvm/Support/GlobPattern.h"

namespace tuner {
#define GEN_PASS_DEF_CLIPGRADIENTSPASS
#define GEN_PASS_DEF_DATAPARALLELPASS
#define GEN_PASS_DEF_DGCPASS
#define GEN_PASS_DEF_FP16ALLREDUCEPASS
#define GEN_PASS_DEF_GRADIENTMERGEPASS
#define GEN_PASS_DEF_LAMBPASS
#define GEN_PASS_DEF_LARSPASS
#define GEN_PASS_DEF_LOCALSGDPASS
#define GEN_PASS_DEF_LRSCHEDULEPASS
#define GEN_PASS_DEF_ZEROSHARDINGPASS
#include "tuner/Transforms/Passes.h.inc"
} // namespace tuner

using namespace tuner;

namespace {

template <typename Base>
class DeclarationPass : public Base {
public:
  using Base::Base;

protected:
  virtual LogicalResult run(ProgramOp program) = 0;

  InFlightDiagnostic refuse() {
    return emitError(this->getOperation().getLoc())
           << "--" << this->getArgument() << ": ";
  }

  /// Returns null after an error.
  template <typename Attr, typename... Settings>
  Attr build(Settings &&...settings) {
    return Attr::getChecked([&] { return refuse(); }, &this->getContext(),
                            settings...);
  }

  /// Declares what was built, unless it `doesNothing`.
  static LogicalResult declare(ProgramOp program, Attribute declaration,
                               bool doesNothing = false) {
    return success(declaration &&
                   (doesNothing || succeeded(program.declare(declaration))));
  }

  /// Gives the program a rule that builds on its own.
  LogicalResult replaceOptimizer(ProgramOp program, OptimizerSettings settings,
                                 ArrayRef<OptimizerKind> bases,
                                 ArrayRef<std::string> excluded) {
    OptimizerKind old = program.getOptimizer().getSettings().kind;
    if (failed(program.verifyCompatible(stringifyEnum(settings.kind))))
      return failure();
    if (old != settings.kind && !llvm::is_contained(bases, old))
      return refuse() << "it replaces the optimizer " << stringifyEnum(bases[0])
                      << ", but the program has " << stringifyEnum(old)
                      << "; import it with --optimizer="
                      << stringifyEnum(bases[0]);
    auto optimizer = build<OptimizerAttr>(settings);
    if (!optimizer || failed(excludeFromDecay(excluded)))
      return failure();
    program.setOptimizerAttr(optimizer);
    return success();
  }

private:
  void runOnOperation() final {
    FailureOr<ProgramOp> program =
        findProgram(this->getOperation(), ("--" + this->getArgument()).str());
    if (failed(program) || failed(run(*program)))
      this->signalPassFailure();
  }

  LogicalResult excludeFromDecay(ArrayRef<std::string> patterns) {
    ModuleOp module = this->getOperation();
    for (StringRef pattern : patterns) {
      std::optional<llvm::GlobPattern> glob =
          llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
      std::vector<std::string> others;
      bool hasMatched = false;
      for (ParameterOp parameter : module.getOps<ParameterOp>()) {
        StringRef name = parameter.getSymName();
        if (name.ends_with(pattern) || (glob && glob->match(name))) {
          parameter.setNoDecay(true);
          hasMatched = true;
        } else {
          others.emplace_back(name);
        }
      }
      if (!hasMatched)
        return refuse() << "'" << pattern << "' matches no parameter"
                        << suggest(pattern, others);
    }
    return success();
  }
};

struct DataParallelPass final
    : DeclarationPass<tuner::impl::DataParallelPassBase<DataParallelPass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    FailureOr<int64_t> bytes =
        parseSize(bucketSize, "bucket-size", program.getLoc());
    if (failed(bytes))
      return failure();
    return declare(program, build<DataParallelAttr>(degree.getValue(), *bytes),
                   degree == 1);
  }
};

struct ZeroShardingPass final
    : DeclarationPass<tuner::impl::ZeroShardingPassBase<ZeroShardingPass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    FailureOr<int64_t> bytes =
        parseSize(bucketSize, "bucket-size", program.getLoc());
    if (failed(bytes))
      return failure();
    return declare(
        program,
        build<ShardingAttr>(degree.getValue(), stage.getValue(), *bytes),
        degree == 1);
  }
};

struct FP16AllReducePass final
    : DeclarationPass<tuner::impl::FP16AllReducePassBase<FP16AllReducePass>> {
  LogicalResult run(ProgramOp program) final {
    return declare(program, FP16AllReduceAttr::get(&getContext()));
  }
};

struct GradientMergePass final
    : DeclarationPass<tuner::impl::GradientMergePassBase<GradientMergePass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    return declare(
        program, build<GradientMergeAttr>(steps.getValue(), average.getValue()),
        steps == 1);
  }
};

struct ClipGradientsPass final
    : DeclarationPass<tuner::impl::ClipGradientsPassBase<ClipGradientsPass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    return declare(program, build<GradientClipAttr>(Real(norm)));
  }
};

struct LRSchedulePass final
    : DeclarationPass<tuner::impl::LRSchedulePassBase<LRSchedulePass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    std::string name = StringRef(decay).lower();
    std::ranges::replace(name, '-', '_');
    std::optional<Decay> shape = symbolizeDecay(name);
    if (!shape)
      return refuse() << "decay must be constant, linear, cosine or "
                      << "inverse-sqrt, got '" << decay << "'";
    return declare(program,
                   build<LRScheduleAttr>(*shape, warmupSteps.getValue(),
                                         totalSteps.getValue(),
                                         Real(finalRatio)),
                   shape == Decay::Constant && warmupSteps == 0);
  }
};

struct LarsPass final : DeclarationPass<tuner::impl::LarsPassBase<LarsPass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    OptimizerSettings settings = program.getOptimizer().getSettings();
    settings.kind = OptimizerKind::LARS;
    settings.coefficient = coefficient;
    settings.weightDecay = weightDecay;
    settings.epsilon = epsilon;
    return replaceOptimizer(program, settings, OptimizerKind::Momentum,
                            exclude);
  }
};

struct LambPass final : DeclarationPass<tuner::impl::LambPassBase<LambPass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    OptimizerSettings settings = program.getOptimizer().getSettings();
    settings.kind = OptimizerKind::LAMB;
    settings.weightDecay = weightDecay;
    return replaceOptimizer(program, settings,
                            {OptimizerKind::Adam, OptimizerKind::AdamW},
                            exclude);
  }
};

struct LocalSGDPass final
    : DeclarationPass<tuner::impl::LocalSGDPassBase<LocalSGDPass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    return declare(program,
                   build<LocalSGDAttr>(steps.getValue(), beginStep.getValue(),
                                       adaptive.getValue()));
  }
};

struct DGCPass final : DeclarationPass<tuner::impl::DGCPassBase<DGCPass>> {
  using DeclarationPass::DeclarationPass;

  LogicalResult run(ProgramOp program) final {
    constexpr double kDefaultSparsity = 0.999;
    SmallVector<Real> shares(sparsity.begin(), sparsity.end());
    if (shares.empty())
      shares.emplace_back(kDefaultSparsity);
    return declare(program,
                   build<DGCAttr>(beginStep.getValue(), rampupSteps.getValue(),
                                  minElements.getValue(), ArrayRef(shares)));
  }
};

} // namespace
