// Measures a program link by link, for the search for cuts.

#ifndef TUNER_LIB_PIPELINE_CHAINCOSTS_H
#define TUNER_LIB_PIPELINE_CHAINCOSTS_H

#include "Analysis/CostModel.h"
#include "Pipeline/Assembly.h"
#include "tuner/Planning/Cuts.h"

namespace tuner {

/// The costs are those of real plans, in which each link or each block is a
/// chunk and one stage runs them all.
class ChainCosts {
public:
  /// The chunks of `links` are the links.
  static FailureOr<ChainCosts> measure(const ForwardChain &ops,
                                       Placement links);

  /// Adds the blocks, and what each level of recompute does to them.
  LogicalResult measureRecompute();

  const planning::Chain &getChain() const { return chain; }
  Layout getLayout(const planning::Cutting &cutting) const;

private:
  ChainCosts(const ForwardChain &ops, Placement links)
      : ops(&ops), links(std::move(links)) {}

  FailureOr<std::vector<planning::LinkCost>>
  measureOn(const Placement &placement, bool isWhole,
            SmallVector<Operation *> recomputed = {}) const;
  Placement group(ArrayRef<size_t> firstLinks) const;
  void addTransfers(const CostModel &model);

  const ForwardChain *ops;
  Placement links;
  planning::Chain chain;
  /// For each block and level, the ops that it repeats.
  std::vector<std::vector<SmallVector<Operation *>>> repeats;
};

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_CHAINCOSTS_H
