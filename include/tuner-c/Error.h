// How the C API reports failure.

#ifndef TUNER_C_ERROR_H
#define TUNER_C_ERROR_H

#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A function that can fail returns one of these, which the caller destroys, or
/// NULL on success. After a failure it has set none of its outputs.
typedef struct TunerError TunerError;

/// Names the place and the cause. It lasts as long as the error.
MLIR_CAPI_EXPORTED const char *tunerErrorGetMessage(const TunerError *error);

/// Like the other functions that destroy, it takes NULL too.
MLIR_CAPI_EXPORTED void tunerErrorDestroy(TunerError *error);

#ifdef __cplusplus
}
#endif

#endif // TUNER_C_ERROR_H
