// Compiles a program or plan for this CPU, and trains with it in this process.

#ifndef TUNER_C_RUNTIME_H
#define TUNER_C_RUNTIME_H

#include "mlir-c/IR.h"
#include "tuner-c/Error.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Tensors by name: weights, or rows of data.
typedef struct TunerTensors TunerTensors;

/// Returns a set that is empty.
MLIR_CAPI_EXPORTED TunerTensors *tunerTensorsCreate(void);
/// Opens a `.safetensors` file, or the weights of an ONNX model.
MLIR_CAPI_EXPORTED TunerError *tunerTensorsOpen(const char *path,
                                                TunerTensors **tensors);
/// Copies a tensor in row-major order into the set, where it hides any of that
/// name in the file. `element` is "f32", "f64", "bf16", "f16", "i32", "i64", or
/// "i1" with a byte each. A name can be added once.
MLIR_CAPI_EXPORTED TunerError *
tunerTensorsAdd(TunerTensors *tensors, const char *name, const char *element,
                intptr_t rank, const int64_t *shape, const void *values);
/// A trainer keeps what it needs.
MLIR_CAPI_EXPORTED void tunerTensorsDestroy(TunerTensors *tensors);

typedef struct TunerTrainer TunerTrainer;

/// Leaves `module` as it is, and needs neither it nor its context afterwards.
/// `seed` decides all random numbers and, with `shuffle`, the order of the
/// rows.
MLIR_CAPI_EXPORTED TunerError *
tunerTrainerCreate(MlirModule module, TunerTensors *weights, TunerTensors *data,
                   uint64_t seed, bool shuffle, TunerTrainer **trainer);
MLIR_CAPI_EXPORTED void tunerTrainerDestroy(TunerTrainer *trainer);

/// Runs the next step. `loss` is from before the update, and `isSkipped` says
/// that gradients overflowed, so that there was none. Each may be NULL.
MLIR_CAPI_EXPORTED TunerError *tunerTrainerStep(TunerTrainer *trainer,
                                                double *loss, bool *isSkipped);

/// Copies out a whole parameter, which must have `bytes` bytes.
MLIR_CAPI_EXPORTED TunerError *tunerTrainerGetParameter(TunerTrainer *trainer,
                                                        const char *name,
                                                        void *values,
                                                        size_t bytes);

#ifdef __cplusplus
}
#endif

#endif // TUNER_C_RUNTIME_H
