// What a workload costs on one rank of a layout.

#ifndef TUNER_LIB_SEARCH_PARTCOSTS_H
#define TUNER_LIB_SEARCH_PARTCOSTS_H

#include "Analysis/CostModel.h"
#include "Search/Workload.h"
#include "tuner/Search/Estimator.h"

namespace tuner::search {

inline Constants getUsualConstants(Software software) {
  return software == Software::Tuner ? Constants() : Constants::ofFramework();
}

/// The host issues a job's ops ahead of the device, unless it is the slower.
struct JobTime {
  void add(const JobTime &other, double times);
  double getSeconds(const Constants &constants) const;

  double device = 0, host = 0;
  /// The most that one part's transfers of shards overlap with other parts. At
  /// the ends of a job there is none beside them.
  double edge = 0;
};

/// Of a part, or of all those in a chunk or on a stage. The fields are as in
/// `PartWork`.
struct PartCost {
  void add(const PartCost &other, double times);

  JobTime forward, backward, weights;
  double savedBytes = 0, stashBytes = 0, workspaceBytes = 0, inputBytes = 0;
  double trainable = 0, borrowed = 0, frozen = 0;
  /// The parameters of its largest part.
  double largest = 0;
  double blocks = 0;
};

/// A framework recomputes by running a block's whole forward pass again, where
/// tuner repeats only what backward needs.
inline bool replaysForward(const Job &job, const Layout &layout) {
  return job.software == Software::Framework &&
         layout.recompute == Recompute::Full;
}

class PartCosts {
public:
  PartCosts(const Job &job, const Layout &layout, const Constants &constants,
            const Workload &workload);

  const CostModel &getModel() const { return model; }
  const PartCost &get(size_t part) const { return parts[part]; }

  /// For one micro-batch of the whole model, at the device's peak rate.
  double getIdealSeconds() const;
  /// What the replicas' sum of the gradients adds after the last backward pass.
  double timeSynchronization(const PartCost &stage) const;
  double timeUpdate(const PartCost &stage) const;
  /// `heldBytes` are the most that the schedule keeps at once.
  RankMemory countMemory(const PartCost &stage, double heldBytes,
                         bool isLean) const;

private:
  JobTime timeTrace(const Trace &trace, double trafficFactor) const;
  PartCost cost(const PartWork &part, bool isHead) const;
  void exchangeShards(const PartWork &part, PartCost &cost) const;
  /// Of an element of the weights that the jobs read.
  double getWorkingBytes() const {
    return layout.precision == Precision::F32 ? 4 : 2;
  }

  const Job &job;
  const Layout &layout;
  const Constants &constants;
  const Workload &workload;
  CostModel model;
  /// The replicas that share the state, and those that each have the same
  /// share.
  RankGroup shards, copies;
  std::vector<PartCost> parts;
};

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_PARTCOSTS_H
