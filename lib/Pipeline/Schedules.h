// The schedules that a user names or gives, with their faults as diagnostics.

#ifndef TUNER_LIB_PIPELINE_SCHEDULES_H
#define TUNER_LIB_PIPELINE_SCHEDULES_H

#include "mlir/IR/Location.h"
#include "tuner/Planning/Schedule.h"
#include "tuner/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace tuner {

FailureOr<planning::NamedSchedule> lookUpSchedule(StringRef name, Location loc);

/// Checks the result too, since an embedder may have registered the generator.
llvm::Expected<planning::Schedule>
generateSchedule(const planning::NamedSchedule &named,
                 const planning::PipelineShape &shape);

FailureOr<planning::Schedule> readScheduleFile(StringRef path,
                                               MLIRContext *context);

int64_t countMicroBatches(const planning::Schedule &schedule);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_SCHEDULES_H
