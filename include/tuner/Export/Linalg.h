// Hands a plan to another compiler and runtime.

#ifndef TUNER_EXPORT_LINALG_H
#define TUNER_EXPORT_LINALG_H

#include "tuner/IR/Ops.h"

namespace tuner {

/// Returns a new module with a `func.func` for each sub-program, or null after
/// a diagnostic. Ops of other dialects that do not decompose stay as they are.
OwningOpRef<ModuleOp> convertToLinalg(PlanOp plan);

// Each writes what the flag of that name of `tuner-translate` does.
LogicalResult exportLinalg(PlanOp plan, raw_ostream &stream);
LogicalResult exportJobs(PlanOp plan, raw_ostream &stream);

} // namespace tuner

#endif // TUNER_EXPORT_LINALG_H
