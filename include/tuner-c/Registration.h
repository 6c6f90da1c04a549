// Adds tuner to a compiler that uses MLIR's C API. The library has that API's
// core too: IR, passes, diagnostics and mlir-c/RegisterEverything.h.

#ifndef TUNER_C_REGISTRATION_H
#define TUNER_C_REGISTRATION_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The dialect, and tuner's interfaces on the ops of upstream dialects.
MLIR_CAPI_EXPORTED void tunerRegisterDialect(MlirDialectRegistry registry);

/// Makes the passes known to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void tunerRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // TUNER_C_REGISTRATION_H
