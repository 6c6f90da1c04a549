// A plan's schedule and cuts, in the terms of PyTorch and of Megatron.

#include "Analysis/ChunkCosts.h"
#include "tuner/Export/Report.h"
#include "tuner/Storage/Tensors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <map>
#include <set>

using namespace tuner;
using planning::Task;
using planning::Work;

/// PyTorch wants a backward pass of every chunk, whole or in both parts, where
/// a plan leaves out a job that has nothing to do.
static void completeBackward(std::vector<Task> &tasks, int32_t microBatches) {
  std::map<int32_t, std::set<Work>> kinds;
  for (Task task : tasks)
    kinds[task.chunk].insert(task.work);
  for (Task &task : tasks)
    if (task.work != Work::Forward && kinds[task.chunk].size() == 2)
      task.work = Work::Backward;
  for (const auto &[chunk, own] : llvm::reverse(kinds))
    if (own.size() == 1)
      for (int32_t microBatch : llvm::seq(microBatches))
        tasks.push_back({chunk, Work::Backward, microBatch});
}

static FailureOr<planning::Schedule> readSchedule(PlanOp plan) {
  auto microBatches = static_cast<int32_t>(plan.getMicroBatches());
  planning::Schedule schedule;
  for (StageOp stage : plan.getOps<StageOp>()) {
    std::vector<Task> &tasks = schedule.emplace_back();
    for (JobOp job : stage.getOps<JobOp>())
      if (std::optional<Task> task = getTask(job))
        tasks.push_back(*task);
    completeBackward(tasks, microBatches);
  }
  try {
    planning::checkSchedule(schedule, microBatches);
  } catch (const storage::Error &error) {
    return emitError(plan.getLoc())
           << "the plan's jobs are no schedule for a chain of chunks: "
           << error.what();
  }
  return schedule;
}

LogicalResult tuner::exportScheduleCsv(PlanOp plan, raw_ostream &stream) {
  FailureOr<planning::Schedule> schedule = readSchedule(plan);
  if (failed(schedule))
    return failure();
  if (!plan.getModules() && planning::getPlacement(*schedule).size() > 1)
    emitWarning(plan.getLoc(),
                "this order was made for cuts that are not between named "
                "modules; for a framework, plan with cuts=blocks");
  stream << planning::printScheduleCsv(*schedule);
  return success();
}

namespace {
struct Partition {
  /// For each chunk.
  SmallVector<SmallVector<StringRef>> modules;
  std::vector<int32_t> placement;
};
} // namespace

static FailureOr<Partition> readPartition(PlanOp plan) {
  FailureOr<planning::Schedule> schedule = readSchedule(plan);
  if (failed(schedule))
    return failure();
  Partition partition{.placement = planning::getPlacement(*schedule)};
  if (partition.placement.size() == 1)
    return emitError(plan.getLoc(), "the plan has no cuts");
  if (ArrayAttr lists = plan.getModulesAttr())
    for (auto names : lists.getAsRange<ArrayAttr>())
      if (!names.empty())
        partition.modules.push_back(
            llvm::to_vector(names.getAsValueRange<StringAttr>()));
  if (partition.modules.size() != partition.placement.size())
    return emitError(plan.getLoc(),
                     "a framework needs cuts between named modules; export the "
                     "model with dynamo=True, and plan it with cuts=blocks, "
                     "which fails only if one module runs in two chunks");
  return partition;
}

LogicalResult tuner::exportSplitPoints(PlanOp plan, raw_ostream &stream) {
  FailureOr<Partition> partition = readPartition(plan);
  if (failed(partition))
    return failure();
  llvm::json::Array points;
  llvm::json::Array modules;
  for (ArrayRef<StringRef> names : partition->modules) {
    auto texts = llvm::map_to_vector(names, [](StringRef name) {
      return llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name);
    });
    if (!modules.empty())
      points.emplace_back(texts.front());
    modules.emplace_back(llvm::json::Array(texts));
  }
  llvm::json::OStream json(stream, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("version", 1);
    json.attribute("micro_batches", plan.getMicroBatches());
    json.attribute("split_points", std::move(points));
    json.attribute("stage_to_rank", llvm::json::Array(partition->placement));
    json.attribute("modules", std::move(modules));
  });
  stream << '\n';
  return success();
}

/// For a numbered module, that which holds it and a dot.
static std::optional<StringRef> getContainer(StringRef name) {
  StringRef container = name.rtrim("0123456789");
  if (container == name || (!container.empty() && !container.ends_with(".")))
    return std::nullopt;
  return container;
}

/// The layers in each chunk, if the model is an embedding in the first chunk,
/// one stack of layers, and a head in the last.
static std::optional<SmallVector<int64_t>>
countLayers(ArrayRef<SmallVector<StringRef>> modules) {
  if (getContainer(modules.front().front()) ||
      llvm::all_of(modules.back(), [](StringRef name) {
        return getContainer(name).has_value();
      }))
    return std::nullopt;
  SmallVector<int64_t> counts(modules.size());
  std::optional<StringRef> stack;
  for (auto [chunk, names] : llvm::enumerate(modules)) {
    bool isEnd = chunk == 0 || chunk + 1 == modules.size();
    for (StringRef name : names) {
      std::optional<StringRef> container = getContainer(name);
      if (container ? stack.value_or(*container) != *container : !isEnd)
        return std::nullopt;
      stack = container ? container : stack;
      counts[chunk] += container ? 1 : 0;
    }
  }
  return stack ? std::optional(counts) : std::nullopt;
}

LogicalResult tuner::exportMegatronLayout(PlanOp plan, raw_ostream &stream) {
  FailureOr<Partition> partition = readPartition(plan);
  if (failed(partition))
    return failure();
  int32_t stages = *llvm::max_element(partition->placement) + 1;
  auto chunks = static_cast<int32_t>(partition->placement.size());
  if (partition->placement != planning::placeLooped(stages, chunks / stages))
    return emitError(plan.getLoc(),
                     "Megatron's chunks go round the stages, which this plan's "
                     "do not; plan with schedule=vpp, or with auto and looped");
  std::optional<SmallVector<int64_t>> counts = countLayers(partition->modules);
  if (!counts)
    return emitError(plan.getLoc(),
                     "Megatron's layout needs an embedding in the first chunk, "
                     "one stack of numbered layers, and a head in the last");
  stream << 'E';
  llvm::interleave(
      *counts, stream,
      [&](int64_t count) {
        stream << (count > 2 ? "t*" + std::to_string(count)
                             : std::string(count, 't'));
      },
      "|");
  stream << "L\n";
  return success();
}
