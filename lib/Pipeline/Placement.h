// Decides which chunk each op is in. It leaves the IR alone.

#ifndef TUNER_LIB_PIPELINE_PLACEMENT_H
#define TUNER_LIB_PIPELINE_PLACEMENT_H

#include "Analysis/ForwardChain.h"
#include "tuner/Pipeline/Passes.h"

namespace tuner {

/// Forward values only flow to later chunks, and backward values to earlier
/// ones. The objective is in the last chunk.
struct Placement {
  explicit Placement(int64_t chunks = 1) : chunks(chunks) {}

  int64_t chunks;
  DenseMap<Operation *, int64_t> chunkOf;
};

// These place the anchored forward ops.

/// Each chunk starts at one of `starts`, of which the first is 0.
Placement placeBetween(const ForwardChain &chain, ArrayRef<size_t> starts);

bool isAnnotated(const Dataflow &dataflow);
FailureOr<Placement> followAnnotations(const Dataflow &dataflow);

/// Where a chunk may start, in increasing order.
std::vector<size_t> listPossibleStarts(const ForwardChain &chain, Cuts cuts);

/// Balances the chunks' FLOPs or, for even cuts, their blocks.
FailureOr<Placement> balance(const ForwardChain &chain, int64_t chunks,
                             Cuts cuts);

/// Adds all other live ops but the recomputed ones, which run where they are
/// needed.
void placeOtherOps(const Dataflow &dataflow, Placement &placement);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_PLACEMENT_H
