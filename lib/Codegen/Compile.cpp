#include "tuner/Codegen/Compile.h"

#include "Analysis/ChunkCosts.h"
#include "Analysis/Timeline.h"
#include "Codegen/Launches.h"

#include <bit>
#include <map>

using namespace tuner;

static std::vector<std::byte> getBytes(DenseElementsAttr constant) {
  std::vector<std::byte> bytes;
  if (constant.getElementType().isInteger(1))
    for (bool value : constant.getValues<bool>())
      bytes.push_back(std::byte{value});
  else
    for (char value : constant.getRawData())
      bytes.push_back(static_cast<std::byte>(value));
  return bytes;
}

namespace {

/// What the stages of a plan share while they are compiled.
struct PlanCompiler {
  PlanCompiler(PlanOp plan, const CompileOptions &options)
      : symbols(plan.getParentOp()),
        kernels(
            options.backend == runtime::Backend::CUDA
                ? createCudaKernels(plan.getContext())
                : createCpuKernels(plan.getContext(), options.instructions)) {}

  size_t getInput(SlotOp slot) {
    auto [entry, isNew] =
        inputs.try_emplace(slot.getLabelAttr(), executable.inputs.size());
    if (isNew)
      executable.inputs.push_back(
          {slot.getLabelText().str(), toRuntimeType(slot.getTensorType())});
    return entry->second;
  }

  int64_t getTag(int64_t channel, std::optional<int64_t> microBatch) {
    return tags.try_emplace({channel, microBatch}, tags.size()).first->second;
  }

  SymbolTable symbols;
  std::unique_ptr<KernelLibrary> kernels;
  runtime::Executable executable;
  DenseMap<Attribute, size_t> inputs;
  std::map<std::pair<int64_t, std::optional<int64_t>>, int64_t> tags;
};

/// Turns a stage's timeline into the runtime's instructions.
class StageCompiler {
public:
  StageCompiler(PlanCompiler &plan, const Timeline &timeline)
      : plan(plan), timeline(timeline) {}

  runtime::Stage compile() && {
    stage.arenaBytes = timeline.arena.bytes;
    for (auto [slot, id] : timeline.residents)
      addResident(slot, id);
    for (auto [content, id] : timeline.preloaded) {
      if (auto axes = dyn_cast<MeshAxesAttr>(content))
        stage.meshIndices.push_back(
            {locate(id), toRuntimeAxes(axes.getValue())});
      else
        stage.constants.push_back(
            {locate(id), getBytes(cast<DenseElementsAttr>(content))});
    }
    for (const std::unique_ptr<Routine> &routine : timeline.routines)
      addRoutine(*routine);
    for (const Timeline::Job &job : timeline.jobs)
      addJob(job.op, *job.routine, job.buffers);
    for (const Timeline::Event &event : timeline.events)
      stage.instructions.push_back(
          std::visit([&](const auto &each) { return lower(each); }, event));
    return std::move(stage);
  }

private:
  struct LoweredRoutine {
    size_t index = 0;
    /// The number of each launch, and of the end, once collectives are left
    /// out.
    std::vector<size_t> launches;
  };

  runtime::Offset locate(Timeline::Id id) const {
    return timeline.arena.offsets[id];
  }

  runtime::PlacedTensor place(SlotOp slot, Timeline::Id id) const {
    RankedTensorType type = slot.getTensorType();
    runtime::Layout layout{.isSharded = slot.getSharded(),
                           .isPerReplica = slot.getPerReplica()};
    if (FlatSymbolRefAttr symbol = slot.getParameterSymbol()) {
      auto parameter = plan.symbols.lookup<ParameterOp>(symbol.getAttr());
      type = parameter.getType();
      if (SplitAttr split = parameter.getSplitAttr())
        layout.split = {split.getAxis(), split.getUnits(),
                        split.getSegments().vec()};
    }
    return {
        {slot.getLabelText().str(), toRuntimeType(type)}, locate(id), layout};
  }

  void addResident(SlotOp slot, Timeline::Id id) {
    (slot.getKind() == SlotKind::State ? stage.state : stage.parameters)
        .push_back(place(slot, id));
    if (std::optional<APFloat> initial = slot.getInitial()) {
      auto bytes =
          std::bit_cast<std::array<std::byte, 4>>(initial->convertToFloat());
      stage.constants.push_back({locate(id), {bytes.begin(), bytes.end()}});
    }
  }

