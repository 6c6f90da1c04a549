#include "Pipeline/Votes.h"

using namespace tuner;

/// Divides the stage's gradients by the scale. Returns zero if all of them are
/// finite on all of its ranks, and NaN otherwise.
static Value addUnscaling(const LossScaler &scaler, StageBuilder &stage) {
  JobBuilder &job = stage.getJob(JobKind::Unscale);
  TensorBuilder b = job.at(stage.getOp().getLoc());
  Value inverse = b.div(1, job.read(stage.getScaleSlot(scaler)));
  Value flag = b.splatLike(inverse, 0);
  for (SlotOp gradient : stage.listSlots(SlotKind::Gradient)) {
    b.setLoc(gradient.getLoc());
    Value scaled = job.read(gradient);
    Value unscaled = b.mul(scaled, b.broadcast(inverse, shapeOf(scaled)));
    job.write(gradient, unscaled);
    flag = b.add(flag, b.total(b.mul(unscaled, 0)));
  }
  return b.sumOverRanks(flag, stage.getSource().mesh.keepProper(kAllMeshAxes))
      .front();
}

/// Every stage has the same verdict, and so keeps the same scale.
static void addScaleUpdate(const LossScaler &scaler, StageBuilder &stage) {
  JobBuilder &job = stage.getJob(JobKind::Optimizer);
  TensorBuilder b = job.at(stage.getOp().getLoc());
  Value flag = job.read(stage.getScalarSlot(SlotKind::Overflow));
  Value isFinite = b.compare(Predicate::Equal, flag, b.splatLike(flag, 0));

  // Counts the steps in a row for which `goesOn` holds, up to `interval`.
  auto completesStreak = [&](StringRef name, Value goesOn, double interval) {
    Value zero = b.integers({}, 0);
    SlotOp slot = stage.addState(name, elementOf(zero));
    Value streak = b.keepWhere(goesOn, b.add(job.read(slot), 1));
    Value isComplete =
        b.compare(Predicate::Equal, streak, b.splatLike(zero, interval));
    job.write(slot, b.select(isComplete, zero, streak));
    return isComplete;
  };
  Value grows = completesStreak("good_steps", isFinite, scaler.growthInterval);
  Value shrinks = completesStreak("bad_steps", b.apply<NotOp>(isFinite),
                                  scaler.backoffInterval);

  SlotOp slot = stage.getScaleSlot(scaler);
  Value scale = job.read(slot);
  Value larger = b.mul(scale, scaler.growth);
  Value fits =
      b.compare(Predicate::Less, larger,
                b.splatLike(scale, std::numeric_limits<double>::infinity()));
  Value smaller =
      b.apply<MaxOp>(b.mul(scale, scaler.backoff), b.splatLike(scale, 1));
  Value kept = b.select(b.apply<AndOp>(grows, fits), larger, scale);
  job.write(slot, b.select(shrinks, smaller, kept));
}

void tuner::addLossScaling(const LossScaler &scaler, StageBuilders &stages) {
  SmallVector<Vote> votes;
  for (StageBuilder &stage : stages)
    votes.push_back(
        {addUnscaling(scaler, stage), stage.getScalarSlot(SlotKind::Overflow)});
  sumOverStages(stages, JobKind::Unscale, votes);
  for (StageBuilder &stage : stages)
    addScaleUpdate(scaler, stage);
}
