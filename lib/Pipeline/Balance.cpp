// Cuts the forward ops, in their order, into stages of equal FLOPs.

#include "Pipeline/Placement.h"
#include "tuner/Planning/Partition.h"

#include <numeric>

using namespace tuner;

namespace {

/// The anchored forward ops in a row. Cut `i` lies just before op `i`.
class ForwardChain {
public:
  explicit ForwardChain(const Dataflow &dataflow) : dataflow(dataflow) {
    for (Operation *op : dataflow.getLiveOps()) {
      if (dataflow.isBackward(op) || !dataflow.isAnchored(op))
        continue;
      positions[op] = ops.size();
      ops.push_back(op);
    }
  }

  ArrayRef<Operation *> getOps() const { return ops; }

  /// The FLOPs of each op and of the backward ops derived from it.
  std::vector<double> countFlops() const {
    Origins origins(dataflow);
    std::vector<double> flops(ops.size());
    for (Operation *op : dataflow.getLiveOps()) {
      auto contraction = dyn_cast<ContractionOpInterface>(op);
      if (!contraction)
        continue;
      auto position =
          positions.find(dataflow.isBackward(op) ? origins.lookup(op) : op);
      if (position != positions.end())
        flops[position->second] += contraction.getFlops();
    }
    return flops;
  }

  /// The bytes that cross each cut.
  std::vector<double> countCrossingBytes() const {
    std::vector<double> changes(ops.size() + 1);
    DenseSet<Value> seen;
    // Going backward, a value is first seen at its last use.
    for (size_t use = ops.size(); use-- > 0;) {
      SmallVector<Value> pending(getInputs(ops[use]));
      while (!pending.empty()) {
        Value value = pending.pop_back_val();
        Operation *producer = value.getDefiningOp();
        if (!producer || !seen.insert(value).second)
          continue;
        if (dataflow.isRepeated(producer))
          llvm::append_range(pending, getInputs(producer));
        if (!dataflow.isAnchored(producer) ||
            !isSupportedTensor(value.getType()))
          continue;
        auto bytes = static_cast<double>(countBytes(value.getType()));
        changes[positions.at(producer) + 1] += bytes;
        changes[use + 1] -= bytes;
      }
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return changes;
  }

  /// Whether each cut would part the ops that read and assign a buffer.
  std::vector<bool> findForbiddenCuts() const {
    DenseMap<Attribute, size_t> lastUses;
    for (auto [position, op] : llvm::enumerate(ops))
      if (Attribute buffer = dataflow.getChangingBuffer(op))
        lastUses[buffer] = position;
    std::vector<bool> forbidden(ops.size());
    size_t reach = 0;
    for (auto [position, op] : llvm::enumerate(ops)) {
      forbidden[position] = position <= reach;
      reach = std::max(reach, lastUses.lookup(dataflow.getChangingBuffer(op)));
    }
    return forbidden;
  }

private:
  const Dataflow &dataflow;
  SmallVector<Operation *> ops;
  DenseMap<Operation *, size_t> positions;
};

} // namespace

FailureOr<Placement> tuner::balanceForwardOps(const Dataflow &dataflow,
                                              int64_t stages) {
  ForwardChain chain(dataflow);
  std::vector<double> flops = chain.countFlops();
  std::vector<double> bytes = chain.countCrossingBytes();
  std::vector<bool> forbidden = chain.findForbiddenCuts();

  // Each contraction starts a link, at the cheapest cut since the one before.
  std::vector<planning::Link> links;
  std::vector<size_t> linkStarts;
  std::optional<size_t> cheapest;
  for (auto [position, op] : llvm::enumerate(chain.getOps())) {
    if (!forbidden[position] &&
        (!cheapest || bytes[position] <= bytes[*cheapest]))
      cheapest = position;
    if (!isa<ContractionOpInterface>(op))
      continue;
    if (links.empty() || cheapest) {
      linkStarts.push_back(links.empty() ? 0 : cheapest.value_or(0));
      links.push_back({.cutCost = bytes[linkStarts.back()]});
    }
    links.back().work += flops[position];
    cheapest.reset();
  }
  if (stages > std::ssize(links))
    return emitError(dataflow.getProgram().getLoc())
           << "cannot cut this program into " << stages
           << " stages: each needs "
           << "a matmul, convolution or attention of its own, which allows "
           << std::max<size_t>(links.size(), 1) << " at most";

  std::vector<size_t> firstLinks = planning::partition(links, stages);
  Placement placement(stages);
  int64_t stage = 0;
  for (auto [position, op] : llvm::enumerate(chain.getOps())) {
    if (stage + 1 < stages && position == linkStarts[firstLinks[stage + 1]])
      ++stage;
    placement.stageOf[op] = stage;
  }
  return placement;
}
