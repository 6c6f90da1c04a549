// A step of a pipeline as plain data, and the ways to draw it.

#ifndef TUNER_CHARTS_CHART_H
#define TUNER_CHARTS_CHART_H

#include "tuner/Planning/Schedule.h"

#include <ostream>

namespace tuner::charts {

/// A time for which a rank, or one of its links, is busy.
struct Span {
  /// What is not a task of the schedule has a name, such as `optimizer`.
  std::optional<planning::Task> task;
  std::string name;
  double start = 0, end = 0;
};

/// What a rank holds from `time` on, for each of `Chart::memoryKinds`.
struct MemorySample {
  double time = 0;
  std::vector<double> amounts;
};

struct Rank {
  std::string name;
  /// In order of time, and without overlaps.
  std::vector<Span> work;
  /// Transfers and collectives, which run beside the work and may overlap.
  std::vector<Span> communication;
  /// In order of time. May be empty.
  std::vector<MemorySample> memory;
  /// May be above the samples, by what no kind accounts for.
  double peakMemory = 0;
};

/// All cells are text.
struct Table {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

struct Chart {
  std::string title;
  /// Otherwise the times are predictions, and are shown as such.
  bool isMeasured = false;
  /// Whether times are seconds and sizes bytes, and not in a user's own units.
  bool hasUnits = true;
  double stepTime = 0;
  std::optional<double> lowerBound, memoryLimit;
  std::vector<std::string> memoryKinds;
  std::vector<Rank> ranks;
  /// Shown after the pictures.
  std::vector<Table> tables;
};

/// One self-contained HTML page: timeline, memory, balance and the tables.
void writePage(const Chart &chart, std::ostream &stream);

/// The JSON trace that Perfetto opens.
void writeTrace(const Chart &chart, std::ostream &stream);

/// A line of at most `columns` characters for each rank.
void writeText(const Chart &chart, int columns, std::ostream &stream);

/// Aligned columns under the title, for a terminal. Those whose cells all start
/// with a digit are aligned to the right.
void writeText(const Table &table, std::ostream &stream);

} // namespace tuner::charts

#endif // TUNER_CHARTS_CHART_H
