#include "Planning/Seeds.h"

#include <algorithm>

namespace tuner::planning {

/// Appends the passes of a task whose chunk stands for `parts` of the
/// problem's.
static void appendPasses(const Task &task, int32_t parts,
                         std::vector<int32_t> &order) {
  auto append = [&](int32_t (*getPass)(int32_t), bool isReversed) {
    for (int32_t part = 0; part < parts; ++part)
      order.push_back(
          getPass(task.chunk * parts + (isReversed ? parts - 1 - part : part)));
  };
  if (task.work == Work::Forward)
    append(PassGraph::getForward, /*isReversed=*/false);
  if (task.work == Work::Backward || task.work == Work::BackwardInput)
    append(PassGraph::getBackwardInput, /*isReversed=*/true);
  if (task.work == Work::Backward || task.work == Work::BackwardWeight)
    append(PassGraph::getBackwardWeight, /*isReversed=*/true);
}

std::vector<std::pair<Placement, Ordering>>
listPublishedOrderings(const Problem &problem) {
  std::vector<std::pair<Placement, Ordering>> found;
  if (3 * problem.chunks.size() * problem.microBatches > maxTasks)
    return found;
  auto stages = static_cast<int32_t>(problem.stages.size());
  auto each = static_cast<int32_t>(problem.chunks.size()) / stages;
  auto add = [&](std::string_view name, int32_t chunks) {
    Schedule published =
        findSchedule(name)->generate({stages, chunks, problem.microBatches});
    int32_t parts = each / chunks;
    Placement placement;
    for (int32_t stage : getPlacement(published))
      placement.insert(placement.end(), parts, stage);
    Ordering ordering;
    for (const std::vector<Task> &tasks : published) {
      std::vector<int32_t> &order = ordering.stages.emplace_back();
      for (const Task &task : tasks)
        appendPasses(task, parts, order);
    }
    Timing timing =
        simulate(problem, toSchedule(PassGraph(problem, placement), ordering));
    ordering.makespan = timing.makespan;
    if (std::ranges::equal(timing.peakMemory, problem.stages, std::less_equal(),
                           {}, &StageLimits::memory))
      found.emplace_back(std::move(placement), std::move(ordering));
  };
  for (std::string_view name : {"1f1b", "eager-1f1b", "zb-h1"})
    add(name, 1);
  for (std::string_view name : {"vpp", "fthenb"})
    add(name, each);
  if (each % 2 == 0)
    add("zb-v", 2);
  return found;
}

} // namespace tuner::planning
