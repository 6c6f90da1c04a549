#include "tuner/Charts/Chart.h"

void tuner::charts::writeText(const Chart &chart, int columns,
                              std::ostream &stream) {
  stream << chart.ranks.size() << " ranks\n";
}
