// Keys and values that several parts of the library know.

#ifndef TUNER_LIB_STRATEGY_KEYS_H
#define TUNER_LIB_STRATEGY_KEYS_H

#include "tuner/Strategy/Strategy.h"

namespace tuner {

constexpr int64_t kStrategyVersion = 1;

// Once a strategy is resolved, these alone hold the degrees.
constexpr const char *kDataDegree = "hybrid_configs.dp_degree";
constexpr const char *kShardingDegree = "hybrid_configs.sharding_degree";
constexpr const char *kTensorDegree = "hybrid_configs.mp_degree";
constexpr const char *kPipelineDegree = "hybrid_configs.pp_degree";

/// The keys that belong to no meta-optimizer.
StrategyKeys getCommonKeys();

inline StrategyKey inert(StrategyValue initial) {
  return {.initial = std::move(initial), .isInert = true};
}

inline StrategyKey unimplemented(StrategyValue initial, std::string feature) {
  return {.initial = std::move(initial), .missingFeature = std::move(feature)};
}

/// The shortest text that reads back as `number`.
std::string formatNumber(double number);

} // namespace tuner

#endif // TUNER_LIB_STRATEGY_KEYS_H
