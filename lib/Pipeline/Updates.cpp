#include "Pipeline/Steps.h"

using namespace tuner;

namespace {

/// Fills a stage's optimizer job.
class Updater {
public:
  explicit Updater(StageBuilder &stage)
      : stage(stage), job(stage.getJob(JobKind::Optimizer)) {
    SlotOp overflow = stage.findSlot(SlotKind::Overflow, {});
    if (!overflow)
      return;
    TensorBuilder b = job.at(overflow.getLoc());
    Value flag = job.read(overflow);
    isSkipped = b.compare(Predicate::NotEqual, flag, b.splatLike(flag, 0));
  }

  void update(OptimizerAttr optimizer, SlotOp weight, SlotOp gradient) {
    Value number = getStep();
    SmallVector<SlotOp, 3> slots = {weight};
    for (StringRef name : optimizer.getSettings().getStateNames())
      slots.push_back(stage.addSlot(
          SlotKind::State, weight.getTensorType(), weight.getLoc(),
          StringAttr::get(weight.getContext(),
                          weight.getLabelText() + "." + name)));
    auto old =
        llvm::map_to_vector(slots, [&](SlotOp slot) { return job.read(slot); });
    ValueRange state = ValueRange(old).drop_front();
    auto update = job.at(weight.getLoc())
                      .create<ApplyUpdateOp>(
                          weight.getTensorType(), state.getTypes(), optimizer,
                          old.front(), job.read(gradient), number, state);
    for (auto [slot, value] : llvm::zip_equal(slots, update.getResults()))
      commit(slot, value, slot);
  }

  /// Has a skipped step undo what its forward jobs assigned to a buffer.
  void protect(SlotOp buffer) {
    if (!isSkipped)
      return;
    SlotOp backup = stage.addSlot(SlotKind::Temporary, buffer.getTensorType(),
                                  buffer.getLoc());
    JobBuilder &prologue = stage.getJob(JobKind::Prologue);
    prologue.write(backup, prologue.read(buffer));
    commit(buffer, job.read(buffer), backup);
  }

private:
  /// Writes `value` or, if the step is skipped, what `fallback` holds.
  void commit(SlotOp slot, Value value, SlotOp fallback) {
    TensorBuilder b = job.at(slot.getLoc());
    if (isSkipped)
      value = b.select(b.broadcast(isSkipped, shapeOf(value)),
                       job.read(fallback), value);
    job.write(slot, value);
  }

  /// The number of this update, from 1.
  Value getStep() {
    if (step)
      return step;
    TensorBuilder b = job.at(stage.getOp().getLoc());
    Value one = b.integers({}, 1);
    SlotOp slot = stage.addSlot(SlotKind::State, one.getType(), b.getLoc(),
                                b.getBuilder().getStringAttr("step"));
    step = b.add(job.read(slot), one);
    commit(slot, step, slot);
    return step;
  }

  StageBuilder &stage;
  JobBuilder &job;
  Value isSkipped, step;
};

} // namespace

void tuner::addUpdates(OptimizerAttr optimizer, StageBuilder &stage) {
  Updater updater(stage);
  for (SlotOp parameter : stage.listSlots(SlotKind::Parameter)) {
    // As in PyTorch, a parameter without a gradient does not even decay.
    if (SlotOp gradient =
            stage.findSlot(SlotKind::Gradient, parameter.getLabelAttr()))
      updater.update(optimizer, parameter, gradient);
    if (stage.getJob(JobKind::Forward).isWriting(parameter))
      updater.protect(parameter);
  }
}
