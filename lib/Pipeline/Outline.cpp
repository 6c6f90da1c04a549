#include "Pipeline/Steps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace tuner;

namespace {

class Outliner {
public:
  Outliner(const PlanSource &source, const Placement &placement,
           StageBuilders &stages)
      : source(source), dataflow(source.dataflow), placement(placement),
        hosts(placement.chunks) {
    for (StageBuilder &stage : stages)
      for (int64_t chunk : stage.getChunks())
        hosts[chunk] = &stage;
  }

  LogicalResult run() {
    for (Operation *op : dataflow.getLiveOps())
      if (dataflow.isAnchored(op))
        outline(op);
    return success(!hasFailed);
  }

private:
  StageBuilder &getStage(Operation *op) {
    return *hosts[placement.chunkOf.at(op)];
  }
  JobBuilder &getJob(Operation *op) {
    return getStage(op).getJob(dataflow.isBackward(op) ? JobKind::Backward
                                                       : JobKind::Forward,
                               placement.chunkOf.at(op));
  }

  void outline(Operation *op) {
    StageBuilder &stage = getStage(op);
    JobBuilder &job = getJob(op);
    TypeSwitch<Operation *>(op)
        .Case(
            [&](GradientOp gradient) { outlineGradient(gradient, stage, job); })
        .Case([&](AssignOp assign) {
          Value value = provide(assign.getValue(), stage, job);
          job.write(
              stage.getParameterSlot(assign.getParameterAttr(), op->getLoc()),
              value);
        })
        .Case([&](SeedOp seed) { outlineSeed(seed, stage, job); })
        .Case([&](MinimizeOp objective) { outlineObjective(objective); })
        .Default([&](Operation *) {
          for (Value input : getInputs(op))
            provide(input, stage, job);
          copy(op, stage, job);
        });
  }

  void outlineGradient(GradientOp gradient, StageBuilder &stage,
                       JobBuilder &job) {
    Attribute symbol = gradient.getParameterAttr();
    Value value = gradient.getValue();
    if (source.partialGradients.contains(symbol))
      value = value.getDefiningOp<AllReduceOp>().getInput();
    value = provide(value, stage, job);
    job.accumulate(stage.getSlot(SlotKind::Gradient, symbol, value.getType(),
                                 gradient.getLoc()),
                   value);
  }

  /// The slot of the count by which each replica divides, so that the step's
  /// gradient is the sum of theirs.
  SlotOp getTotalCount(StageBuilder &stage) {
    SlotOp own = stage.getScalarSlot(SlotKind::Count);
    MeshAxes replicas = source.mesh.keepProper(kReplicaAxes);
    if (replicas == MeshAxes::None)
      return own;
    if (totalCount)
      return totalCount;
    totalCount = stage.addScalarSlot();
    JobBuilder &tally = stage.getJob(JobKind::Tally);
    TensorBuilder b = tally.at(own.getLoc());
    Value count = tally.read(own);
    if (source.getDeclared<LocalSGDAttr>()) {
      Value isEmpty = b.compare(Predicate::Equal, count, b.splatLike(count, 0));
      count = b.mul(b.select(isEmpty, b.splatLike(count, 1), count),
                    static_cast<double>(source.mesh.countRanks(replicas)));
    } else {
      count = b.sumOverRanks(count, replicas).front();
    }
    tally.write(totalCount, count);
    return totalCount;
  }

  void outlineSeed(SeedOp seed, StageBuilder &stage, JobBuilder &job) {
    TensorBuilder b = job.at(seed.getLoc());
    Value count = job.read(getTotalCount(stage));
    LossScalerAttr scaler = dataflow.getProgram().getLossScalerAttr();
    Value scale = scaler ? job.read(stage.getScaleSlot(scaler.getSettings()))
                         : b.splatLike(count, 1);
    Value share = b.div(scale, count);
    if (auto merge = source.getDeclared<GradientMergeAttr>();
        merge && !merge.getAverage())
      share = b.mul(share, static_cast<double>(merge.getSteps()));
    job.getMapping().map(seed.getResult(), share);
  }

  void outlineObjective(MinimizeOp objective) {
    StageBuilder &stage = getStage(objective);
    JobBuilder &forward = getJob(objective);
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
    if (dataflow.isRepeated(op) || dataflow.isRecomputed(op))
      return true;
    if (dataflow.isInvariant(op))
      return job.getKind() == JobKind::Prologue;
    // The whole step is counted before any forward job runs.
    return job.getKind() == JobKind::Count;
  }

