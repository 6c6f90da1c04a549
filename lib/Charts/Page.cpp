// Puts a chart's data into the page. The scripts in Page/ draw it.

#include "Charts/Skeleton.h"
#include "Charts/Spans.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

using namespace tuner::charts;
using nlohmann::json;

constexpr std::string_view kPage =
#include "Page.inc"
    ;

namespace {
/// Turns quantities into whole ticks, whose differences add up exactly.
class Scale {
public:
  /// Keeps ten digits of `largest`.
  explicit Scale(double largest) {
    if (std::isnormal(largest))
      tick = std::pow(10, std::floor(std::log10(largest)) - 9);
  }

  double getTick() const { return tick; }
  int64_t count(double quantity) const {
    double ticks = quantity / tick;
    return std::abs(ticks) < 1e15 ? std::llround(ticks) : 0;
  }

private:
  double tick = 1;
};

/// Stores each distinct row once. A step repeats itself, so rows that hold
/// differences to earlier ones take a few bytes each.
class PackedRows {
public:
  void append(const std::vector<int64_t> &row) {
    auto [entry, isNew] = indices.try_emplace(row, rows.size());
    if (isNew)
      rows.push_back(row);
    order.push_back(entry->second);
  }

  json toJson() const { return {{"rows", rows}, {"order", order}}; }

private:
  std::map<std::vector<int64_t>, size_t> indices;
  std::vector<std::vector<int64_t>> rows;
  std::vector<size_t> order;
};
} // namespace

/// `unpackSpans` in Page/data.js reads this.
static json packSpans(const std::vector<Span> &spans, const Scale &time) {
  struct Series {
    int64_t index = 0, microBatch = 0;
  };
  std::map<std::tuple<size_t, int32_t, std::string_view>, Series> known;
  json described = json::array();
  PackedRows packed;
  int64_t previousEnd = 0;
  for (const Span &span : spans) {
    size_t kind = getKind(span);
    int32_t chunk = span.task ? span.task->chunk : -1;
    auto [entry, isNew] =
        known.try_emplace({kind, chunk, span.name}, Series{std::ssize(known)});
    if (isNew)
      described.push_back(
          {{"kind", kind}, {"chunk", chunk}, {"name", span.name}});

    Series &series = entry->second;
    int64_t microBatch = span.task ? span.task->microBatch : 0;
    int64_t start = time.count(span.start);
    int64_t end = std::max(start, time.count(span.end));
    packed.append({series.index, microBatch - series.microBatch,
                   start - previousEnd, end - start});
    series.microBatch = microBatch;
    previousEnd = end;
  }
  json result = packed.toJson();
  result["series"] = std::move(described);
  return result;
}

/// `unpackMemory` in Page/data.js reads this.
static json packMemory(const std::vector<MemorySample> &samples, size_t kinds,
                       const Scale &time, const Scale &size) {
  PackedRows packed;
  std::vector<int64_t> previous(1 + kinds);
  for (const MemorySample &sample : samples) {
    std::vector<int64_t> row = {time.count(sample.time)};
    for (double amount : sample.amounts)
      row.push_back(size.count(amount));
    row.resize(previous.size());
    for (size_t column = 0; column < row.size(); ++column)
      row[column] -= std::exchange(previous[column], row[column]);
    packed.append(row);
  }
  return packed.toJson();
}

static double findLargestAmount(const Chart &chart) {
  double largest = 0;
  for (const Rank &rank : chart.ranks)
    for (const MemorySample &sample : rank.memory)
      for (double amount : sample.amounts)
        largest = std::max(largest, amount);
  return largest;
}

static json describe(const Chart &chart) {
  double end = findEnd(chart);
  Scale time(end);
  Scale size(findLargestAmount(chart));
  json data = {{"title", chart.title},
               {"isMeasured", chart.isMeasured},
               {"hasUnits", chart.hasUnits},
               {"stepTime", chart.stepTime},
               {"end", end},
               {"timeTick", time.getTick()},
               {"sizeTick", size.getTick()},
               {"memoryKinds", chart.memoryKinds},
               {"ranks", json::array()}};
  if (chart.lowerBound)
    data["lowerBound"] = *chart.lowerBound;
  if (chart.memoryLimit)
    data["memoryLimit"] = *chart.memoryLimit;
  for (const Kind &kind : kKinds)
    data["kinds"].push_back(
        {{"letter", std::string(1, kind.letter)}, {"name", kind.name}});
  for (const Rank &rank : chart.ranks)
    data["ranks"].push_back(
        {{"name", rank.name},
         {"work", packSpans(rank.work, time)},
         {"communication", packSpans(rank.communication, time)},
         {"memory",
          packMemory(rank.memory, chart.memoryKinds.size(), time, size)},
         {"peakMemory", rank.peakMemory}});
  return data;
}

void tuner::charts::writePage(const Chart &chart, std::ostream &stream) {
  fillSkeleton(kPage, describe(chart), chart.tables, stream);
}
