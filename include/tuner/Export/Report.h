// Describes a plan, for scripts and for people.

#ifndef TUNER_EXPORT_REPORT_H
#define TUNER_EXPORT_REPORT_H

#include "tuner/IR/Ops.h"

namespace tuner {

/// Writes the JSON of `tuner-translate --export-report`.
void exportReport(PlanOp plan, raw_ostream &stream);

/// Writes the text of `tuner-translate --export-summary`.
void exportSummary(PlanOp plan, raw_ostream &stream);

} // namespace tuner

#endif // TUNER_EXPORT_REPORT_H
