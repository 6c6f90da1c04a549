// A candidate as named values: Paddle's names, then those of a table of
// layouts.

#ifndef TUNER_TRIALS_PADDLE_COLUMNS_H
#define TUNER_TRIALS_PADDLE_COLUMNS_H

#include "Trials/Paddle/Config.h"

namespace tuner::trials::paddle {

/// The value that an entry of `run_cmd` passes, if the candidate has one.
std::optional<Setting> findSetting(const Config &config,
                                   const Candidate &candidate,
                                   const std::string &name);

/// Sets the job's candidates, and says which columns follow from others.
void tabulate(const Config &config, const std::vector<Candidate> &candidates,
              Job &job);

} // namespace tuner::trials::paddle

#endif // TUNER_TRIALS_PADDLE_COLUMNS_H
