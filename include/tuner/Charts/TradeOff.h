// Layouts of one job, compared by their time and their memory.

#ifndef TUNER_CHARTS_TRADEOFF_H
#define TUNER_CHARTS_TRADEOFF_H

#include "tuner/Charts/Chart.h"

namespace tuner::charts {

struct TradeOff {
  struct Point {
    /// Both are positive.
    double seconds = 0, bytes = 0;
    /// Shown on hover.
    std::string name, detail;
  };
  struct Figure {
    std::string name, value, detail;
  };

  std::string title, subtitle;
  std::vector<Figure> figures;
  std::optional<double> memoryLimit;
  std::vector<Point> points;
  /// Shown after the plot.
  std::vector<Table> tables;
};

/// One self-contained HTML page, which marks the frontier: the points within
/// the limit that no other beats in both time and memory. Of points that would
/// hide each other it keeps the fastest, so its size is bounded.
void writePage(const TradeOff &chart, std::ostream &stream);

} // namespace tuner::charts

#endif // TUNER_CHARTS_TRADEOFF_H
