// Shows a schedule to people.

#ifndef TUNER_TOOLS_SCHEDULE_PRESENTATION_H
#define TUNER_TOOLS_SCHEDULE_PRESENTATION_H

#include "Outcome.h"
#include "tuner/Charts/Chart.h"

namespace tuner {

charts::Chart makeChart(const Case &input, const Outcome &outcome,
                        int64_t lowerBound);

/// A line each for the makespan, the bound, the memory and the placement.
void printFigures(const Case &input, const Outcome &outcome, int64_t lowerBound,
                  raw_ostream &stream);

} // namespace tuner

#endif // TUNER_TOOLS_SCHEDULE_PRESENTATION_H
