// Describes a plan, for scripts and for people. All times are predictions.

#ifndef TUNER_EXPORT_REPORT_H
#define TUNER_EXPORT_REPORT_H

#include "tuner/IR/Ops.h"

namespace tuner {

// Each writes what the flag of that name of `tuner-translate` does, or reports
// why it cannot.
LogicalResult exportReport(PlanOp plan, raw_ostream &stream);
LogicalResult exportSummary(PlanOp plan, raw_ostream &stream);
LogicalResult exportTrace(PlanOp plan, raw_ostream &stream);
LogicalResult exportHtml(PlanOp plan, raw_ostream &stream);
LogicalResult exportScheduleCsv(PlanOp plan, raw_ostream &stream);
LogicalResult exportSplitPoints(PlanOp plan, raw_ostream &stream);
LogicalResult exportMegatronLayout(PlanOp plan, raw_ostream &stream);

} // namespace tuner

#endif // TUNER_EXPORT_REPORT_H
