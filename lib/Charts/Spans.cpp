#include "Charts/Spans.h"

#include <algorithm>

namespace tuner::charts {

size_t getKind(const Span &span) {
  return span.task ? static_cast<size_t>(span.task->work) : kKinds.size() - 1;
}

double findEnd(const Chart &chart) {
  double end = std::max(0.0, chart.stepTime);
  for (const Rank &rank : chart.ranks)
    for (const std::vector<Span> *spans : {&rank.work, &rank.communication})
      for (const Span &span : *spans)
        end = std::max(end, span.end);
  return end;
}

} // namespace tuner::charts
