// The rules that more than one target has.

#ifndef TUNER_LIB_SEARCH_LAYOUTS_RULES_H
#define TUNER_LIB_SEARCH_LAYOUTS_RULES_H

#include "Search/Layouts/Problem.h"

namespace tuner::search {

/// Those of all targets.
ArrayRef<Rule> getCommonRules();

/// For frameworks whose settings are those of a language model.
extern const Rule kDecoder;
/// For those that do not pad.
extern const Rule kWholeHeads, kWholeFeatures, kWholeTokens;
extern const Rule kLightShardingInPipeline;

/// A setting that is on, but has one rank to work with, has no effect.
inline int64_t getShardingStage(const Layout &layout) {
  return layout.data > 1 ? layout.shardingStage : 0;
}
inline bool dividesTokens(const Layout &layout) {
  return layout.tensor > 1 && layout.isSequenceParallel;
}

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_LAYOUTS_RULES_H
