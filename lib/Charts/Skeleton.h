// Turns the HTML of a page, as the build has embedded it, into a whole page.

#ifndef TUNER_LIB_CHARTS_SKELETON_H
#define TUNER_LIB_CHARTS_SKELETON_H

#include "tuner/Charts/Chart.h"

#include <nlohmann/json_fwd.hpp>

namespace tuner::charts {

/// The scripts find `data`, with the tables added, under the name `chart`.
void fillSkeleton(std::string_view skeleton, nlohmann::json data,
                  const std::vector<Table> &tables, std::ostream &stream);

} // namespace tuner::charts

#endif // TUNER_LIB_CHARTS_SKELETON_H
