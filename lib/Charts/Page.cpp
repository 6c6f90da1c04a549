#include "tuner/Charts/Chart.h"

void tuner::charts::writePage(const Chart &chart, std::ostream &stream) {
  stream << "<!DOCTYPE html>\n<p>" << chart.stepTime << "</p>\n";
}
