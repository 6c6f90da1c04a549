// Turns a strategy into a pass pipeline.

#ifndef TUNER_C_STRATEGY_H
#define TUNER_C_STRATEGY_H

#include "mlir-c/IR.h"
#include "tuner-c/Error.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Hands `print` the pipeline that `--strategy` would run on `module`, as
/// `mlirParsePassPipeline` takes it. `strategy` is JSON, YAML or prototxt. The
/// degrees must multiply to `ranks`, unless that is 0. With `keepCompatible`, a
/// method that cannot apply is dropped, with a warning, and is no error.
MLIR_CAPI_EXPORTED TunerError *
tunerStrategyBuildPipeline(MlirModule module, MlirStringRef strategy,
                           int64_t ranks, bool keepCompatible,
                           MlirStringCallback print, void *userData);

#ifdef __cplusplus
}
#endif

#endif // TUNER_C_STRATEGY_H
