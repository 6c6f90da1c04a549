// What every way of drawing a chart needs to know about its spans.

#ifndef TUNER_LIB_CHARTS_SPANS_H
#define TUNER_LIB_CHARTS_SPANS_H

#include "tuner/Charts/Chart.h"

#include <array>

namespace tuner::charts {

struct Kind {
  char letter;
  std::string_view name;
};

/// In the order of `planning::Work`, and then what is not a task.
constexpr std::array<Kind, 5> kKinds = {{{'F', "forward"},
                                         {'B', "backward"},
                                         {'I', "input gradient"},
                                         {'W', "weight gradient"},
                                         {'O', "other"}}};

/// An index into `kKinds`.
size_t getKind(const Span &span);

/// The time at which the step or its last span ends, whichever is later.
double findEnd(const Chart &chart);

} // namespace tuner::charts

#endif // TUNER_LIB_CHARTS_SPANS_H
