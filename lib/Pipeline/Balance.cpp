// Cuts the forward ops, in their order, into stages of equal FLOPs.

#include "Analysis/ForwardChain.h"
#include "Pipeline/Placement.h"
#include "tuner/Planning/Partition.h"

using namespace tuner;

/// Each link has the FLOPs of its ops and of the backward ops derived from
/// them.
static std::vector<planning::Link> weighLinks(const ForwardChain &chain,
                                              ArrayRef<size_t> starts) {
  const Dataflow &dataflow = chain.getDataflow();
  std::vector<planning::Link> links;
  for (size_t start : starts)
    links.push_back({.cutCost = chain.getCrossingBytes()[start]});
  for (Operation *op : dataflow.getLiveOps()) {
    auto contraction = dyn_cast<ContractionOpInterface>(op);
    std::optional<size_t> position = chain.getPosition(
        dataflow.isBackward(op) ? dataflow.getOrigin(op) : op);
    if (contraction && position)
      links[llvm::upper_bound(starts, *position) - starts.begin() - 1].work +=
          contraction.getFlops();
  }
  return links;
}

FailureOr<Placement> tuner::balanceForwardOps(const Dataflow &dataflow,
                                              int64_t stages) {
  ForwardChain chain(dataflow);
  std::vector<size_t> starts = chain.findLinkStarts();
  if (stages > std::ssize(starts))
    return emitError(dataflow.getProgram().getLoc())
           << "cannot cut this program into " << stages
           << " stages: each needs "
           << "a matmul, convolution or attention of its own, which allows "
           << std::max<size_t>(starts.size(), 1) << " at most";

  std::vector<size_t> firstLinks =
      planning::partition(weighLinks(chain, starts), stages);
  Placement placement(stages);
  int64_t stage = 0;
  for (auto [position, op] : llvm::enumerate(chain.getOps())) {
    if (stage + 1 < stages && position == starts[firstLinks[stage + 1]])
      ++stage;
    placement.stageOf[op] = stage;
  }
  return placement;
}
