// Draws the timeline with letters, for a terminal.

#include "Charts/Escaping.h"
#include "Charts/Spans.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

using namespace tuner::charts;

constexpr char kIdle = '.';

/// Every other chunk of a rank is in lower case.
static std::set<int32_t> findLowerCaseChunks(const Rank &rank) {
  std::set<int32_t> chunks;
  for (const Span &span : rank.work)
    if (span.task)
      chunks.insert(span.task->chunk);
  std::set<int32_t> lower;
  bool isLower = false;
  for (int32_t chunk : chunks) {
    if (isLower)
      lower.insert(chunk);
    isLower = !isLower;
  }
  return lower;
}

/// A column is idle if the rank is for most of its time, and otherwise shows
/// the work that takes the most of it.
static std::string drawWork(const Rank &rank, double end, size_t columns) {
  std::set<int32_t> lower = findLowerCaseChunks(rank);
  auto width = static_cast<double>(columns);
  std::vector<std::map<char, double>> shares(columns);
  for (const Span &span : rank.work) {
    char letter = kKinds[getKind(span)].letter;
    if (span.task && lower.contains(span.task->chunk))
      letter += 'a' - 'A';
    double left = std::max(span.start / end * width, 0.0);
    double right = std::min(span.end / end * width, width);
    while (left < right) {
      double next = std::min(std::floor(left) + 1, right);
      shares[static_cast<size_t>(left)][letter] += next - left;
      left = next;
    }
  }

  std::string line;
  for (const std::map<char, double> &column : shares) {
    char longest = kIdle;
    double most = 0;
    double busy = 0;
    for (auto [letter, share] : column) {
      busy += share;
      if (share > most) {
        most = share;
        longest = letter;
      }
    }
    line += busy < 0.5 ? kIdle : longest;
  }
  return line;
}

static std::vector<std::string> listLegend(const Chart &chart) {
  std::set<size_t> kinds;
  bool hasLowerCase = false;
  for (const Rank &rank : chart.ranks) {
    for (const Span &span : rank.work)
      kinds.insert(getKind(span));
    hasLowerCase = hasLowerCase || !findLowerCaseChunks(rank).empty();
  }
  std::vector<std::string> entries;
  entries.reserve(kinds.size() + 2);
  for (size_t kind : kinds)
    entries.push_back(
        std::string{kKinds[kind].letter, ' '}.append(kKinds[kind].name));
  entries.push_back(std::string{kIdle} + " idle");
  if (hasLowerCase)
    entries.emplace_back("lower case: alternate chunks");
  return entries;
}

static void writeLegend(const Chart &chart, size_t columns,
                        std::ostream &stream) {
  std::string line;
  for (const std::string &entry : listLegend(chart)) {
    if (!line.empty() && line.size() + 2 + entry.size() > columns) {
      stream << line << '\n';
      line.clear();
    }
    line += (line.empty() ? "" : "  ") + entry.substr(0, columns);
  }
  stream << line << '\n';
}

void tuner::charts::writeText(const Chart &chart, int columns,
                              std::ostream &stream) {
  size_t width = std::max(columns, 1);
  std::vector<std::vector<std::string>> names;
  size_t nameWidth = 0;
  for (const Rank &rank : chart.ranks) {
    names.push_back(getPrintableCharacters(rank.name));
    nameWidth = std::max(nameWidth, std::min(names.back().size(), width / 4));
  }
  size_t margin = nameWidth > 0 ? nameWidth + 1 : 0;

  double end = findEnd(chart);
  for (size_t index = 0; index < names.size(); ++index) {
    names[index].resize(nameWidth, " ");
    names[index].resize(margin, " ");
    for (const std::string &character : names[index])
      stream << character;
    stream << drawWork(chart.ranks[index], end, width - margin) << '\n';
  }
  writeLegend(chart, width, stream);
}
