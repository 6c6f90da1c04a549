// Writes Chrome's trace event format. A rank is a process, whose first thread
// is its work and whose others are lanes of communication.

#include "Charts/Escaping.h"
#include "Charts/Spans.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

using namespace tuner::charts;
using nlohmann::json;

/// The shortest text that reads back as `value`, whatever the stream's locale.
static std::string printNumber(double value) {
  std::array<char, 32> buffer;
  double finite = std::isfinite(value) ? value : 0;
  auto format = std::abs(finite) >= 1e-3 && std::abs(finite) < 1e18
                    ? std::chars_format::fixed
                    : std::chars_format::general;
  return {buffer.data(),
          std::to_chars(buffer.begin(), buffer.end(), finite, format).ptr};
}

namespace {
/// Prints event by event: a tree of them all would take a gigabyte at 64 ranks.
class RankWriter {
public:
  RankWriter(const Chart &chart, size_t index, std::ostream &stream)
      : chart(chart), index(index), stream(stream) {}

  void write();

private:
  void writeCommunication(const std::vector<Span> &spans);
  void writeMemory(const std::vector<MemorySample> &samples);
  void writeSlice(const Span &span, size_t thread, std::string_view category);
  void writeMetadata(std::string_view name, size_t thread, const json &args);
  /// Leaves the event's braces open.
  std::ostream &startEvent(char phase, size_t thread);

  /// Whole ones, so that slices that touch still do after Perfetto's rounding.
  /// A user's own unit is shown as a microsecond.
  double toNanoseconds(double time) const {
    return std::round(time * (chart.hasUnits ? 1e9 : 1e3));
  }

  const Chart &chart;
  size_t index;
  std::ostream &stream;
  bool hasEvents = false;
};
} // namespace

std::ostream &RankWriter::startEvent(char phase, size_t thread) {
  stream << (index > 0 || hasEvents ? ",\n" : "\n");
  hasEvents = true;
  // Perfetto keeps 0 for the kernel's idle task.
  return stream << R"({"ph":")" << phase << R"(","pid":)"
                << std::to_string(index + 1) << R"(,"tid":)"
                << std::to_string(thread + 1);
}

void RankWriter::writeMetadata(std::string_view name, size_t thread,
                               const json &args) {
  startEvent('M', thread) << R"(,"name":")" << name << R"(","args":)"
                          << printJson(args) << '}';
}

void RankWriter::writeSlice(const Span &span, size_t thread,
                            std::string_view category) {
  std::string name = span.name;
  if (span.task)
    name = span.task->str() + (name.empty() ? "" : " ") + name;
  double start = toNanoseconds(span.start);
  double duration = std::max(0.0, toNanoseconds(span.end) - start);
  startEvent('X', thread) << R"(,"name":)" << printJson(name) << R"(,"cat":")"
                          << category << R"(","ts":)"
                          << printNumber(start / 1e3) << R"(,"dur":)"
                          << printNumber(duration / 1e3) << '}';
}

void RankWriter::writeCommunication(const std::vector<Span> &spans) {
  std::vector<const Span *> ordered;
  ordered.reserve(spans.size());
  for (const Span &span : spans)
    ordered.push_back(&span);
  std::ranges::sort(ordered, {}, [](const Span *span) {
    return std::pair(span->start, span);
  });

  // Slices on one thread would have to nest, so each takes the first free lane.
  std::vector<double> laneEnds;
  for (const Span *span : ordered) {
    size_t lane = 0;
    while (lane < laneEnds.size() && laneEnds[lane] > span->start)
      ++lane;
    if (lane == laneEnds.size()) {
      laneEnds.emplace_back();
      writeMetadata("thread_name", 1 + lane,
                    {{"name", "communication " + std::to_string(lane)}});
    }
    laneEnds[lane] = span->end;
    writeSlice(*span, 1 + lane, "communication");
  }
}

void RankWriter::writeMemory(const std::vector<MemorySample> &samples) {
  std::vector<std::string> keys;
  keys.reserve(chart.memoryKinds.size());
  for (const std::string &kind : chart.memoryKinds)
    keys.push_back(printJson(kind));
  for (const MemorySample &sample : samples) {
    startEvent('C', 0) << R"(,"name":"memory","ts":)"
                       << printNumber(toNanoseconds(sample.time) / 1e3)
                       << R"(,"args":{)";
    for (size_t kind = 0; kind < std::min(keys.size(), sample.amounts.size());
         ++kind)
      stream << (kind > 0 ? "," : "") << keys[kind] << ':'
             << printNumber(sample.amounts[kind]);
    stream << "}}";
  }
}

void RankWriter::write() {
  const Rank &rank = chart.ranks[index];
  writeMetadata("process_name", 0, {{"name", rank.name}});
  writeMetadata("process_sort_index", 0, {{"sort_index", index}});
  writeMetadata("thread_name", 0, {{"name", "work"}});
  for (const Span &span : rank.work)
    writeSlice(span, 0, kKinds[getKind(span)].name);
  writeCommunication(rank.communication);
  writeMemory(rank.memory);
}

void tuner::charts::writeTrace(const Chart &chart, std::ostream &stream) {
  stream << R"({"traceEvents":[)";
  for (size_t index = 0; index < chart.ranks.size(); ++index)
    RankWriter(chart, index, stream).write();
  stream << "\n],\"otherData\":"
         << printJson({{"title", chart.title},
                       {"times", chart.isMeasured ? "measured" : "predicted"}})
         << "}\n";
}
