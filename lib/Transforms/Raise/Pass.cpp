#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_RAISEPASS
#include "tuner/Transforms/Passes.h.inc"
} // namespace tuner

using namespace tuner;

void tuner::raiseComposites(Operation *root) {
  MLIRContext *context = root->getContext();
  IRRewriter rewriter(context);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  RewritePatternSet patterns(context);
  for (RegisteredOperationName name : context->getRegisteredOperationsByDialect(
           TunerDialect::getDialectNamespace()))
    name.getCanonicalizationPatterns(patterns, context);
  (void)applyPatternsGreedily(root, std::move(patterns));
}

namespace {
struct RaisePass : tuner::impl::RaisePassBase<RaisePass> {
  void runOnOperation() final { raiseComposites(getOperation()); }
};
} // namespace
