#include "Pipeline/LearningRate.h"

#include <numbers>

using namespace tuner;

/// The factor after the warm-up, at the f64 `time`.
static Value buildDecay(TensorBuilder &b, LRScheduleAttr schedule, Value time) {
  auto warmup = static_cast<double>(schedule.getWarmupSteps());
  double floor = schedule.getFinalRatio().value;
  if (schedule.getDecay() == Decay::Constant)
    return b.splatLike(time, 1);
  if (schedule.getDecay() == Decay::InverseSqrt)
    return b.apply<MaxOp>(b.apply<SqrtOp>(b.div(std::max(warmup, 1.0), time)),
                          b.splatLike(time, floor));

  double length = static_cast<double>(schedule.getTotalSteps()) - warmup;
  Value progress =
      b.apply<MinOp>(b.div(b.add(time, -warmup), length), b.splatLike(time, 1));
  Value left =
      schedule.getDecay() == Decay::Linear
          ? b.sub(1, progress)
          : b.mul(b.add(b.apply<CosOp>(b.mul(progress, std::numbers::pi)), 1),
                  0.5);
  return b.add(b.mul(left, 1 - floor), floor);
}

Value tuner::buildRateFactor(TensorBuilder &b, LRScheduleAttr schedule,
                             Value step) {
  Value time = b.cast(step, b.getBuilder().getF64Type());
  Value factor = buildDecay(b, schedule, time);
  if (schedule.getWarmupSteps() > 0) {
    Value warmup =
        b.splatLike(time, static_cast<double>(schedule.getWarmupSteps()));
    factor = b.select(b.compare(Predicate::LessEqual, time, warmup),
                      b.div(time, warmup), factor);
  }
  return b.cast(factor, b.getBuilder().getF32Type());
}
