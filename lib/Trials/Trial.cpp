#include "tuner/Trials/Trial.h"

#include "Trials/Text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tuner::trials {

bool Series::update(double value, int64_t step) {
  auto before = getBest();
  values[step] = value;
  return getBest() != before;
}

std::optional<std::pair<int64_t, double>> Series::getBest() const {
  double sign = direction == Direction::Minimize ? 1 : -1;
  std::optional<std::pair<int64_t, double>> best;
  for (auto [step, value] : values)
    if (!std::isnan(value) && (!best || sign * value < sign * best->second))
      best = {step, value};
  return best;
}

std::optional<Series::Statistics> Series::getStatistics() const {
  std::vector<double> sorted;
  for (auto [step, value] : values)
    if (!std::isnan(value))
      sorted.push_back(value);
  if (sorted.empty())
    return std::nullopt;
  std::ranges::sort(sorted);
  size_t count = sorted.size();
  double mean = 0;
  double variance = 0;
  for (double value : sorted)
    mean += value / static_cast<double>(count);
  for (double value : sorted)
    variance += (value - mean) * (value - mean) / static_cast<double>(count);
  double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  return Statistics{sorted.front(), sorted.back(), mean,
                    median,         variance,      std::sqrt(variance)};
}

std::optional<double> Series::getSteadyValue() const {
  if (values.empty())
    return std::nullopt;
  int64_t count = std::clamp<int64_t>(std::ssize(values) - 9, 1, 10);
  double mean = 0;
  for (auto entry = std::prev(values.end(), count); entry != values.end();
       ++entry)
    mean += entry->second / static_cast<double>(count);
  return mean;
}

std::string_view getName(Fate fate) {
  static constexpr std::array names = {"pending",     "running", "ok",
                                       "oom",         "failed",  "timeout",
                                       "interrupted", "pruned",  "skipped"};
  return names[static_cast<size_t>(fate)];
}

std::string_view getName(Status status) {
  static constexpr std::array names = {"running", "completed", "stopped",
                                       "invalid"};
  return names[static_cast<size_t>(status)];
}

Status Trial::getStatus() const {
  switch (fate) {
  case Fate::Pending:
  case Fate::Running:
    return Status::Running;
  case Fate::Ok:
    return Status::Completed;
  case Fate::OutOfMemory:
  case Fate::Failed:
  case Fate::Pruned:
    return Status::Invalid;
  case Fate::TimedOut:
  case Fate::Interrupted:
  case Fate::Skipped:
    break;
  }
  return Status::Stopped;
}

std::string Trial::summarize() const {
  std::string text = "Tunable space:\n";
  for (const Variable &variable : space.getVariables())
    text += fillIn("{}: {}\n", variable.name, spell(space.get(variable.name)));
  return score ? text + fillIn("Score: {}\n", printNumber(*score)) : text;
}

} // namespace tuner::trials
