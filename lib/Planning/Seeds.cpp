#include "Planning/Seeds.h"

#include <algorithm>

namespace tuner::planning {

std::span<const ListPolicy> getUsualPolicies() {
  // From a random search over one to four chunks a stage, looped and in a V.
  static const std::vector<ListPolicy> policies = {
      {98, 600, 86, 214, 73, 100'000, 25},
      {149, 650, 93, 112, 85, 2140, 96},
      {100, 675, 96, 128, 10, 2720, 46},
      {83, 690, 54, 39, 620, 2575, 59}};
  return policies;
}

void changeExceptions(ListPolicy &policy, int64_t chunks, Random &random) {
  std::vector<ListPolicy::Exception> &exceptions = policy.exceptions;
  do {
    int32_t kind = random.draw(3);
    int32_t pass = random.draw(3 * chunks);
    int32_t sign = 2 * random.draw(2) - 1;
    if (kind == 0 && !exceptions.empty())
      exceptions.erase(exceptions.begin() +
                       random.draw(std::ssize(exceptions)));
    else if (kind == 1)
      exceptions.push_back({PassGraph::getForward(pass / 3), 0, sign});
    else
      exceptions.push_back({pass, sign * random.draw(400 << random.draw(4))});
  } while (random.draw(2) == 0);
}

void changeRules(ListPolicy &policy, Random &random) {
  int32_t certain = random.draw(7);
  auto redraw = [&](int32_t &field, int32_t least, int32_t most) {
    if (certain-- == 0 || random.draw(5) == 0)
      field = least + random.draw(most - least);
  };
  redraw(policy.fill, 70, 150);
  redraw(policy.padding, 0, 800);
  redraw(policy.rounding, 0, 100);
  redraw(policy.period, 0, 600);
  redraw(policy.forwardLead, 0, 125 << random.draw(7));
  redraw(policy.weightLag, 0, 500 << random.draw(9));
  redraw(policy.patience, 0, 100);
}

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
