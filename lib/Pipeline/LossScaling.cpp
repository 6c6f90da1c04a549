#include "Pipeline/Steps.h"

using namespace tuner;

/// Zero if all of `value` is finite, and NaN otherwise. Rows come first, so
/// that threads can share the work.
static Value buildFinitenessCheck(TensorBuilder &b, Value value) {
  Value zeros = b.mul(value, 0);
  if (rankOf(value) > 1)
    zeros = b.sum(zeros, axisRange(1, rankOf(value)));
  return b.sum(zeros, axisRange(0, rankOf(zeros)));
}

/// Divides the stage's gradients by the scale, and adds their checks to `flag`.
static void addUnscaling(const LossScaler &scaler, StageBuilder &stage,
                         SlotOp flag) {
  JobBuilder &job = stage.getJob(JobKind::Unscale);
  TensorBuilder b = job.at(flag.getLoc());
  Value inverse = b.div(1, job.read(stage.getScaleSlot(scaler)));
  job.accumulate(flag, b.splatLike(inverse, 0));
  for (SlotOp gradient : stage.listSlots(SlotKind::Gradient)) {
    b.setLoc(gradient.getLoc());
    Value scaled = job.read(gradient);
    Value unscaled = b.mul(scaled, b.broadcast(inverse, shapeOf(scaled)));
    job.write(gradient, unscaled);
    job.accumulate(flag, buildFinitenessCheck(b, unscaled));
  }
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
    SlotOp slot = stage.addSlot(SlotKind::State, zero.getType(), b.getLoc(),
                                b.getBuilder().getStringAttr(name));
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
  // The first stage finishes last, so it is the one to collect the votes.
  StageBuilder &first = stages.front();
  SlotOp verdict = first.getScalarSlot(SlotKind::Overflow);
  addUnscaling(scaler, first, verdict);
  for (StageBuilder &stage : llvm::drop_begin(stages)) {
    auto addFlag = [&](StageBuilder &owner) {
      return owner.addSlot(SlotKind::Temporary, verdict.getTensorType(),
                           verdict.getLoc());
    };
    SlotOp vote = addFlag(stage);
    SlotOp arrived = addFlag(first);
    addUnscaling(scaler, stage, vote);
    stage.connect(Channel::Votes, vote, first, arrived);
    JobBuilder &tally = first.getJob(JobKind::Vote);
    tally.accumulate(verdict, tally.read(arrived));
    first.connect(Channel::Verdict, verdict, stage,
                  stage.getScalarSlot(SlotKind::Overflow));
  }
  for (StageBuilder &stage : stages)
    addScaleUpdate(scaler, stage);
}
