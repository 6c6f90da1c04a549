#include "Pipeline/Compression.h"
#include "Pipeline/LearningRate.h"
#include "Pipeline/Steps.h"

using namespace tuner;

namespace {

/// Fills a stage's optimizer job.
class Updater {
public:
  explicit Updater(StageBuilder &stage)
      : source(stage.getSource()), stage(stage),
        job(stage.getJob(JobKind::Optimizer)),
        b(job.at(stage.getOp().getLoc())) {
    SlotOp overflow = stage.findSlot(SlotKind::Overflow, {});
    if (!overflow)
      return;
    Value flag = job.read(overflow);
    isSkipped = b.compare(Predicate::NotEqual, flag, b.splatLike(flag, 0));
  }

  void update(SlotOp weight, SlotOp gradientSlot) {
    if (!step)
      computeScalars();
    b.setLoc(weight.getLoc());
    Attribute symbol = weight.getLabelAttr();
    OptimizerSettings settings =
        source.dataflow.getProgram().getOptimizer().getSettings();
    if (source.getParameter(symbol).getNoDecay())
      settings.weightDecay = 0;
    Value gradient = job.read(gradientSlot);
    if (gradientFactor)
      gradient =
          b.mul(gradient, b.broadcast(gradientFactor, shapeOf(gradient)));
    if (source.isCompressed(symbol))
      gradient = compress(weight, gradient, settings);

    SmallVector<SlotOp, 3> slots = {weight};
    for (StringRef name : settings.getStateNames())
      slots.push_back(stage.addState(weight, name));
    auto old =
        llvm::map_to_vector(slots, [&](SlotOp slot) { return job.read(slot); });
    ValueRange state = ValueRange(old).drop_front();
    MLIRContext *context = weight.getContext();
    MeshAxes axes = source.getDividedAxes(symbol);
    auto update = b.create<ApplyUpdateOp>(
        weight.getTensorType(), state.getTypes(),
        OptimizerAttr::get(context, settings), old.front(), gradient, step,
        rate, state,
        axes == MeshAxes::None ? nullptr : MeshAxesAttr::get(context, axes));
    for (auto [slot, value] : llvm::zip_equal(slots, update.getResults()))
      commit(slot, value, slot);
  }

  /// Has a skipped step undo what its forward jobs assigned to a buffer.
  void protect(SlotOp buffer) {
    if (!isSkipped)
      return;
    b.setLoc(buffer.getLoc());
    SlotOp backup = stage.addSlot(SlotKind::Temporary, buffer.getTensorType(),
                                  buffer.getLoc());
    JobBuilder &prologue = stage.getJob(JobKind::Prologue);
    prologue.write(backup, prologue.read(buffer));
    commit(buffer, job.read(buffer), backup);
  }

private:
  /// Writes `value` or, if the step is skipped, what `fallback` holds.
  void commit(SlotOp slot, Value value, SlotOp fallback) {
    if (isSkipped)
      value = b.select(b.broadcast(isSkipped, shapeOf(value)),
                       job.read(fallback), value);
    job.write(slot, value);
  }

  void computeScalars() {
    Value one = b.integers({}, 1);
    stage.updateCount = stage.addState("step", elementOf(one));
    step = b.add(job.read(stage.updateCount), one);
    commit(stage.updateCount, step, stage.updateCount);
    if (auto schedule = source.getDeclared<LRScheduleAttr>())
      rate = buildRateFactor(b, schedule, step);

    // A replica that trains alone holds its share of the step's gradient.
    double boost = 1;
    if (source.getDeclared<LocalSGDAttr>()) {
      boost = static_cast<double>(source.mesh.getData());
      gradientFactor = b.splat(
          RankedTensorType::get({}, b.getBuilder().getF32Type()), boost);
    }
    if (auto clip = source.getDeclared<GradientClipAttr>()) {
      constexpr double kGuard = 1e-6;
      Value norm = b.mul(b.apply<SqrtOp>(job.read(stage.squaredNorm)), boost);
      Value fit = b.div(clip.getNorm().value, b.add(norm, kGuard));
      gradientFactor = b.mul(b.apply<MinOp>(fit, b.splatLike(fit, 1)), boost);
    }
  }

  /// Does momentum's part of the update, and leaves `settings` with the rest.
  Value compress(SlotOp weight, Value gradient, OptimizerSettings &settings) {
    int64_t replicas = source.mesh.getData();
    if (settings.weightDecay != 0)
      gradient = b.add(
          gradient, b.mul(job.read(weight), settings.weightDecay /
                                                static_cast<double>(replicas)));
    SlotOp velocity = stage.addState(weight, settings.getStateNames().front());
    SlotOp residual = stage.addState(weight, "residual");
    CompressionState state{job.read(velocity), job.read(residual)};
    Value sum =
        compressGradient(b, source.getDeclared<DGCAttr>(), settings.momentum,
                         replicas, step, gradient, state);
    commit(velocity, state.velocity, velocity);
    commit(residual, state.residual, residual);
    OptimizerSettings descent(OptimizerKind::SGD);
    descent.learningRate = settings.learningRate;
    settings = descent;
    return sum;
  }

  const PlanSource &source;
  StageBuilder &stage;
  JobBuilder &job;
  TensorBuilder b;
  /// The number of this update, from 1.
  Value step;
  /// Each is null where it would make no difference.
  Value isSkipped, rate, gradientFactor;
};

} // namespace

void tuner::addUpdates(StageBuilder &stage) {
  Updater updater(stage);
  for (SlotOp parameter : stage.listSlots(SlotKind::Parameter)) {
    // As in PyTorch, a parameter without a gradient does not even decay.
    if (SlotOp gradient =
            stage.findSlot(SlotKind::Gradient, parameter.getLabelAttr()))
      updater.update(parameter, gradient);
    if (stage.isAssigned(parameter))
      updater.protect(parameter);
  }
}
