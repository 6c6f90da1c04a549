// Cuts the forward ops, in their order, into chunks of equal size.

#include "Analysis/Blocks.h"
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

/// A framework has no chunk without a module, such as one of the loss alone.
static void dropCutsOutsideModules(const ForwardChain &chain,
                                   std::vector<size_t> &cuts) {
  TopModules modules(chain);
  auto named = llvm::filter_to_vector(
      llvm::seq(chain.getOps().size()), [&](size_t position) {
        return !modules.lookup(chain.getOps()[position]).empty();
      });
  if (!named.empty())
    llvm::erase_if(cuts, [&](size_t cut) {
      return cut <= named.front() || cut > named.back();
    });
}

std::vector<size_t> tuner::listPossibleStarts(const ForwardChain &chain,
                                              Cuts cuts) {
  std::vector<size_t> starts;
  if (cuts == Cuts::Anywhere) {
    starts = chain.findLinkStarts();
  } else {
    std::vector<bool> forbidden = chain.findForbiddenCuts();
    starts = findBlockCuts(chain);
    // What comes before the first block, and after the last, goes with it.
    if (cuts == Cuts::EvenBlocks && !starts.empty()) {
      starts.pop_back();
      if (!starts.empty() && !startsWithBlock(chain))
        starts.erase(starts.begin());
    }
    llvm::erase_if(starts, [&](size_t cut) {
      return cut == forbidden.size() || forbidden[cut];
    });
    dropCutsOutsideModules(chain, starts);
  }
  if (starts.empty() || starts.front() != 0)
    starts.insert(starts.begin(), 0);
  return starts;
}

/// The first of `blocks` in each chunk. The earlier chunks get what is left
/// over.
static std::vector<size_t> shareEvenly(size_t blocks, size_t chunks) {
  std::vector<size_t> firsts;
  for (size_t chunk : llvm::seq(chunks))
    firsts.push_back((chunk * (blocks / chunks)) +
                     std::min(chunk, blocks % chunks));
  return firsts;
}

FailureOr<Placement> tuner::balance(const ForwardChain &chain, int64_t chunks,
                                    Cuts cuts) {
  std::vector<size_t> starts = listPossibleStarts(chain, cuts);
  if (chunks > std::ssize(starts))
    return emitError(chain.getDataflow().getProgram().getLoc())
           << "cannot cut this program into " << chunks
           << " stages or chunks: each needs "
           << (cuts == Cuts::Anywhere ? "a matmul, convolution or attention"
                                      : "a block")
           << " of its own, which allows " << starts.size()
           << " at most; or say where to cut, with tuner.stage = N on the "
              "first op of each";

  std::vector<size_t> firsts =
      cuts == Cuts::EvenBlocks
          ? shareEvenly(starts.size(), chunks)
          : planning::partition(weighLinks(chain, starts), chunks);
  for (size_t &first : firsts)
    first = starts[first];
  return placeBetween(chain, firsts);
}
