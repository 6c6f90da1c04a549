// A ranking of layouts, for a terminal, a browser and a spreadsheet.

#ifndef TUNER_TOOLS_TUNER_SEARCH_PLANREPORT_H
#define TUNER_TOOLS_TUNER_SEARCH_PLANREPORT_H

#include "Search/Layouts/Ranking.h"
#include "tuner/Storage/Table.h"

namespace tuner {

struct PlanReport {
  /// With the `top` fastest layouts, if any fit.
  std::string printText(size_t top) const;
  /// Some layout must fit.
  std::string printPage() const;
  /// All layouts that fit, in the columns that `predict` and `run` read.
  storage::Table tabulate() const;

  /// What to call the model.
  std::string name;
  const search::Problem &problem;
  const search::Ranking &ranking;
};

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_SEARCH_PLANREPORT_H
