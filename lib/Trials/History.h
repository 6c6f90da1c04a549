// The record of a search: a CSV file with a row for each candidate.

#ifndef TUNER_TRIALS_HISTORY_H
#define TUNER_TRIALS_HISTORY_H

#include "Trials/Process.h"

namespace tuner::trials {

/// Holds a history for one search at a time.
class History {
public:
  /// Throws if another search has it. Waits for the trial of a search that was
  /// killed to end.
  History(const Job &job, const Search &search, const Settings &settings);

  /// The trials that have finished, in order, with what the file says of them.
  /// Throws if it is the history of another search.
  std::vector<Trial> read() const;
  /// Replaces the file in one step.
  void write() const;

  /// Absolute. It holds the folders of the trials.
  const std::filesystem::path &getFolder() const { return folder; }

private:
  void checkSameSearch(std::string_view storedId) const;

  const Job &job;
  const Search &search;
  const Settings &settings;
  /// Digests of the candidates, the goal and the job's identity.
  std::string searchId;
  std::filesystem::path folder;
  Descriptor searchLock, trialLock;
};

std::string getTrialId(size_t index);

/// The rows of the history, best first.
storage::Table tabulate(const Job &job, const Search &search);

} // namespace tuner::trials

#endif // TUNER_TRIALS_HISTORY_H
