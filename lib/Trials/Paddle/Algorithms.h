// Paddle's four algorithms. Each lists its own candidates.

#ifndef TUNER_TRIALS_PADDLE_ALGORITHMS_H
#define TUNER_TRIALS_PADDLE_ALGORITHMS_H

#include "Planning/Divisors.h"
#include "Trials/Paddle/Config.h"

namespace tuner::trials::paddle {

struct Plan {
  std::vector<Candidate> candidates;
  /// If empty, the registered one of the configuration's name.
  AlgorithmFactory makeAlgorithm;
  std::vector<PruneRule> rules;
  /// Whether a trial takes only part of the cluster.
  bool runsReplicas = false;
};

using planning::listDivisors;

/// Each combination of the dimensions' values that uses all GPUs and divides
/// the batch and the layers, in the order of `schedule_mode`. Throws, with the
/// cause, if there is none. Adds warnings about values that are left out.
std::vector<Candidate> listGrid(Config &config);

/// Calls `visit` with each combination of the custom dimensions' values.
void forEachCustom(const Config &config, Layout layout,
                   const std::function<void(const Layout &)> &visit);

Plan planGrid(Config &config);
/// `dp_estimation`
Plan planEstimation(Config &config);
/// `gbs`
Plan planBatchSearch(const Config &config);
/// `customize`
Plan planListed(const Config &config);

/// The rows of a `dp_estimation` history that have an estimate, best first.
storage::Table rankEstimates(const Config &config, storage::Table history);

} // namespace tuner::trials::paddle

#endif // TUNER_TRIALS_PADDLE_ALGORITHMS_H
