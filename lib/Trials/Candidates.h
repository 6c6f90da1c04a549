// Checks on a table of candidates, and what tells one search from another.

#ifndef TUNER_TRIALS_CANDIDATES_H
#define TUNER_TRIALS_CANDIDATES_H

#include "tuner/Trials/Job.h"

namespace tuner::trials {

/// Throws unless each cell can go to a trial's environment and to the history.
void checkCandidates(const storage::Table &candidates);

/// Prunes each row that repeats an earlier one.
PruneRule pruneRepeats(const storage::Table &candidates);

/// The words, and the content of those that are Python or shell scripts. Other
/// files may be the command's output.
std::string identifyCommand(const Command &command);

/// The values that set a trial apart.
class TunedColumns {
public:
  /// The job's variables, and the other columns whose cells differ.
  TunedColumns(const storage::Table &candidates, const Job &job);

  Space getSpace(size_t candidate) const;

private:
  const storage::Table &candidates;
  Space declared;
  std::vector<size_t> columns;
};

} // namespace tuner::trials

#endif // TUNER_TRIALS_CANDIDATES_H
