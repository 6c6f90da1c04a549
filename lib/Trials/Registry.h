// The algorithms and the prune rules that have been registered.

#ifndef TUNER_TRIALS_REGISTRY_H
#define TUNER_TRIALS_REGISTRY_H

#include "tuner/Trials/Algorithm.h"

namespace tuner::trials {

/// Throws, with the names that there are, if it is unknown.
AlgorithmFactory getAlgorithm(const std::string &name);

/// In the order of their names.
std::vector<PruneRule> getPruneRules();

} // namespace tuner::trials

#endif // TUNER_TRIALS_REGISTRY_H
