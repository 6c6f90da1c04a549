// The narrow choices are the source's side of a cut, so an edge costs its
// capacity if its tail is narrow and its head is wide.

#include "Precision/Placement.h"

#include "Support/FlowNetwork.h"

#include <algorithm>

using namespace tuner;

static_assert(kNarrow == FlowNetwork::kSource && kWide == FlowNetwork::kSink);

constexpr double kInfinity = FlowNetwork::kInfinity;

/// Charges `bytes` once if `narrow` is narrow and any of `others` is wide.
static void chargeAnyWide(FlowNetwork &network, Choice narrow,
                          const std::vector<Choice> &others, double bytes) {
  if (narrow == kWide || others.empty())
    return;
  size_t allNarrow = network.addNode();
  network.addEdge(narrow, allNarrow, bytes);
  for (Choice other : others)
    network.addEdge(allNarrow, other, kInfinity);
}

/// Charges `bytes` once if `wide` is wide and any of `others` is narrow.
static void chargeAnyNarrow(FlowNetwork &network, Choice wide,
                            const std::vector<Choice> &others, double bytes) {
  if (wide == kNarrow || others.empty())
    return;
  size_t anyNarrow = network.addNode();
  network.addEdge(anyNarrow, wide, bytes);
  for (Choice other : others)
    network.addEdge(other, anyNarrow, kInfinity);
}

std::vector<bool> PlacementProblem::solve(bool preferNarrow) const {
  FlowNetwork network(choices);
  for (const Tensor &tensor : tensors) {
    chargeAnyWide(network, tensor.producer, tensor.users, tensor.castBytes);
    chargeAnyNarrow(network, tensor.producer, tensor.users, tensor.castBytes);
    chargeAnyWide(network, kNarrow, tensor.keepers, tensor.wideBytes);
    chargeAnyNarrow(network, kWide, tensor.keepers, tensor.narrowBytes);
  }
  for (auto [first, second] : implications)
    network.addEdge(first, second, kInfinity);
  network.saturate();

  std::vector<bool> isNarrow =
      network.findConnected(preferNarrow ? kWide : kNarrow);
  if (preferNarrow)
    isNarrow.flip();
  isNarrow.resize(choices);
  return isNarrow;
}

PlacementProblem::Cost
PlacementProblem::evaluate(const std::vector<bool> &isNarrow) const {
  auto hasAny = [&](const std::vector<Choice> &among, bool narrow) {
    return std::ranges::any_of(
        among, [&](Choice each) { return isNarrow[each] == narrow; });
  };
  Cost cost;
  for (const Tensor &tensor : tensors) {
    if (tensor.castBytes > 0 &&
        hasAny(tensor.users, !isNarrow[tensor.producer])) {
      ++cost.casts;
      cost.castBytes += tensor.castBytes;
    }
    cost.savedBytes += (hasAny(tensor.keepers, false) ? tensor.wideBytes : 0) +
                       (hasAny(tensor.keepers, true) ? tensor.narrowBytes : 0);
  }
  return cost;
}
