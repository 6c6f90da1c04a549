#include "Analysis/ForwardChain.h"

#include <numeric>

using namespace tuner;

ForwardChain::ForwardChain(const Dataflow &dataflow) : dataflow(dataflow) {
  for (Operation *op : dataflow.getLiveOps()) {
    if (dataflow.isBackward(op) || !dataflow.isAnchored(op))
      continue;
    positions[op] = ops.size();
    ops.push_back(op);
  }
  followValues();
}

std::optional<size_t> ForwardChain::getPosition(Operation *op) const {
  auto found = positions.find(op);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

void ForwardChain::followValues() {
  // For a scalar or a dynamic shape. It leaves the sums exact.
  constexpr double kCannotCross = 0x1p44;
  lastUses.resize(ops.size());
  std::iota(lastUses.begin(), lastUses.end(), 0);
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
      std::optional<size_t> position = getPosition(producer);
      if (!position)
        continue;
      lastUses[*position] = std::max(lastUses[*position], use);
      double bytes = isSupportedTensor(value.getType())
                         ? static_cast<double>(countBytes(value.getType()))
                         : kCannotCross;
      changes[*position + 1] += bytes;
      changes[use + 1] -= bytes;
    }
  }
  std::partial_sum(changes.begin(), changes.end(),
                   std::back_inserter(crossingBytes));
}

std::vector<bool> ForwardChain::findForbiddenCuts() const {
  DenseMap<Attribute, size_t> lastTouches;
  for (auto [position, op] : llvm::enumerate(ops))
    if (Attribute buffer = dataflow.getChangingBuffer(op))
      lastTouches[buffer] = position;
  std::vector<bool> forbidden(ops.size());
  size_t reach = 0;
  for (auto [position, op] : llvm::enumerate(ops)) {
    forbidden[position] = position <= reach;
    reach = std::max(reach, lastTouches.lookup(dataflow.getChangingBuffer(op)));
  }
  return forbidden;
}

std::vector<size_t> ForwardChain::findLinkStarts() const {
  std::vector<bool> forbidden = findForbiddenCuts();
  std::vector<size_t> starts;
  std::optional<size_t> cheapest;
  for (auto [position, op] : llvm::enumerate(ops)) {
    if (!forbidden[position] &&
        (!cheapest || crossingBytes[position] <= crossingBytes[*cheapest]))
      cheapest = position;
    if (!isa<ContractionOpInterface>(op))
      continue;
    if (starts.empty() || cheapest)
      starts.push_back(starts.empty() ? 0 : cheapest.value_or(0));
    cheapest.reset();
  }
  return starts;
}
