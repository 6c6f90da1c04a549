// The passes that rewrite a program's graph.

#ifndef TUNER_TRANSFORMS_PASSES_H
#define TUNER_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"
#include "tuner/IR/Ops.h"

namespace tuner {

/// What `--autodiff` does to a program.
LogicalResult differentiate(ProgramOp program);

/// What `--raise-composites` does to the ops within `root`.
void raiseComposites(Operation *root);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tuner/Transforms/Passes.h.inc"

} // namespace tuner

#endif // TUNER_TRANSFORMS_PASSES_H
