// What a search tells its user.

#ifndef TUNER_TRIALS_REPORT_H
#define TUNER_TRIALS_REPORT_H

#include "tuner/Trials/Job.h"

namespace tuner::trials {

/// Writes a line of progress.
void report(const Settings &settings, const std::string &line);

/// The winner, the other successes by score, and then the failures in order.
std::vector<const Trial *> rankTrials(const Search &search);

/// Such as "tp=2 pp=4".
std::string describeValues(const Trial &trial);
std::string describeResult(const Search &search, const Trial &trial);

/// Such as "3 ok, 1 oom, 20 pruned".
std::string countFates(const Search &search);

/// For each rule, how many candidates it pruned, and why the first.
std::string explainPrunings(const Search &search);

/// The counts, the best trials, and the table of the winner's options.
std::string summarize(const Search &search);

} // namespace tuner::trials

#endif // TUNER_TRIALS_REPORT_H
