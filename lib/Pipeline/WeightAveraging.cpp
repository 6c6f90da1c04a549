// Local SGD: the job in which replicas average their weights, when it is time.

#include "Pipeline/Buckets.h"
#include "Pipeline/LearningRate.h"
#include "Pipeline/Steps.h"

using namespace tuner;

namespace {

class Averager {
public:
  Averager(LocalSGDAttr method, StageBuilder &stage)
      : method(method), stage(stage), job(stage.getJob(JobKind::Average)),
        b(job.at(stage.getOp().getLoc())), step(job.read(stage.updateCount)) {}

  void build(StageBuilder &lossStage) {
    SlotOp lastSlot = stage.addState("last_average", elementOf(step));
    Value last = job.read(lastSlot);
    Value interval = b.integers({}, method.getSteps());
    SlotOp intervalSlot;
    if (method.getAdaptive()) {
      // Zero stands for the first interval.
      intervalSlot = stage.addState("average_interval", elementOf(step));
      Value adapted = job.read(intervalSlot);
      interval = b.select(isAtMost(adapted, 0), interval, adapted);
    }

    // A skipped step leaves the count as it is, and so is never due.
    Value isEarly = isAtMost(step, method.getBeginStep());
    Value wait = b.select(isEarly, b.integers({}, 1), interval);
    isDue = b.compare(Predicate::LessEqual, wait, b.sub(step, last));
    job.write(lastSlot, b.select(isDue, step, last));
    averageWeights();
    if (intervalSlot) {
      Value adapts = b.apply<AndOp>(isDue, b.apply<NotOp>(isEarly));
      job.write(intervalSlot,
                b.select(adapts, adaptInterval(lossStage), interval));
    }
  }

private:
  Value isAtMost(Value count, int64_t limit) {
    return b.compare(Predicate::LessEqual, count, b.integers({}, limit));
  }

  /// The sums over the replicas if `condition` holds, and otherwise zeros.
  ValueRange sumIf(Value condition, ValueRange values) {
    return b
        .create<ExchangeOp>(values.getTypes(), ExchangeKind::Sum, values,
                            MeshAxes::Data, /*as_f16=*/false, condition)
        .getOutputs();
  }

  void averageWeights() {
    const PlanSource &source = stage.getSource();
    auto slots = llvm::filter_to_vector(
        stage.listSlots(SlotKind::Parameter), [&](SlotOp slot) {
          return stage.findSlot(SlotKind::Gradient, slot.getLabelAttr());
        });
    auto describe = [](SlotOp slot) {
      return std::pair(0, slot.getTensorType());
    };
    for (ArrayRef<SlotOp> bucket :
         fillBuckets(ArrayRef(slots), getBucketBytes(source, MeshAxes::Data),
                     describe)) {
      auto weights = llvm::map_to_vector(
          bucket, [&](SlotOp slot) { return job.read(slot); });
      for (auto [slot, own, sum] :
           llvm::zip_equal(bucket, weights, sumIf(isDue, weights))) {
        Value mean = b.div(sum, static_cast<double>(source.mesh.getData()));
        job.write(slot, b.select(b.broadcast(isDue, shapeOf(own)), mean, own));
      }
    }
  }

  Value readFrom(StageBuilder &owner, SlotKind kind) {
    SlotOp slot = owner.getScalarSlot(kind);
    if (&owner == &stage)
      return job.read(slot);
    SlotOp copy = stage.addScalarSlot();
    owner.connect(Channel::Loss, slot, stage, copy);
    return job.read(copy);
  }

  /// The rule of Wang and Joshi (2019), with Paddle's bounds.
  Value adaptInterval(StageBuilder &lossStage) {
    constexpr double kMaxInterval = 16;
    Value sum = readFrom(lossStage, SlotKind::Loss);
    Value count = readFrom(lossStage, SlotKind::Count);
    Value hasRows =
        b.compare(Predicate::NotEqual, count, b.splatLike(count, 0));
    SlotOp firstSlot = stage.addState("first_loss_over_rate", elementOf(sum));
    Value first = job.read(firstSlot);
    // A skipped step after the first update has the same count.
    Value isFirst = b.apply<AndOp>(
        b.compare(Predicate::Equal, step, b.splatLike(step, 1)),
        b.compare(Predicate::Equal, first, b.splatLike(first, 0)));
    Value level = sumIf(b.apply<OrOp>(isDue, isFirst),
                        b.keepWhere(hasRows, b.div(sum, count)))
                      .front();
    if (auto schedule = stage.getSource().getDeclared<LRScheduleAttr>())
      level = b.div(level, buildRateFactor(b, schedule, step));

    first = b.select(isFirst, level, first);
    job.write(firstSlot, first);
    Value root = b.apply<SqrtOp>(
        b.mul(b.div(level, first), static_cast<double>(method.getSteps())));
    Value rounded = b.apply<NegOp>(b.apply<FloorOp>(b.apply<NegOp>(root)));
    Value one = b.splatLike(root, 1);
    Value bounded =
        b.select(b.compare(Predicate::Less, one, rounded),
                 b.apply<MinOp>(rounded, b.splatLike(root, kMaxInterval)), one);
    return b.cast(bounded, elementOf(step));
  }

  LocalSGDAttr method;
  StageBuilder &stage;
  JobBuilder &job;
  TensorBuilder b;
  /// The updates made so far, and whether to average after this one.
  Value step, isDue;
};

} // namespace

void tuner::addWeightAveraging(LocalSGDAttr method, StageBuilders &stages) {
  StageBuilder &lossStage = *llvm::find_if(stages, [](StageBuilder &stage) {
    return stage.findSlot(SlotKind::Loss, {});
  });
  for (StageBuilder &stage : stages)
    if (stage.updateCount)
      Averager(method, stage).build(lossStage);
}
