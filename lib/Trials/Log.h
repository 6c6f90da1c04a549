// Finds figures and errors in the output of a trial.

#ifndef TUNER_TRIALS_LOG_H
#define TUNER_TRIALS_LOG_H

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace tuner::trials {

/// The number that follows `word` in the line or, as with a unit, precedes it.
/// NaN if it is malformed.
std::optional<double> findFigure(std::string_view line, std::string_view word);

/// A carriage return ends a line too, and so does its first MiB. A file that
/// cannot be read has no lines.
void forEachLine(const std::filesystem::path &path,
                 const std::function<void(std::string_view)> &visit);

/// Takes a bounded amount of memory, however much it reads.
class LogReader {
public:
  static constexpr size_t kMaxSteps = 1000;

  struct Figure {
    /// The last `kMaxSteps`, of `count` in all.
    std::deque<double> values;
    int64_t count = 0;
    double peak = 0;
  };

  /// The first word is the metric.
  explicit LogReader(std::vector<std::string> words)
      : words(std::move(words)) {}

  void readFile(const std::filesystem::path &path);
  void readLine(std::string_view line);

  /// The line that best explains a failure, which may be empty.
  const std::string &getError() const { return error; }

  /// By word, for those that were found.
  std::map<std::string, Figure> figures;
  /// The first line that says so.
  std::optional<std::string> outOfMemory;
  /// Whether the metric came after the last such line.
  bool hasRecovered = false;

private:
  std::vector<std::string> words;
  std::string error;
  int errorRank = 0;
};

} // namespace tuner::trials

#endif // TUNER_TRIALS_LOG_H
