// Follows the axes of the mesh along which each value of a plan can differ.
// Ranks that disagree on a condition would hang, and replicas that should be
// equal would drift apart unseen.

#include "tuner/IR/Ops.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace tuner;

namespace {

class VariationVerifier {
public:
  explicit VariationVerifier(PlanOp plan)
      : mesh(plan.getRanks()), symbols(plan.getParentOp()) {
    for (StageOp stage : plan.getOps<StageOp>())
      stages.push_back(stage);
  }

  /// Axes are only ever added, so a fault on the way is one at the end.
  LogicalResult verify() {
    pending.insert_range(llvm::reverse(llvm::seq(std::ssize(stages))));
    while (!pending.empty())
      if (failed(visit(stages[pending.pop_back_val()])))
        return failure();
    return success();
  }

private:
  /// The axes along which the slot's content may differ.
  MeshAxes getLayoutAxes(SlotOp slot) const {
    if (slot.getKind() == SlotKind::Overflow)
      return MeshAxes::None;
    if (slot.getLifetime() != Lifetime::Persistent &&
        slot.getKind() != SlotKind::Gradient)
      return slot.getKind() == SlotKind::Activation ||
                     slot.getKind() == SlotKind::Temporary
                 ? kAllMeshAxes
                 : kReplicaAxes;
    FlatSymbolRefAttr symbol = slot.getParameterSymbol();
    auto parameter =
        symbol ? symbols.lookup<ParameterOp>(symbol.getAttr()) : nullptr;
    MeshAxes axes = bitEnumSet(MeshAxes::None, MeshAxes::Tensor,
                               parameter && parameter.getSplit());
    axes = bitEnumSet(axes, MeshAxes::Sharding, slot.getSharded());
    return bitEnumSet(axes, MeshAxes::Data, slot.getPerReplica());
  }

  /// Visits the first job of each binding and the first transfer of each
  /// channel, which stand for those of all micro-batches.
  LogicalResult visit(StageOp stage) {
    varying.clear();
    DenseSet<Value> seen;
    for (Operation &op : *stage.getBody()) {
      if (auto slot = dyn_cast<SlotOp>(op); slot && slot.isPrefilled())
        varying[slot] = getLayoutAxes(slot);
      if (auto job = dyn_cast<JobOp>(op); job &&
                                          seen.insert(job.getBindOp()).second &&
                                          failed(visit(job.getBindOp())))
        return failure();
      if (auto send = dyn_cast<SendOp>(op))
        visit(send, stage.getIndex());
      if (auto receive = dyn_cast<ReceiveOp>(op))
        for (auto [slot, axes] :
             llvm::zip(receive.getSlots(),
                       messages[{receive.getPeer(), stage.getIndex(),
                                 receive.getChannel()}]))
          varying[slot] = axes;
    }
    for (SlotOp slot : stage.getOps<SlotOp>())
      if (MeshAxes extra = mesh.keepProper(
              bitEnumClear(varying.lookup(slot), getLayoutAxes(slot)));
          extra != MeshAxes::None)
        return slot.emitOpError("would differ along '")
               << stringifyEnum(extra) << "' at the end of a step, which its "
               << "layout does not allow; a collective is missing";
    return success();
  }

  void visit(SendOp send, int64_t stage) {
    auto &message = messages[{stage, send.getPeer(), send.getChannel()}];
    message.resize(std::max(message.size(), send.getSlots().size()));
    for (auto [slot, axes] : llvm::zip(send.getSlots(), message))
      if (MeshAxes all = axes | varying.lookup(slot);
          std::exchange(axes, all) != all)
        pending.insert(send.getPeer());
  }

  LogicalResult visit(BindOp binding) {
    // The binding's own verifier reports a callee that does not suit it.
    auto callee = symbols.lookup<SubprogramOp>(binding.getCallee());
    if (!callee)
      return success();
    Block &body = callee.getBody().front();
    for (auto [argument, slot] :
         llvm::zip(body.getArguments(), binding.getReads()))
      varying[argument] = MeshAxes(varying.lookup(slot));
    for (Operation &op : body) {
      auto exchange = dyn_cast<ExchangeOp>(op);
      if (exchange && exchange.getCondition() &&
          mesh.keepProper(varying.lookup(exchange.getCondition()) &
                          exchange.getAxes()) != MeshAxes::None)
        return exchange.emitOpError(
            "has a condition on which the ranks of its group can disagree");
      follow(&op);
    }
    for (Value slot : binding.getWrites())
      varying.erase(slot);
    for (auto [slot, value] :
         llvm::zip(binding.getOperands().drop_front(binding.getReads().size()),
                   body.back().getOperands()))
      varying[slot] = varying.lookup(slot) | varying.lookup(value);
    return success();
  }

  void follow(Operation *op) {
    auto exchange = dyn_cast<ExchangeOp>(op);
    MeshAxes axes = MeshAxes::None;
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        axes = axes | varying.lookup(operand);
    });
    for (OpResult result : op->getResults()) {
      // The tensors of a bucket do not mix.
      if (exchange)
        axes = varying.lookup(op->getOperand(result.getResultNumber())) |
               varying.lookup(exchange.getCondition());
      varying[result] = applyCollective(op, axes);
    }
  }

  static MeshAxes applyCollective(Operation *op, MeshAxes axes) {
    if (auto loss = dyn_cast<CrossEntropyOp>(op); loss && loss.getSplit())
      return bitEnumClear(axes, MeshAxes::Tensor);
    auto group = op->getAttrOfType<MeshAxesAttr>("axes");
    if (!group || isa<FanOutOp, ApplyUpdateOp>(op))
      return axes;
    auto exchange = dyn_cast<ExchangeOp>(op);
    bool divides = exchange ? exchange.getKind() == ExchangeKind::ScatterSum
                            : isa<MeshIndexOp, OwnPartOp, ReduceScatterOp>(op);
    return bitEnumSet(axes, group.getValue(), divides);
  }

  MeshAttr mesh;
  SymbolTable symbols;
  SmallVector<StageOp> stages;
  llvm::SetVector<int64_t> pending;
  DenseMap<Value, MeshAxes> varying;
  /// By sender, receiver and channel, for each slot.
  std::map<std::array<int64_t, 3>, SmallVector<MeshAxes>> messages;
};

} // namespace

/// This runs once the ops of the sub-programs have been verified.
LogicalResult PlanOp::verifySymbolUses(SymbolTableCollection &) {
  if (getRanks().countRanks() == 1)
    return success();
  return VariationVerifier(*this).verify();
}
