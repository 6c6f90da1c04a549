// Paddle's prune rules.

#ifndef TUNER_TRIALS_PADDLE_RULES_H
#define TUNER_TRIALS_PADDLE_RULES_H

#include "Trials/Paddle/Config.h"

namespace tuner::trials::paddle {

/// Whether the degrees suit the model and the cluster.
std::optional<Pruning> checkDegrees(const Config &config, const Layout &layout);

/// All rules that need no trial and no tool.
std::optional<Pruning> checkLayout(const Config &config, const Layout &layout);

/// Runs `memory_estimation_tool`, if there is one, on each candidate that is
/// left, and prunes those that would not fit.
void estimateMemory(const Config &config, std::vector<Candidate> &candidates);

/// The rules that judge a candidate by one that differs in a single dimension.
std::vector<PruneRule>
makeHistoryRules(const Config &config,
                 const std::vector<Candidate> &candidates);

} // namespace tuner::trials::paddle

#endif // TUNER_TRIALS_PADDLE_RULES_H