  /// The forward value that a recomputed one repeats, if another chunk makes
  /// it. It has crossed the cut already, so keeping it is the only way.
  Value findRemoteOriginal(Value value, int64_t chunk) {
    Operation *op = value.getDefiningOp();
    Operation *original =
        dataflow.isRecomputed(op) ? dataflow.getOrigin(op) : nullptr;
    if (!original || !dataflow.isAnchored(original) ||
        placement.chunkOf.at(original) == chunk ||
        original->getName() != op->getName() ||
        original->getResultTypes() != op->getResultTypes())
      return {};
    return original->getResult(cast<OpResult>(value).getResultNumber());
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
      } else if (Value original = findRemoteOriginal(value, job.getChunk())) {
        mapping.map(value, receive(original, stage, job));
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
    if (Attribute buffer = dataflow.getChangingBuffer(op);
        buffer && job.getKind() == JobKind::Count)
      refuse(op->getLoc()) << "the loss's count cannot depend on " << buffer
                           << ", which changes with each micro-batch";
    IRMapping &mapping = job.getMapping();
    auto cast = dyn_cast<CastOp>(op);
    if (auto read = dyn_cast<ReadOp>(op)) {
      mapping.map(read.getResult(), load(read, elementOf(read), stage, job));
    } else if (cast && cast.isNarrowing() &&
               dataflow.readsShards(cast.getInput().getDefiningOp())) {
      mapping.map(cast.getResult(),
                  load(cast.getInput().getDefiningOp<ReadOp>(), elementOf(cast),
                       stage, job));
    } else if (auto key = dyn_cast<RandomKeyOp>(op)) {
      mapping.map(key.getResult(), job.read(stage.getSlot(
                                       SlotKind::RandomKey, key.getStreamAttr(),
                                       key.getType(), key.getLoc())));
    } else {
      job.clone(op);
    }
  }

  /// A parameter's value. Shards are narrowed before they travel.
  static Value load(ReadOp read, Type element, StageBuilder &stage,
                    JobBuilder &job) {
    SlotOp slot =
        stage.getParameterSlot(read.getParameterAttr(), read.getLoc());
    if (!slot.getSharded())
      return job.read(slot);
    TensorBuilder b = job.at(read.getLoc());
    return b
        .create<ExchangeOp>(read.getType().clone(element), ExchangeKind::Gather,
                            b.cast(job.read(slot), element), MeshAxes::Sharding,
                            /*as_f16=*/false, /*condition=*/nullptr)
        .getResult(0);
  }

  Value receive(Value value, StageBuilder &stage, JobBuilder &job) {
    if (isSupportedTensor(value.getType()))
      return job.read(getSlot(value, stage, job.getChunk()));
    refuse(value.getLoc()) << "a value of type " << value.getType()
                           << " cannot pass from one job to another";
    return job.at(value.getLoc())
        .create<UnrealizedConversionCastOp>(value.getType(), ValueRange())
        .getResult(0);
  }

  /// The slot in which `chunk` finds a value that some other job makes.
  SlotOp getSlot(Value value, StageBuilder &stage, int64_t chunk) {
    Operation *op = value.getDefiningOp();
    if (!op) {
      ArrayAttr names = dataflow.getProgram().getInputNames();
      return stage.getSlot(SlotKind::Input,
                           names[cast<BlockArgument>(value).getArgNumber()],
                           value.getType(), value.getLoc());
    }
    bool isInvariant = dataflow.isInvariant(op);
    bool isLocal = isInvariant || &getStage(op) == &stage;
    std::pair key(value, isLocal ? kNoChunk : chunk);
    if (SlotOp known = stage.valueSlots.lookup(key))
      return known;

    SlotOp slot =
        stage.addSlot(isInvariant ? SlotKind::Temporary : SlotKind::Activation,
                      value.getType(), value.getLoc());
    stage.valueSlots[key] = slot;
    if (isInvariant) {
      JobBuilder &prologue = stage.getJob(JobKind::Prologue);
      prologue.write(slot, provide(value, stage, prologue));
    } else if (isLocal) {
      getJob(op).write(slot, getJob(op).getMapping().lookup(value));
    } else {
      int64_t from = placement.chunkOf.at(op);
      getStage(op).connect(from < chunk ? Channel::Forward : Channel::Backward,
                           getSlot(value, getStage(op), from), stage, slot,
                           from, chunk);
    }
    return slot;
  }

  InFlightDiagnostic refuse(Location loc) {
    hasFailed = true;
    return emitError(loc);
  }

  const PlanSource &source;
  const Dataflow &dataflow;
  const Placement &placement;
  /// The stage of each chunk.
  std::vector<StageBuilder *> hosts;
  SlotOp totalCount;
  bool hasFailed = false;
};

} // namespace

LogicalResult tuner::outlineJobs(const PlanSource &source,
                                 const Placement &placement,
                                 StageBuilders &stages) {
  return Outliner(source, placement, stages).run();
}
