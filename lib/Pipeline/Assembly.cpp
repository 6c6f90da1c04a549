#include "Pipeline/Assembly.h"

#include "Analysis/Blocks.h"
#include "Pipeline/Recompute.h"
#include "Pipeline/Schedules.h"
#include "Pipeline/Steps.h"

#include <set>

using namespace tuner;

int64_t tuner::countRounds(ProgramOp program) {
  auto merge = program.getDeclared<GradientMergeAttr>();
  return merge ? merge.getSteps() : 1;
}

/// The modules of each chunk, unless a cut parts one or a chunk has none. One
/// that depends on no input, as a table of positions, is where it is first
/// used.
static ArrayAttr listModules(const Dataflow &dataflow,
                             const Placement &placement) {
  if (placement.chunks == 1)
    return {};
  TopModules modules{ForwardChain(dataflow)};
  llvm::MapVector<StringRef, int64_t> chunks;
  for (bool isAnchored : {true, false}) {
    for (Operation *op : dataflow.getLiveOps()) {
      StringRef name = modules.lookup(op);
      if (name.empty() || dataflow.isBackward(op) ||
          dataflow.isAnchored(op) != isAnchored)
        continue;
      int64_t chunk = placement.chunkOf.at(op);
      if (chunks.try_emplace(name, chunk).first->second != chunk && isAnchored)
        return {};
    }
  }
  std::vector<SmallVector<StringRef>> names(placement.chunks);
  for (auto [name, chunk] : chunks)
    names[chunk].push_back(name);
  Builder builder(dataflow.getProgram());
  SmallVector<Attribute> lists;
  for (ArrayRef<StringRef> each : names) {
    if (each.empty())
      return {};
    lists.push_back(builder.getStrArrayAttr(each));
  }
  return builder.getArrayAttr(lists);
}

static SmallVector<int64_t> listChunks(ArrayRef<planning::Task> tasks,
                                       planning::Work work) {
  std::set<int64_t> chunks;
  for (planning::Task task : tasks)
    if (task.work == work)
      chunks.insert(task.chunk);
  return {chunks.begin(), chunks.end()};
}

/// Adds what follows the last backward job: reduce, unscale, check for an
/// overflow, clip and update.
static void addEndOfStep(const PlanSource &source, StageBuilders &stages) {
  shareTiedWeights(source, stages);
  llvm::for_each(stages, synchronizeGradients);
  llvm::for_each(stages, synchronizeBuffers);
  if (LossScalerAttr scaler = source.dataflow.getProgram().getLossScalerAttr())
    addLossScaling(scaler.getSettings(), stages);
  if (source.getDeclared<GradientClipAttr>())
    measureGradients(stages);
  llvm::for_each(stages, addUpdates);
  if (auto method = source.getDeclared<LocalSGDAttr>())
    addWeightAveraging(method, stages);
}

FailureOr<PlanOp> tuner::assemblePlan(ProgramOp program, const Layout &layout) {
  if (!layout.recomputed.empty())
    repeatInBackward(Dataflow(program), layout.recomputed);
  Dataflow dataflow(program);
  Placement placement = layout.placement;
  placeOtherOps(dataflow, placement);
  PlanSource source(dataflow);
  int64_t rounds = countRounds(program);

  OpBuilder builder(program.getContext());
  builder.setInsertionPointAfter(program);
  auto plan = PlanOp::create(
      builder, program.getLoc(), rounds * countMicroBatches(layout.schedule),
      source.mesh.countRanks() > 1 ? source.mesh : nullptr,
      listModules(dataflow, placement), /*memory_limit=*/nullptr);
  plan.getBodyRegion().emplaceBlock();
  StageBuilders stages;
  for (auto [index, tasks] : llvm::enumerate(layout.schedule))
    stages.emplace_back(source, plan, index,
                        listChunks(tasks, planning::Work::Forward));
  if (failed(outlineJobs(source, placement, stages))) {
    plan.erase();
    return failure();
  }
  exchangeShardsByBlock(source, stages);
  for (auto [stage, tasks] : llvm::zip_equal(stages, layout.schedule))
    for (int64_t chunk : listChunks(tasks, planning::Work::BackwardWeight))
      splitBackward(stage, chunk);
  addEndOfStep(source, stages);
  for (auto [stage, tasks] : llvm::zip_equal(stages, layout.schedule))
    emitJobs(stage, tasks, rounds, source.symbols);
  program.erase();
  return plan;
}

FailureOr<Trial> Trial::run(ProgramOp program, const Layout &layout) {
  IRMapping copies;
  OwningOpRef<ModuleOp> module =
      cast<ModuleOp>(program->getParentOp()->clone(copies));
  Layout copied{Placement(layout.placement.chunks), layout.schedule};
  for (auto [op, chunk] : layout.placement.chunkOf)
    copied.placement.chunkOf[copies.lookup(op)] = chunk;
  for (Operation *op : layout.recomputed)
    copied.recomputed.push_back(copies.lookup(op));
  FailureOr<PlanOp> plan = assemblePlan(
      cast<ProgramOp>(copies.lookup(program.getOperation())), copied);
  if (failed(plan))
    return failure();
  FailureOr<Prediction> prediction = predict(*plan);
  if (failed(prediction))
    return failure();
  return Trial{std::move(module), std::move(*prediction)};
}
