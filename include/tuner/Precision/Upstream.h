// Mixed precision for MLIR's own dialects, in the library UpstreamPrecision.

#ifndef TUNER_PRECISION_UPSTREAM_H
#define TUNER_PRECISION_UPSTREAM_H

#include "mlir/IR/DialectRegistry.h"

namespace tuner {

/// Gives the precision interface to the ops of arith, linalg, math, tensor and
/// tosa. Control flow, as that of scf and func, needs none.
void registerUpstreamPrecisionModels(mlir::DialectRegistry &registry);

} // namespace tuner

#endif // TUNER_PRECISION_UPSTREAM_H
