// Mixed precision, for any dialect whose ops have the precision interface.

#ifndef TUNER_PRECISION_PASSES_H
#define TUNER_PRECISION_PASSES_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

/// What `--amp-bf16` does to one function, with `narrow` in place of bf16.
void assignMixedPrecision(FunctionOpInterface function, FloatType narrow);

/// Gives `linalg.matmul` and `linalg.batch_matmul` the precision interface.
void registerUpstreamPrecisionModels(DialectRegistry &registry);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tuner/Precision/Passes.h.inc"

} // namespace tuner

#endif // TUNER_PRECISION_PASSES_H
