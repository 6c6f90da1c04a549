// At a given price of a saved byte, the choice with the least sum of time and
// price is a minimum cut. The source's side has the ops that are repeated and
// the values that backward needs. Raising the price gives the ladder.

#include "Analysis/CostModel.h"
#include "Pipeline/Recompute.h"
#include "Support/FlowNetwork.h"

#include <map>

using namespace tuner;

static double sizeOf(Value value) {
  return isSupportedTensor(value.getType())
             ? static_cast<double>(countBytes(value.getType()))
             : 0;
}

/// In the time that the device takes to move a byte.
static double estimateTime(Operation *op, double flopsPerByte) {
  // A link between ranks is about this much slower than their memory.
  constexpr double kLinkPenalty = 10;
  double bytes = 0;
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    bytes += sizeOf(value);
  if (auto contraction = dyn_cast<ContractionOpInterface>(op))
    return std::max(bytes, contraction.getFlops() / flopsPerByte);
  return isa<AllReduceOp, ReduceScatterOp>(op) ? kLinkPenalty * bytes : bytes;
}

FailureOr<double> tuner::getFlopsPerByte(const ForwardChain &chain) {
  FailureOr<CostModel> model =
      CostModel::get(chain.getDataflow().getProgram().getParentOp());
  if (failed(model))
    return failure();
  const auto *largest =
      llvm::max_element(chain.getOps(), [](auto *lhs, auto *rhs) {
        return Work::get(lhs).flops < Work::get(rhs).flops;
      });
  return model->getFlopsPerByte(Work::get(*largest));
}

namespace {

class Pricing {
public:
  Pricing(const Dataflow &dataflow, const SegmentOps &candidates,
          double flopsPerByte, double price) {
    for (ArrayRef<Operation *> segment : candidates)
      for (Operation *op : segment)
        network.addEdge(nodes[op] = network.addNode(), FlowNetwork::kSink,
                        estimateTime(op, flopsPerByte));
    for (Operation *op : dataflow.getLiveOps()) {
      if (dataflow.isInvariant(op))
        continue;
      // The sink stands for an op that cannot be repeated.
      size_t node =
          dataflow.isBackward(op) ? FlowNetwork::kSource : nodes.lookup(op);
      bool isFree = !dataflow.isBackward(op) && dataflow.isRepeated(op);
      if (isFree)
        node = network.addNode();
      for (Value input : getInputs(op))
        if (auto need = needs.find(input); need != needs.end())
          network.addEdge(node, need->second, FlowNetwork::kInfinity);
      if (dataflow.isBackward(op))
        continue;
      for (Value result : op->getResults())
        network.addEdge(needs[result] = network.addNode(), node,
                        isFree ? FlowNetwork::kInfinity
                               : price * sizeOf(result));
    }
    network.saturate();
    isChosen = network.findConnected(FlowNetwork::kSource);
  }

  bool repeats(Operation *op) const { return isChosen[nodes.at(op)]; }

private:
  FlowNetwork network;
  DenseMap<Operation *, size_t> nodes;
  DenseMap<Value, size_t> needs;
  std::vector<bool> isChosen;
};

} // namespace

RecomputeLadder::RecomputeLadder(const Dataflow &dataflow,
                                 const SegmentOps &candidates,
                                 double flopsPerByte) {
  constexpr int kDoublings = 20;
  SegmentOps current(candidates.size());
  for (int doubling : llvm::seq_inclusive(1, kDoublings)) {
    Pricing pricing(dataflow, candidates, flopsPerByte, 1 << doubling);
    for (auto [segment, ops] : llvm::enumerate(candidates)) {
      SmallVector<Operation *> chosen = llvm::filter_to_vector(
          ops, [&](Operation *op) { return pricing.repeats(op); });
      if (!chosen.empty() && chosen != current[segment])
        current[segment] = steps.emplace_back(segment, chosen).second;
    }
    if (steps.size() > (landings.empty() ? 0 : landings.back()))
      landings.push_back(steps.size());
  }
}

SmallVector<Operation *> RecomputeLadder::getChoice(size_t rung) const {
  std::map<size_t, ArrayRef<Operation *>> current;
  for (const auto &[segment, ops] : ArrayRef(steps).take_front(rung))
    current[segment] = ops;
  SmallVector<Operation *> chosen;
  for (ArrayRef<Operation *> ops : llvm::make_second_range(current))
    llvm::append_range(chosen, ops);
  return chosen;
}

RecomputeLadder
RecomputeLadder::filter(function_ref<bool(Operation *)> holds) const {
  RecomputeLadder part;
  llvm::copy_if(steps, std::back_inserter(part.steps),
                [&](const auto &step) { return holds(step.second.front()); });
  return part;
}
