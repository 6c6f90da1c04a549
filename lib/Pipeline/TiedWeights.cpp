#include "Pipeline/Steps.h"

using namespace tuner;

/// Turns the slot of a parameter, or of its gradient, into a working copy.
static SlotOp demote(SlotOp slot) {
  slot.setKind(SlotKind::Temporary);
  slot.removeLabelAttr();
  return slot;
}

/// The first stage that reads the parameter or, failing that, adds to its
/// gradient.
static StageBuilder *findOwner(Attribute symbol, StageBuilders &stages) {
  for (SlotKind kind : {SlotKind::Parameter, SlotKind::Gradient})
    for (StageBuilder &stage : stages)
      if (stage.findSlot(kind, symbol))
        return &stage;
  return nullptr;
}

static void share(SlotOp weight, StageBuilder &owner, StageBuilder &user) {
  Attribute symbol = weight.getLabelAttr();
  Type type = weight.getTensorType();
  if (SlotOp copy = user.findSlot(SlotKind::Parameter, symbol))
    owner.connect(Channel::Weights, weight, user, demote(copy));
  if (SlotOp part = user.findSlot(SlotKind::Gradient, symbol)) {
    SlotOp arrived = owner.addSlot(SlotKind::Temporary, type, part.getLoc());
    user.connect(Channel::WeightGradients, demote(part), owner, arrived);
    JobBuilder &reduce = owner.getJob(JobKind::Reduce);
    reduce.accumulate(
        owner.getSlot(SlotKind::Gradient, symbol, type, part.getLoc()),
        reduce.read(arrived));
  }
}

void tuner::shareTiedWeights(ProgramOp program, StageBuilders &stages) {
  for (ParameterOp parameter : program.getParentOp().getOps<ParameterOp>()) {
    auto symbol = FlatSymbolRefAttr::get(parameter);
    StageBuilder *owner = findOwner(symbol, stages);
    if (!owner || parameter.getFrozen())
      continue;
    SlotOp weight = owner->getSlot(SlotKind::Parameter, symbol,
                                   parameter.getType(), parameter.getLoc());
    for (StageBuilder &stage : stages)
      if (&stage != owner)
        share(weight, *owner, stage);
  }
}
