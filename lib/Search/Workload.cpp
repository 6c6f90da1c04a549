#include "Search/Workload.h"

#include "Analysis/ChunkCosts.h"
#include "Pipeline/Assembly.h"
#include "Pipeline/Recompute.h"
#include "mlir/Pass/PassManager.h"
#include "tuner/Precision/Passes.h"
#include "tuner/Transforms/Passes.h"

using namespace tuner;
using namespace tuner::search;

/// The second is like all later ones, which add to the gradients.
constexpr int32_t kMicroBatches = 2;

static LogicalResult transform(ModuleOp module, const Variant &variant) {
  // Any would do that has every op in both types.
  Device::getBuiltin("a100", module.getLoc())->attachTo(module);
  if (variant.precision != Precision::F32) {
    MixedPrecisionOptions options{
        .type = variant.precision == Precision::FP16 ? NarrowType::FP16
                                                     : NarrowType::BF16,
        .level = variant.isNarrowThroughout ? PrecisionLevel::O2
                                            : PrecisionLevel::O1};
    // O2 narrows the residual stream of a deep model, but not that of one
    // block.
    if (variant.isNarrowThroughout)
      options.allow.emplace_back("add");
    if (variant.narrowsEmbedding)
      options.allow.emplace_back("gather");
    if (failed(assignMixedPrecision(module, options)))
      return failure();
  }
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  if (variant.tensor > 1)
    passes.addPass(
        createTensorParallelPass({variant.tensor, variant.isSequenceParallel}));
  passes.addPass(createAutodiffPass());
  return passes.run(module);
}

/// From the first to the last contraction that has no weight.
static ArrayRef<Operation *> findCoreAttention(const Dataflow &dataflow,
                                               ArrayRef<Operation *> ops) {
  auto isOutside = [&](Operation *op) {
    return !isa<ContractionOpInterface>(op) ||
           dataflow.isInvariant(op->getOperand(1).getDefiningOp());
  };
  ops = ops.drop_while(isOutside);
  while (!ops.empty() && isOutside(ops.back()))
    ops = ops.drop_back();
  return ops;
}

static SmallVector<Operation *> listRecomputed(const ForwardChain &chain,
                                               const Placement &placement,
                                               const Sample &sample,
                                               Recompute amount) {
  SmallVector<Operation *> chosen;
  if (amount == Recompute::None)
    return chosen;
  for (auto [part, ops] :
       llvm::zip(sample.parts, findRepeatableOps(chain, placement, {})))
    if (part.isBlock)
      llvm::append_range(chosen,
                         amount == Recompute::Full
                             ? ArrayRef(ops)
                             : findCoreAttention(chain.getDataflow(), ops));
  return chosen;
}

static double sizeOf(Value value) {
  return static_cast<double>(countBytes(value.getType()));
}

/// Enters each part's parameters and input.
static void countParts(const ForwardChain &chain, const Placement &placement,
                       std::vector<PartWork> &parts) {
  const Dataflow &dataflow = chain.getDataflow();
  SymbolTable symbols(dataflow.getProgram().getParentOp());
  DenseMap<Attribute, int64_t> lastParts;
  auto addParameter = [&](ReadOp read, int64_t index) {
    auto [last, isNew] = lastParts.try_emplace(read.getParameterAttr(), -1);
    if (std::exchange(last->second, index) == index)
      return;
    auto elements = static_cast<double>(countElements(read));
    bool isFrozen =
        symbols.lookup<ParameterOp>(read.getParameter()).getFrozen();
    (isFrozen ? parts[index].frozen : parts[index].trainable) += elements;
    parts[index].borrowed += isNew || isFrozen ? 0 : elements;
  };
  DenseSet<std::pair<Operation *, int64_t>> seen;
  for (auto [position, op] : llvm::enumerate(chain.getOps())) {
    int64_t index = placement.chunkOf.at(op);
    if (position > 0 &&
        placement.chunkOf.at(chain.getOps()[position - 1]) != index)
      parts[index].inputBytes = chain.getCrossingBytes()[position];
    SmallVector<Value> pending(getInputs(op));
    while (!pending.empty()) {
      Operation *source = pending.pop_back_val().getDefiningOp();
      if (!source || chain.getPosition(source) ||
          !seen.insert({source, index}).second)
        continue;
      if (auto read = dyn_cast<ReadOp>(source))
        addParameter(read, index);
      llvm::append_range(pending, getInputs(source));
    }
  }
}

static void countFlops(const Dataflow &dataflow, const Placement &placement,
                       std::vector<PartWork> &parts) {
  for (Operation *op : dataflow.getLiveOps())
    if (auto contraction = dyn_cast<ContractionOpInterface>(op))
      parts[placement.chunkOf.lookup(
                dataflow.isBackward(op) ? dataflow.getOrigin(op) : op)]
          .flops += contraction.getFlops();
}

static bool isScores(Value value) {
  ArrayRef<int64_t> shape = shapeOf(value);
  return shape.size() == 4 && shape[2] == shape[3];
}

