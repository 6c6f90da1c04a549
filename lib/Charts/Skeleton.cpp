#include "Charts/Skeleton.h"

#include "Charts/Escaping.h"

#include <nlohmann/json.hpp>

using nlohmann::json;

constexpr std::string_view kDataMarker = "{{chart}}";

void tuner::charts::fillSkeleton(std::string_view skeleton, json data,
                                 const std::vector<Table> &tables,
                                 std::ostream &stream) {
  data["tables"] = json::array();
  for (const Table &table : tables)
    data["tables"].push_back({{"title", table.title},
                              {"header", table.header},
                              {"rows", table.rows}});
  size_t marker = skeleton.find(kDataMarker);
  stream << skeleton.substr(0, marker) << printJson(data)
         << skeleton.substr(marker + kDataMarker.size());
}
