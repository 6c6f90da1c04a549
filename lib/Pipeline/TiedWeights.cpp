#include "Pipeline/Steps.h"

using namespace tuner;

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
  if (SlotOp copy = user.findSlot(SlotKind::Parameter, symbol))
    owner.connect(Channel::Weights, weight, user, user.demote(copy));
  if (SlotOp part = user.findSlot(SlotKind::Gradient, symbol)) {
    Type type = part.getTensorType();
    SlotOp arrived = owner.addSlot(SlotKind::Temporary, type, part.getLoc());
    user.connect(Channel::WeightGradients, user.demote(part), owner, arrived);
    JobBuilder &reduce = owner.getJob(JobKind::Reduce);
    reduce.accumulate(
        owner.getSlot(SlotKind::Gradient, symbol, type, part.getLoc()),
        reduce.read(arrived));
  }
}

void tuner::shareTiedWeights(const PlanSource &source, StageBuilders &stages) {
  for (ParameterOp parameter :
       source.dataflow.getProgram().getParentOp().getOps<ParameterOp>()) {
    auto symbol = FlatSymbolRefAttr::get(parameter);
    StageBuilder *owner = findOwner(symbol, stages);
    if (!owner || parameter.getFrozen())
      continue;
    SlotOp weight = owner->getParameterSlot(symbol, parameter.getLoc());
    for (StageBuilder &stage : stages)
      if (&stage != owner)
        share(weight, *owner, stage);
  }
}
