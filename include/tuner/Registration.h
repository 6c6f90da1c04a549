// Adds all of tuner to a compiler.

#ifndef TUNER_REGISTRATION_H
#define TUNER_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace tuner {

/// The dialect, and tuner's interfaces on the ops of upstream dialects.
void registerTunerDialect(mlir::DialectRegistry &registry);

class MetaOptimizerRegistry;

/// `--strategy` knows the given meta-optimizers, or else the built-in ones.
void registerTunerPasses(
    std::shared_ptr<const MetaOptimizerRegistry> metaOptimizers = nullptr);

} // namespace tuner

#endif // TUNER_REGISTRATION_H
