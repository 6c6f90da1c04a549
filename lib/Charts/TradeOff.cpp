// Chooses the points of the plot. Page/tradeoff.js draws them.

#include "tuner/Charts/TradeOff.h"

#include "Charts/Skeleton.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

using namespace tuner::charts;
using nlohmann::json;

constexpr std::string_view kPage =
#include "TradeOff.inc"
    ;

/// Beyond this many times the best step or the limit, only the frontier shows.
constexpr double kSlowest = 8, kLargest = 1.5;
/// Along each axis. A cell is a little smaller than a dot.
constexpr double kCells = 120;

static json selectPoints(const TradeOff &chart) {
  std::vector<const TradeOff::Point *> points;
  points.reserve(chart.points.size());
  double limit = chart.memoryLimit.value_or(INFINITY);
  double best = INFINITY;
  double most = 0;
  for (const TradeOff::Point &point : chart.points) {
    points.push_back(&point);
    most = std::max(most, point.bytes);
    if (point.bytes <= limit)
      best = std::min(best, point.seconds);
  }
  most = std::min(most, kLargest * limit);
  std::ranges::sort(points, {}, [](const TradeOff::Point *point) {
    return std::tuple(point->seconds, point->bytes, point);
  });

  json selected = json::array();
  std::set<std::tuple<double, double, bool>> cells;
  double leanest = INFINITY;
  for (const TradeOff::Point *point : points) {
    bool fits = point->bytes <= limit;
    bool isFrontier = fits && point->bytes < leanest;
    if (isFrontier)
      leanest = point->bytes;
    else if (point->bytes > most || point->seconds > kSlowest * best)
      continue;
    double row = std::log(point->seconds) / std::log(kSlowest);
    bool isNew = cells
                     .emplace(std::floor(kCells * point->bytes / most),
                              std::floor(kCells * row), fits)
                     .second;
    if (isNew || isFrontier)
      selected.push_back({{"seconds", point->seconds},
                          {"bytes", point->bytes},
                          {"name", point->name},
                          {"detail", point->detail},
                          {"isFrontier", isFrontier}});
  }
  return selected;
}

void tuner::charts::writePage(const TradeOff &chart, std::ostream &stream) {
  json data = {{"title", chart.title},
               {"subtitle", chart.subtitle},
               {"hasUnits", true},
               {"figures", json::array()},
               {"total", chart.points.size()},
               {"points", selectPoints(chart)}};
  if (chart.memoryLimit)
    data["memoryLimit"] = *chart.memoryLimit;
  for (const auto &[name, value, detail] : chart.figures)
    data["figures"].push_back({name, value, detail});
  fillSkeleton(kPage, std::move(data), chart.tables, stream);
}
