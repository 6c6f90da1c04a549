// Finds a fast pipeline schedule from profiled costs, as tuner-schedule does.

#ifndef TUNER_C_SCHEDULE_H
#define TUNER_C_SCHEDULE_H

#include "tuner-c/Error.h"

#ifdef __cplusplus
extern "C" {
#endif

/// What one micro-batch costs on a chunk of the model, in any units.
typedef struct {
  int64_t forward, backwardInput, backwardWeight;
  /// Forward takes the memory `activation`. The input part of backward swaps it
  /// for `stash`, and the weight part frees that.
  int64_t activation, stash;
  /// The time to the next chunk, if that is on another stage.
  int64_t transfer;
} TunerChunkCost;

typedef struct TunerSchedule TunerSchedule;

/// `chunks` are in the model's order, and each stage gets as many.
/// `memoryLimits` has one for each stage, or is NULL for none. An `effort` of 1
/// takes some seconds.
MLIR_CAPI_EXPORTED TunerError *
tunerScheduleSolve(int32_t numChunks, const TunerChunkCost *chunks,
                   int32_t numStages, const int64_t *memoryLimits,
                   int32_t microBatches, double effort,
                   TunerSchedule **schedule);
MLIR_CAPI_EXPORTED void tunerScheduleDestroy(TunerSchedule *schedule);

/// The time of a step, and one that no schedule can beat.
MLIR_CAPI_EXPORTED int64_t tunerScheduleGetTime(const TunerSchedule *schedule);
MLIR_CAPI_EXPORTED int64_t
tunerScheduleGetLowerBound(const TunerSchedule *schedule);

typedef struct {
  int32_t chunk, microBatch;
  /// As in PyTorch: 'F' for forward, 'I' and 'W' for the parts of backward.
  char work;
  int64_t start, end;
} TunerTask;

/// Returns the tasks of a stage in order, which last as long as the schedule,
/// and sets `count`. A stage that does not exist has none.
MLIR_CAPI_EXPORTED const TunerTask *
tunerScheduleGetTasks(const TunerSchedule *schedule, int32_t stage,
                      intptr_t *count);

#ifdef __cplusplus
}
#endif

#endif // TUNER_C_SCHEDULE_H
