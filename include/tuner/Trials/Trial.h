// One run of one candidate, and what it measured.

#ifndef TUNER_TRIALS_TRIAL_H
#define TUNER_TRIALS_TRIAL_H

#include "tuner/Trials/Space.h"

#include <map>

namespace tuner::trials {

enum class Direction : uint8_t { Minimize, Maximize };

/// The values of one metric, by step. Its queries ignore NaNs.
struct Series {
  struct Statistics {
    double min, max, mean, median, variance, deviation;
  };

  bool operator==(const Series &) const = default;

  /// Replaces a value at the same step. Returns whether the best changed.
  bool update(double value, int64_t step = 0);
  /// The step and the value.
  std::optional<std::pair<int64_t, double>> getBest() const;
  std::optional<Statistics> getStatistics() const;
  /// The value after warm-up: the last of up to ten, and else the mean of at
  /// most the last ten, from the tenth on. NaN if one of those is.
  std::optional<double> getSteadyValue() const;

  Direction direction = Direction::Minimize;
  std::map<int64_t, double> values;
};

/// What became of a candidate.
enum class Fate : uint8_t {
  Pending,
  Running,
  Ok,
  OutOfMemory,
  Failed,
  TimedOut,
  Interrupted,
  /// By a rule.
  Pruned,
  /// Because the search ended first.
  Skipped
};

enum class Status : uint8_t { Running, Completed, Stopped, Invalid };

/// The words of the history, such as `ok` and `oom`, and of a trial's state.
std::string_view getName(Fate fate);
std::string_view getName(Status status);

struct Trial {
  bool operator==(const Trial &) const = default;

  Status getStatus() const;
  /// The tuned values and the score, a line each.
  std::string summarize() const;
  /// As JSON. Loading throws `storage::Error`, which starts with `name`.
  std::string saveState() const;
  static Trial loadState(std::string_view text, const std::string &name);

  std::string id;
  /// Its row among the candidates.
  size_t candidate = 0;
  Fate fate = Fate::Running;
  std::string reason;
  Space space;
  std::map<std::string, Series> metrics;
  /// Set if the fate is `Ok`.
  std::optional<double> score;
  std::optional<int64_t> bestStep;
  std::optional<double> peakMemoryGiB;
  /// Other figures for the history, by column: see `Job::readings`.
  std::map<std::string, double> readings;
  double seconds = 0;
};

} // namespace tuner::trials

#endif // TUNER_TRIALS_TRIAL_H
