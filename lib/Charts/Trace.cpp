#include "tuner/Charts/Chart.h"

void tuner::charts::writeTrace(const Chart &chart, std::ostream &stream) {
  stream << "{\"traceEvents\":[]}\n";
}
