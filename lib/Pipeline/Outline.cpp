#include "Pipeline/Steps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace tuner;

namespace {

class Outliner {
public:
  Outliner(const Dataflow &dataflow, const Placement &placement,
           StageBuilders &stages)
      : dataflow(dataflow), placement(placement), stages(stages) {}

  LogicalResult run() {
    for (Operation *op : dataflow.getLiveOps())
      if (dataflow.isAnchored(op))
        outline(op);
    return success(!hasFailed);
  }

private:
  StageBuilder &getStage(Operation *op) {
    return stages[placement.stageOf.at(op)];
  }
  JobBuilder &getJob(Operation *op) {
    return getStage(op).getJob(dataflow.isBackward(op) ? JobKind::Backward
                                                       : JobKind::Forward);
  }

  void outline(Operation *op) {
    StageBuilder &stage = getStage(op);
    JobBuilder &job = getJob(op);
    auto getSlotFor = [&](SlotKind kind, auto sink) {
      return stage.getSlot(kind, sink.getParameterAttr(),
                           sink.getValue().getType(), sink.getLoc());
    };
    TypeSwitch<Operation *>(op)
        .Case([&](GradientOp gradient) {
          Value value = provide(gradient.getValue(), stage, job);
          job.accumulate(getSlotFor(SlotKind::Gradient, gradient), value);
        })
        .Case([&](AssignOp assign) {
          Value value = provide(assign.getValue(), stage, job);
          job.write(getSlotFor(SlotKind::Parameter, assign), value);
        })
        .Case([&](SeedOp seed) { outlineSeed(seed, stage, job); })
        .Case([&](MinimizeOp objective) { outlineObjective(objective); })
        .Default([&](Operation *) {
          for (Value input : getInputs(op))
            provide(input, stage, job);
          copy(op, stage, job);
        });
  }

  void outlineSeed(SeedOp seed, StageBuilder &stage, JobBuilder &job) {
    TensorBuilder b = job.at(seed.getLoc());
    Value count = job.read(stage.getScalarSlot(SlotKind::Count));
    LossScalerAttr scaler = dataflow.getProgram().getLossScalerAttr();
    Value scale = scaler ? job.read(stage.getScaleSlot(scaler.getSettings()))
                         : b.splatLike(count, 1);
    job.getMapping().map(seed.getResult(), b.div(scale, count));
  }

  void outlineObjective(MinimizeOp objective) {
    StageBuilder &stage = stages.back();
    JobBuilder &forward = stage.getJob(JobKind::Forward);
    Value losses = provide(objective.getLosses(), stage, forward);
    Value sum = forward.at(objective.getLoc())
                    .sum(losses, axisRange(0, rankOf(losses)));
    forward.accumulate(stage.getScalarSlot(SlotKind::Loss), sum);

    JobBuilder &counting = stage.getJob(JobKind::Count);
    Value count =
        objective.getCount()
            ? provide(objective.getCount(), stage, counting)
            : counting.at(objective.getLoc())
                  .splatLike(sum, static_cast<double>(countElements(losses)));
    counting.accumulate(stage.getScalarSlot(SlotKind::Count), count);
  }

  /// Whether `job` computes the results of `op` itself when it needs them.
  bool computesItself(JobBuilder &job, Operation *op) const {
    if (dataflow.isRepeated(op))
      return true;
    if (dataflow.isInvariant(op))
      return job.getKind() == JobKind::Prologue;
    // The whole step is counted before any forward job runs.
    return job.getKind() == JobKind::Count;
  }

  /// Makes a value of the program available in a job, and returns it there.
  Value provide(Value wanted, StageBuilder &stage, JobBuilder &job) {
    IRMapping &mapping = job.getMapping();
    SmallVector<Value> pending = {wanted};
    while (!pending.empty()) {
      Value value = pending.back();
      Operation *op = value.getDefiningOp();
      if (mapping.contains(value)) {
        pending.pop_back();
      } else if (!op || !computesItself(job, op)) {
        mapping.map(value, receive(value, stage, job));
      } else {
        for (Value input : getInputs(op))
          if (!mapping.contains(input))
            pending.push_back(input);
        if (pending.back() == value)
          copy(op, stage, job);
      }
    }
    return mapping.lookup(wanted);
  }

  /// Adds an op, whose inputs the job has, to it.
  void copy(Operation *op, StageBuilder &stage, JobBuilder &job) {
    auto readSlot = [&](SlotKind kind, Attribute label) {
      Value result = op->getResult(0);
      SlotOp slot = stage.getSlot(kind, label, result.getType(), op->getLoc());
      job.getMapping().map(result, job.read(slot));
    };
    if (Attribute buffer = dataflow.getChangingBuffer(op);
        buffer && job.getKind() == JobKind::Count)
      refuse(op->getLoc()) << "the loss's count cannot depend on " << buffer
                           << ", which changes with each micro-batch";
    if (auto read = dyn_cast<ReadOp>(op))
      readSlot(SlotKind::Parameter, read.getParameterAttr());
    else if (auto key = dyn_cast<RandomKeyOp>(op))
      readSlot(SlotKind::RandomKey, key.getStreamAttr());
    else
      job.clone(op);
  }

  Value receive(Value value, StageBuilder &stage, JobBuilder &job) {
    if (isSupportedTensor(value.getType()))
      return job.read(getSlot(value, stage));
    refuse(value.getLoc()) << "a value of type " << value.getType()
                           << " cannot pass from one job to another";
    return job.at(value.getLoc())
        .create<UnrealizedConversionCastOp>(value.getType(), ValueRange())
        .getResult(0);
  }

  /// The slot in which `stage` finds a value that some other job makes.
  SlotOp getSlot(Value value, StageBuilder &stage) {
    if (SlotOp known = stage.valueSlots.lookup(value))
      return known;
    Operation *op = value.getDefiningOp();
    if (!op) {
      ArrayAttr names = dataflow.getProgram().getInputNames();
      return stage.getSlot(SlotKind::Input,
                           names[cast<BlockArgument>(value).getArgNumber()],
                           value.getType(), value.getLoc());
    }

    bool isInvariant = dataflow.isInvariant(op);
    SlotOp slot =
        stage.addSlot(isInvariant ? SlotKind::Temporary : SlotKind::Activation,
                      value.getType(), value.getLoc());
    stage.valueSlots[value] = slot;
    if (isInvariant) {
      JobBuilder &prologue = stage.getJob(JobKind::Prologue);
      prologue.write(slot, provide(value, stage, prologue));
    } else if (StageBuilder &source = getStage(op); &source == &stage) {
      getJob(op).write(slot, getJob(op).getMapping().lookup(value));
    } else {
      source.connect(source.getIndex() < stage.getIndex() ? Channel::Forward
                                                          : Channel::Backward,
                     getSlot(value, source), stage, slot);
    }
    return slot;
  }

  InFlightDiagnostic refuse(Location loc) {
    hasFailed = true;
    return emitError(loc);
  }

  const Dataflow &dataflow;
  const Placement &placement;
  StageBuilders &stages;
  bool hasFailed = false;
};

} // namespace

LogicalResult tuner::outlineJobs(const Dataflow &dataflow,
                                 const Placement &placement,
                                 StageBuilders &stages) {
  return Outliner(dataflow, placement, stages).run();
}
