#include "Transforms/Raise/Patterns.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_RAISEPASS
#include "tuner/Transforms/Passes.h.inc"
} // namespace tuner

using namespace tuner;
using namespace tuner::raising;

static FrozenRewritePatternSet collectPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  for (RegisteredOperationName name : context->getRegisteredOperationsByDialect(
           TunerDialect::getDialectNamespace()))
    name.getCanonicalizationPatterns(patterns, context);
  populateActivationPatterns(patterns);
  populateBiasPatterns(patterns);
  populateNormPatterns(patterns);
  populateTransposePatterns(patterns);
  return patterns;
}

void tuner::raiseComposites(Operation *root) {
  FrozenRewritePatternSet patterns = collectPatterns(root->getContext());
  auto mergeDuplicates = [&] {
    IRRewriter rewriter(root->getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, root);
  };
  auto applyPatterns = [&] {
    // The IR is valid whether or not the driver converges.
    (void)applyPatternsGreedily(
        root, patterns,
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
  };
  mergeDuplicates();
  applyPatterns();
  if (raiseAttention(root))
    applyPatterns();
  mergeDuplicates();
}

namespace {
struct RaisePass : tuner::impl::RaisePassBase<RaisePass> {
  void runOnOperation() final { raiseComposites(getOperation()); }
};
} // namespace
