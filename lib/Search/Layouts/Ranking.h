// Ranks the layouts of a space by their predicted step time.

#ifndef TUNER_LIB_SEARCH_LAYOUTS_RANKING_H
#define TUNER_LIB_SEARCH_LAYOUTS_RANKING_H

#include "Search/Layouts/Space.h"

namespace tuner::search {

/// The layouts of which a rule was the first to refuse them.
struct Pruning {
  std::string rule, demand;
  int64_t count = 0;
};

/// Each layout of the space either fits, or counts for one pruning.
struct Ranking {
  /// Why no layout fits: the rule that refused the last of them or, if that is
  /// memory, by how much the leanest misses.
  std::string explainEmptiness(const Problem &problem) const;

  /// The fastest first, and of equally fast ones the leanest.
  std::vector<Candidate> fitting;
  /// Those that were costed and need too much memory, the leanest first.
  std::vector<Candidate> overflowing;
  /// In the order in which the rules apply, without those that refused nothing.
  std::vector<Pruning> prunings;
};

/// The `context` is that of the model. Its errors become a pruning, and its
/// other diagnostics are dropped.
Ranking rankLayouts(const Problem &problem, const Space &space,
                    MLIRContext &context);

/// Its degrees and whatever else has an effect, such as `dp 4, tp 2, ...`.
std::string describe(const Layout &layout);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_LAYOUTS_RANKING_H
