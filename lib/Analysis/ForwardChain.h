// A program's forward ops in a row, and the places at which to cut it.

#ifndef TUNER_LIB_ANALYSIS_FORWARDCHAIN_H
#define TUNER_LIB_ANALYSIS_FORWARDCHAIN_H

#include "Analysis/Dataflow.h"

namespace tuner {

/// The anchored forward ops, in order. Cut `i` lies just before op `i`.
class ForwardChain {
public:
  explicit ForwardChain(const Dataflow &dataflow);

  const Dataflow &getDataflow() const { return dataflow; }
  ArrayRef<Operation *> getOps() const { return ops; }
  std::optional<size_t> getPosition(Operation *op) const;

  /// The bytes that cross each cut.
  ArrayRef<double> getCrossingBytes() const { return crossingBytes; }

  /// For each op, the position of the last op that needs one of its results.
  ArrayRef<size_t> getLastUses() const { return lastUses; }

  /// Cuts the chain into links. Each contraction starts one, at the cheapest
  /// cut since the one before, unless all of those would part the ops that read
  /// and assign a buffer. The first link starts at 0.
  std::vector<size_t> findLinkStarts() const;

  /// Whether each cut would part the ops that read and assign a buffer.
  std::vector<bool> findForbiddenCuts() const;

private:
  void followValues();

  const Dataflow &dataflow;
  SmallVector<Operation *> ops;
  DenseMap<Operation *, size_t> positions;
  std::vector<double> crossingBytes;
  std::vector<size_t> lastUses;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_FORWARDCHAIN_H
