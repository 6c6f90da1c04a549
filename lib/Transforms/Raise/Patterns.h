// The steps of `--raise-composites`.

#ifndef TRANSFORMS_RAISE_PATTERNS_H
#define TRANSFORMS_RAISE_PATTERNS_H

#include "mlir/IR/PatternMatch.h"
#include "tuner/Support/LLVM.h"

namespace tuner::raising {

void populateActivationPatterns(RewritePatternSet &patterns);
void populateBiasPatterns(RewritePatternSet &patterns);
void populateNormPatterns(RewritePatternSet &patterns);
void populateTransposePatterns(RewritePatternSet &patterns);

/// Raises attention within `root`, and simplifies that which is raised already.
/// Leaves dead ops behind, and transposes for the patterns above to cancel.
/// Returns whether it changed anything.
bool raiseAttention(Operation *root);

} // namespace tuner::raising

#endif // TRANSFORMS_RAISE_PATTERNS_H
