#include "tuner/Codegen/Compile.h"

#include "Analysis/StageMemory.h"
#include "Codegen/Launches.h"

#include <bit>
#include <map>

using namespace tuner;

namespace {

/// What the ranks of a plan share while they are compiled.
struct PlanCompiler {
  PlanCompiler(PlanOp plan, const CompileOptions &options)
      : symbols(plan.getParentOp()), kernels(plan.getContext(), options) {}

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
  KernelLibrary kernels;
  runtime::Executable executable;
  DenseMap<Attribute, size_t> inputs;
  std::map<std::pair<int64_t, std::optional<int64_t>>, int64_t> tags;
};

/// Compiles one stage. Until `finish`, each offset in the rank is the number
/// that `StageMemory` gave that memory.
class RankCompiler {
public:
  RankCompiler(PlanCompiler &plan, StageOp stage) : plan(plan), stage(stage) {}

  FailureOr<runtime::Stage> compile() {
    for (SlotOp slot : stage.getOps<SlotOp>())
      if (slot.getLifetime() == Lifetime::Persistent)
        addPersistent(slot);
    for (Operation &op : *stage.getBody()) {
      if (auto job = dyn_cast<JobOp>(op); job && failed(addJob(job)))
        return failure();
      if (auto send = dyn_cast<SendOp>(op)) {
        prepareReads(send.getSlots(), send.getMicroBatch());
        emit(runtime::Send{describeTransfer(send)});
      }
      if (auto receive = dyn_cast<ReceiveOp>(op))
        emit(runtime::Receive{describeTransfer(receive)});
    }
    reportResults();
    return finish();
  }

private:
  struct CompiledRoutine {
    Routine routine;
    size_t index;
  };

  void emit(runtime::Instruction instruction) {
    rank.instructions.push_back(std::move(instruction));
    memory.advance();
  }

  runtime::Offset use(SlotOp slot, std::optional<int64_t> microBatch = {}) {
    return static_cast<runtime::Offset>(memory.useSlot(slot, microBatch));
  }

  runtime::PlacedTensor place(SlotOp slot) {
    return {{slot.getLabelText().str(), toRuntimeType(slot.getTensorType())},
            use(slot)};
  }

  void addPersistent(SlotOp slot) {
    (slot.getKind() == SlotKind::State ? rank.state : rank.parameters)
        .push_back(place(slot));
    if (std::optional<APFloat> initial = slot.getInitial()) {
      auto bytes =
          std::bit_cast<std::array<std::byte, 4>>(initial->convertToFloat());
      rank.constants.push_back({use(slot), {bytes.begin(), bytes.end()}});
    }
  }

  template <typename Op>
  runtime::Transfer describeTransfer(Op op) {
    runtime::Transfer transfer{
        static_cast<size_t>(op.getPeer()),
        plan.getTag(op.getChannel(), op.getMicroBatch())};
    for (Value value : op.getSlots()) {
      auto slot = value.getDefiningOp<SlotOp>();
      transfer.regions.push_back(
          {use(slot, op.getMicroBatch()), countBytes(slot.getTensorType())});
    }
    return transfer;
  }

  /// Has the runtime fill the slots that are about to be read.
  void prepareReads(ValueRange slots, std::optional<int64_t> microBatch) {
    for (Value value : slots) {
      auto slot = value.getDefiningOp<SlotOp>();
      if (!microBatch || memory.isInUse(slot, microBatch))
        continue;
      if (slot.getKind() == SlotKind::Input)
        emit(runtime::LoadInput{plan.getInput(slot), *microBatch,
                                use(slot, microBatch)});
      if (slot.getKind() == SlotKind::RandomKey)
        emit(runtime::LoadRandomKey{
            cast<IntegerAttr>(slot.getLabelAttr()).getInt(), *microBatch,
            use(slot, microBatch)});
    }
  }

  void reportGradient(SlotOp slot) {
    if (slot.getKind() == SlotKind::Gradient && reported.insert(slot).second)
      emit(runtime::ReportGradients{{place(slot)}});
  }

  void reportResults() {
    SlotOp loss;
    SlotOp count;
    for (SlotOp slot : stage.getOps<SlotOp>()) {
      reportGradient(slot);
      if (slot.getKind() == SlotKind::Overflow)
        emit(runtime::ReportOverflow{use(slot)});
      loss = slot.getKind() == SlotKind::Loss ? slot : loss;
      count = slot.getKind() == SlotKind::Count ? slot : count;
    }
    if (loss)
      emit(runtime::ReportLoss{use(loss), use(count)});
  }