/// Counts what the job would do if each op that is no view were a kernel.
static void countUnfused(SubprogramOp callee, Trace &trace) {
  double bytes = 0;
  for (Operation &op : callee.getBody().front().without_terminator()) {
    if (op.getNumOperands() == 0 ||
        isa<ReshapeOp, BroadcastOp, SliceOp, BarrierOp, FanOutOp, ExchangeOp>(
            op))
      continue;
    ++trace.ops;
    if (auto norm = dyn_cast<NormInputGradOp>(op);
        isa<RmsNormOp>(op) || (norm && !norm.getMean()))
      trace.normBytes += sizeOf(op.getOperand(0));
    if (isa<SoftmaxOp, SoftmaxGradOp>(op) && isScores(op.getOperand(0))) {
      trace.softmaxBytes += sizeOf(op.getOperand(0));
      trace.softmaxBatch =
          shapeOf(op.getOperand(0))[0] * shapeOf(op.getOperand(0))[1];
    }
    if (isa<ContractionOpInterface, GatherOp, ScatterAddOp>(op))
      continue;
    for (Value value : llvm::concat<Value>(op.getOperands(), op.getResults()))
      if (!isa_and_nonnull<BroadcastOp, ConstantOp>(value.getDefiningOp()))
        bytes += sizeOf(value);
  }
  for (const Work &work : trace.launches)
    bytes -= work.flops > 0 ? 0 : work.bytes;
  trace.unfusedBytes = std::max(bytes, 0.0);
}

static Trace::Launch describe(const LaunchWork &work) {
  return {work, work.group && !work.isAttention &&
                    (llvm::any_of(listReads(*work.group), isScores) ||
                     llvm::any_of(listWrites(*work.group), isScores))};
}

/// For each job.
static std::vector<Trace> followJobs(const Timeline &timeline) {
  std::vector<Trace> traces(timeline.jobs.size());
  DenseMap<std::pair<size_t, size_t>, size_t> exchanges;
  for (const Timeline::Event &event : timeline.events) {
    if (const auto *run = std::get_if<Timeline::Launches>(&event)) {
      for (size_t launch : llvm::seq(run->begin, run->end))
        traces[run->job].launches.push_back(
            describe({*timeline.jobs[run->job].routine, launch}));
    } else if (const auto *start = std::get_if<Timeline::Start>(&event)) {
      Trace &trace = traces[start->job];
      exchanges[{start->job, start->launch}] = trace.exchanges.size();
      ExchangeOp op =
          timeline.jobs[start->job].routine->getExchange(start->launch);
      trace.exchanges.push_back({Collective::get(op), trace.launches.size()});
    } else if (const auto *finish = std::get_if<Timeline::Finish>(&event)) {
      Trace &trace = traces[finish->job];
      trace.exchanges[exchanges.at({finish->job, finish->launch})].finish =
          trace.launches.size();
    }
  }
  return traces;
}

static void readPlan(const Trial &trial, Workload &workload) {
  for (auto [part, cost] :
       llvm::zip(workload.parts, measureChunks(trial.prediction))) {
    part.savedBytes = static_cast<double>(cost.activation);
    part.stashBytes = static_cast<double>(cost.stash);
    part.workspaceBytes = static_cast<double>(cost.workspace);
  }
  const Timeline &timeline = trial.prediction.stages.front().timeline;
  SymbolTable symbols(*trial.module);
  for (auto [job, trace] :
       llvm::zip_equal(timeline.jobs, followJobs(timeline))) {
    std::optional<planning::Task> task = getTask(job.op);
    if (!task) {
      for (const Work &work : trace.launches)
        workload.updateBytes += work.bytes;
      continue;
    }
    countUnfused(
        symbols.lookup<SubprogramOp>(JobOp(job.op).getBindOp().getCallee()),
        trace);
    PartWork &part = workload.parts[task->chunk];
    if (task->work == planning::Work::Forward)
      part.forward = trace;
    else
      (task->work == planning::Work::BackwardWeight ? part.weights
                                                    : part.backward) = trace;
  }
  for (SlotOp slot : llvm::make_first_range(timeline.residents))
    if (slot.getKind() == SlotKind::State)
      workload.stateBytes +=
          static_cast<double>(countBytes(slot.getTensorType()));

  double elements = 0;
  for (const PartWork &part : workload.parts)
    elements += part.trainable - part.borrowed;
  workload.stateBytes /= std::max(elements, 1.0);
  workload.updateBytes /= std::max(elements, 1.0);
}

FailureOr<Workload> Workload::measure(const Sample &sample,
                                      const Variant &variant) {
  OwningOpRef<ModuleOp> module = sample.module.get().clone();
  if (failed(transform(*module, variant)))
    return failure();
  ProgramOp program = *module->getOps<ProgramOp>().begin();
  Dataflow dataflow(program);
  ForwardChain chain(dataflow);
  FailureOr<Placement> placement = followAnnotations(dataflow);
  if (failed(placement))
    return failure();

  Workload workload;
  for (Sample::Part part : sample.parts)
    workload.parts.push_back({part});
  countParts(chain, *placement, workload.parts);
  countFlops(dataflow, *placement, workload.parts);
  planning::Schedule schedule = planning::joinBackward(
      planning::orderOneAtATime(std::vector<int32_t>(placement->chunks),
                                kMicroBatches),
      std::vector<bool>(placement->chunks, !variant.splitsBackward));
  FailureOr<Trial> trial = Trial::run(
      program, {*placement, schedule,
                listRecomputed(chain, *placement, sample, variant.recompute)});
  if (failed(trial))
    return failure();
  readPlan(*trial, workload);
  return workload;
}
