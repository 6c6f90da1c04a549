// What an algorithm or a prune rule sees of a search, and how one is added.

#ifndef TUNER_TRIALS_ALGORITHM_H
#define TUNER_TRIALS_ALGORITHM_H

#include "tuner/Trials/Trial.h"

#include <functional>
#include <memory>

namespace tuner::trials {

/// Names and their texts, in order.
using Cells = std::vector<std::pair<std::string, std::string>>;

struct Objective {
  bool isBetter(double lhs, double rhs) const {
    return direction == Direction::Minimize ? lhs < rhs : lhs > rhs;
  }
  /// Whether the trial succeeded, and is not known to be over the ceiling.
  bool admits(const Trial &trial) const;

  /// The word before the number in a trial's output.
  std::string metric = "step_time_s";
  Direction direction = Direction::Minimize;
  /// A trial that takes more wins only if all do.
  std::optional<double> memoryCeilingGiB;
};

struct Pruning {
  /// A registered rule may leave it empty.
  std::string rule;
  std::string reason;
  /// `Ok` if the candidate would run but not win, or `OutOfMemory`.
  std::optional<Fate> presumed;
};

/// Where a candidate stands.
struct Standing {
  Fate fate = Fate::Pending;
  std::string reason;
  /// That of the `Pruning`.
  std::optional<Fate> presumed;
  /// Its place among the trials.
  std::optional<size_t> trial;
  /// Columns that the algorithm adds to the history.
  Cells notes;
};

struct Search {
  /// Empty if there is no such column.
  std::string_view getCell(size_t candidate, std::string_view column) const;
  bool isPending(size_t candidate) const {
    return standings[candidate].fate == Fate::Pending;
  }

  /// A row holds the facts of the job, such as `layers` and `gpus`, as well as
  /// the layout.
  storage::Table candidates;
  Objective objective;
  /// One for each candidate.
  std::vector<Standing> standings;
  /// Those that have finished, in the order in which they ran.
  std::vector<Trial> trials;
  /// Its place among the trials, once the search has ended.
  std::optional<size_t> winner;
};

struct Decision {
  /// A cell for the history, which replaces an earlier one.
  struct Note {
    size_t candidate;
    std::string column, text;
  };

  /// A pending candidate, or nothing to end the search.
  std::optional<size_t> candidate;
  /// Why it ends, which the history gives for each candidate that is left.
  std::string reason;
  std::vector<Note> notes;
};

/// Resuming a search makes the same calls again, with the stored trials. So an
/// algorithm may keep state, but must depend on nothing besides its arguments.
class Algorithm {
public:
  virtual ~Algorithm() = default;

  /// Called at the start, after each trial, and when a rule has pruned its
  /// last choice. There may be no pending candidate.
  virtual Decision decide(const Search &search) = 0;
  /// Returns a place among the trials. By default that of the best score.
  virtual std::optional<size_t> pickWinner(const Search &search) const;
};

using AlgorithmFactory =
    std::function<std::unique_ptr<Algorithm>(const Search &)>;

/// Asked about each candidate before the first trial, and again just before
/// its own.
using PruneRule =
    std::function<std::optional<Pruning>(const Search &, size_t candidate)>;

/// For all later searches of this process. They throw `storage::Error` if the
/// name is taken. `grid`, which takes the candidates in order, is built in.
void registerAlgorithm(const std::string &name, AlgorithmFactory factory);
void registerPruneRule(const std::string &name, PruneRule rule);

bool hasAlgorithm(const std::string &name);

} // namespace tuner::trials

#endif // TUNER_TRIALS_ALGORITHM_H