  /// A binding has one routine for its first job, which sets the accumulators,
  /// and one for the later jobs, which add to them.
  FailureOr<CompiledRoutine *> getRoutine(BindOp binding) {
    DenseSet<Value> started;
    std::vector<bool> variant;
    for (Value slot : binding.getAccumulates()) {
      variant.push_back(memory.isInUse(slot.getDefiningOp<SlotOp>(), {}));
      if (variant.back())
        started.insert(slot);
    }
    std::unique_ptr<CompiledRoutine> &compiled = routines[binding][variant];
    if (compiled)
      return compiled.get();
    FailureOr<Routine> routine = Routine::build(
        binding, plan.symbols.lookup<SubprogramOp>(binding.getCallee()),
        started);
    if (failed(routine))
      return failure();
    plan.executable.routines.push_back(lowerRoutine(*routine, plan.kernels));
    compiled = std::make_unique<CompiledRoutine>(
        std::move(*routine), plan.executable.routines.size() - 1);
    return compiled.get();
  }

  LogicalResult addJob(JobOp job) {
    FailureOr<CompiledRoutine *> compiled = getRoutine(job.getBindOp());
    if (failed(compiled))
      return failure();
    if (job.getBindOp().getKind() == JobKind::Optimizer)
      for (Value slot : job.getBindOp().getReads())
        reportGradient(slot.getDefiningOp<SlotOp>());
    prepareReads(job.getBindOp().getReads(), job.getMicroBatch());
    SmallVector<StageMemory::Id> ids =
        memory.run((*compiled)->routine, job.getMicroBatch());
    rank.jobs.push_back({(*compiled)->index, {ids.begin(), ids.end()}});
    emit(runtime::RunLaunches{
        rank.jobs.size() - 1, 0,
        plan.executable.routines[(*compiled)->index].launches.size()});
    return success();
  }

  FailureOr<runtime::Stage> finish();

  PlanCompiler &plan;
  StageOp stage;
  StageMemory memory;
  runtime::Stage rank;
  DenseSet<Value> reported;
  DenseMap<Operation *,
           std::map<std::vector<bool>, std::unique_ptr<CompiledRoutine>>>
      routines;
};

} // namespace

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

static void forEachOffset(runtime::Instruction &instruction,
                          function_ref<void(runtime::Offset &)> visit) {
  std::visit(
      llvm::makeVisitor(
          [](runtime::RunLaunches &) {}, [](runtime::StartCollective &) {},
          [](runtime::FinishCollective &) {},
          [&](runtime::LoadInput &load) { visit(load.offset); },
          [&](runtime::LoadRandomKey &load) { visit(load.offset); },
          [&](runtime::Transfer &transfer) {
            for (runtime::Region &region : transfer.regions)
              visit(region.offset);
          },
          [&](runtime::ReportLoss &report) {
            visit(report.sum);
            visit(report.count);
          },
          [&](runtime::ReportOverflow &report) { visit(report.offset); },
          [&](runtime::ReportGradients &report) {
            for (runtime::PlacedTensor &gradient : report.gradients)
              visit(gradient.offset);
          }),
      instruction);
}

FailureOr<runtime::Stage> RankCompiler::finish() {
  std::optional<planning::ArenaLayout> layout =
      memory.layOut(runtime::kAlignment);
  if (!layout)
    return emitError(stage.getLoc(), "stage ")
           << stage.getIndex() << " needs more memory than can be addressed";
  auto resolve = [&](runtime::Offset &id) { id = layout->offsets[id]; };
  rank.arenaBytes = layout->bytes;
  for (auto &tensor :
       llvm::concat<runtime::PlacedTensor>(rank.parameters, rank.state))
    resolve(tensor.offset);
  for (runtime::Constant &constant : rank.constants)
    resolve(constant.offset);
  for (runtime::Job &job : rank.jobs)
    llvm::for_each(job.buffers, resolve);
  for (runtime::Instruction &instruction : rank.instructions)
    forEachOffset(instruction, resolve);
  for (auto [constant, id] : memory.getConstants())
    rank.constants.push_back(
        {layout->offsets[id], getBytes(cast<DenseElementsAttr>(constant))});
  return std::move(rank);
}

FailureOr<runtime::Executable> tuner::compile(PlanOp plan,
                                              const CompileOptions &options) {
  PlanCompiler compiler(plan, options);
  runtime::Executable &executable = compiler.executable;
  executable.microBatches = plan.getMicroBatches();
  for (ParameterOp parameter : plan.getParentOp().getOps<ParameterOp>())
    if (!parameter.getFrozen())
      executable.trainable.push_back(
          {parameter.getSymName().str(), toRuntimeType(parameter.getType())});
  for (StageOp stage : plan.getOps<StageOp>()) {
    FailureOr<runtime::Stage> rank = RankCompiler(compiler, stage).compile();
    if (failed(rank))
      return failure();
    executable.stages.push_back(std::move(*rank));
  }
  if (failed(compiler.kernels.link(executable)))
    return failure();
  return std::move(executable);
}
