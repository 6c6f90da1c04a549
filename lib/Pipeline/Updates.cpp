#include "Pipeline/Steps.h"

using namespace tuner;

/// Turns the slot of a parameter, or of its gradient, into a working copy.
static Value demote(SlotOp slot) {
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
  if (SlotOp copy = user.findSlot(SlotKind::Parameter, symbol)) {
    owner.weightsOut[user.getIndex()].push_back(weight);
    user.weightsIn[owner.getIndex()].push_back(demote(copy));
  }
  if (SlotOp part = user.findSlot(SlotKind::Gradient, symbol)) {
    SlotOp arrived = owner.addSlot(SlotKind::Temporary, type, part.getLoc());
    user.gradientsOut[owner.getIndex()].push_back(demote(part));
    owner.gradientsIn[user.getIndex()].push_back(arrived);
    JobBuilder &reduce = owner.getJob(JobKind::Reduce);
    reduce.accumulate(
        owner.getSlot(SlotKind::Gradient, symbol, type, part.getLoc()),
        reduce.read(arrived));
  }
}

/// The number of this update, from 1, in the stage's optimizer job.
static Value countStep(StageBuilder &stage) {
  JobBuilder &job = stage.getJob(JobKind::Optimizer);
  TensorBuilder b = job.at(stage.getOp().getLoc());
  Value one = b.integers({}, 1);
  SlotOp slot = stage.addSlot(SlotKind::State, one.getType(), b.getLoc(),
                              b.getBuilder().getStringAttr("step"));
  Value step = b.add(job.read(slot), one);
  job.write(slot, step);
  return step;
}

static void addUpdate(OptimizerAttr optimizer, SlotOp weight, SlotOp gradient,
                      Value step, StageBuilder &stage) {
  JobBuilder &job = stage.getJob(JobKind::Optimizer);
  SmallVector<SlotOp, 3> slots = {weight};
  for (StringRef name : optimizer.getSettings().getStateNames())
    slots.push_back(
        stage.addSlot(SlotKind::State, weight.getTensorType(), weight.getLoc(),
                      StringAttr::get(weight.getContext(),
                                      weight.getLabelText() + "." + name)));
  auto old =
      llvm::map_to_vector(slots, [&](SlotOp slot) { return job.read(slot); });
  ValueRange state = ValueRange(old).drop_front();
  auto update = job.at(weight.getLoc())
                    .create<ApplyUpdateOp>(
                        weight.getTensorType(), state.getTypes(), optimizer,
                        old.front(), job.read(gradient), step, state);
  for (auto [slot, value] : llvm::zip_equal(slots, update.getResults()))
    job.write(slot, value);
}

void tuner::addUpdates(ProgramOp program, StageBuilders &stages) {
  SmallVector<Value> steps(stages.size());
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

    // As in PyTorch, a parameter without a gradient does not even decay.
    SlotOp gradient = owner->findSlot(SlotKind::Gradient, symbol);
    if (!gradient)
      continue;
    Value &step = steps[owner->getIndex()];
    if (!step)
      step = countStep(*owner);
    addUpdate(program.getOptimizer(), weight, gradient, step, *owner);
  }
}