  void addRoutine(const Routine &routine) {
    LoweredRoutine &lowered = routines[&routine];
    lowered = {plan.executable.routines.size(), {0}};
    plan.executable.routines.push_back(lowerRoutine(routine, *plan.kernels));
    for (size_t launch : llvm::seq<size_t>(routine.countLaunches()))
      lowered.launches.push_back(lowered.launches.back() +
                                 (routine.getExchange(launch) ? 0 : 1));
  }

  void addJob(JobOp op, const Routine &routine, ArrayRef<Timeline::Id> ids) {
    runtime::Job &job = stage.jobs.emplace_back(routines.at(&routine).index);
    for (Timeline::Id id : ids)
      job.buffers.push_back(locate(id));
    job.task = getTask(op);
    if (!job.task)
      job.name = stringifyEnum(op.getBindOp().getKind());
  }

  runtime::Instruction lower(const Timeline::Launches &run) {
    const auto &numbers = routines.at(timeline.jobs[run.job].routine).launches;
    return runtime::RunLaunches{run.job, numbers[run.begin], numbers[run.end]};
  }

  runtime::Instruction lower(const Timeline::Start &start) {
    collectives.try_emplace({start.job, start.launch}, collectives.size());
    const Timeline::Job &job = timeline.jobs[start.job];
    return lowerExchange(
        job.routine->getExchange(start.launch), [&](Value value) {
          return locate(job.buffers[job.routine->getBufferIndex(value)]);
        });
  }

  runtime::Instruction lower(const Timeline::Finish &finish) {
    return runtime::FinishCollective{
        collectives.at({finish.job, finish.launch})};
  }

  runtime::Instruction lower(Timeline::Load load) {
    if (load.slot.getKind() == SlotKind::Input)
      return runtime::LoadInput{plan.getInput(load.slot), load.microBatch,
                                locate(load.id)};
    return runtime::LoadRandomKey{
        cast<IntegerAttr>(load.slot.getLabelAttr()).getInt(), load.microBatch,
        locate(load.id)};
  }

  template <typename Op>
  runtime::Transfer describe(Op op, ArrayRef<Timeline::Id> ids) {
    runtime::Transfer transfer{
        static_cast<size_t>(op.getPeer()),
        plan.getTag(op.getChannel(), op.getMicroBatch())};
    for (auto [index, id] : llvm::enumerate(ids)) {
      Value slot = op.getSlots()[index];
      transfer.regions.push_back(
          {locate(id),
           countBytes(slot.getDefiningOp<SlotOp>().getTensorType())});
    }
    return transfer;
  }

  runtime::Instruction lower(const Timeline::Transfer &transfer) {
    if (auto send = dyn_cast<SendOp>(transfer.op))
      return runtime::Send{describe(send, transfer.ids)};
    return runtime::Receive{
        describe(cast<ReceiveOp>(transfer.op), transfer.ids)};
  }

  runtime::Instruction lower(Timeline::Report report) {
    if (report.slot.getKind() == SlotKind::Gradient)
      return runtime::ReportGradients{{place(report.slot, report.ids[0])}};
    if (report.slot.getKind() == SlotKind::Overflow)
      return runtime::ReportOverflow{locate(report.ids[0])};
    return runtime::ReportLoss{locate(report.ids[0]), locate(report.ids[1])};
  }

  PlanCompiler &plan;
  const Timeline &timeline;
  runtime::Stage stage;
  DenseMap<const Routine *, LoweredRoutine> routines;
  /// By job and launch.
  DenseMap<std::pair<size_t, size_t>, size_t> collectives;
};

} // namespace

FailureOr<runtime::Executable> tuner::compile(PlanOp plan,
                                              const CompileOptions &options) {
  PlanCompiler compiler(plan, options);
  runtime::Executable &executable = compiler.executable;
  executable.microBatches = plan.getMicroBatches();
  MeshAttr mesh = plan.getRanks();
  executable.mesh = {mesh.getData(), mesh.getSharding(), mesh.getTensor()};
  for (ParameterOp parameter : plan.getParentOp().getOps<ParameterOp>())
    if (!parameter.getFrozen())
      executable.trainable.push_back(
          {parameter.getSymName().str(), toRuntimeType(parameter.getType())});
  executable.backend = options.backend;
  Libraries libraries = options.backend == runtime::Backend::CUDA
                            ? Libraries::WithFP16
                            : Libraries::BF16Only;
  for (StageOp stage : plan.getOps<StageOp>()) {
    FailureOr<Timeline> timeline =
        Timeline::build(stage, compiler.symbols, libraries);
    if (failed(timeline))
      return failure();
    executable.stages.push_back(StageCompiler(compiler, *timeline).compile());
  }
  if (failed(compiler.kernels->link(executable)))
    return failure();
  return std::move(executable);
}
