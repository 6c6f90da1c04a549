// Builds each schedule once, task by task in the order of their starts.

#include "Planning/BranchAndBound.h"

#include <algorithm>

namespace tuner::planning {
namespace {

class Enumerator {
public:
  Enumerator(const PassGraph &graph, int64_t record, int64_t &steps);

  /// The last task started at `now`. Of stages that start at one time, the
  /// lowest goes first, so that only those from `firstStage` on still may.
  void extend(int64_t now, int32_t firstStage);

  std::optional<Ordering> best;

private:
  struct Stage {
    int64_t clock = 0, room = 0;
    /// What it has left to do.
    int64_t work = 0;
  };

  int64_t getStart(int32_t pass) const;
  int64_t findBound(int64_t now) const;

  const PassGraph &graph;
  int64_t record;
  int64_t &steps;
  int64_t tasksLeft;
  std::vector<Stage> stages;
  /// For each pass: when its tasks so far end, and the longest path from there.
  std::vector<std::vector<int64_t>> ends;
  std::vector<int64_t> tails;
  Ordering ordering;
};

} // namespace

Enumerator::Enumerator(const PassGraph &graph, int64_t record, int64_t &steps)
    : graph(graph), record(record), steps(steps), tasksLeft(graph.countTasks()),
      ends(graph.passes.size()), tails(graph.passes.size()) {
  for (int64_t limit : graph.limits)
    stages.push_back({.room = limit});
  ordering.stages.resize(stages.size());
  for (const Pass &pass : graph.passes) {
    stages[pass.stage].work += pass.time * graph.microBatches;
    for (int32_t at = pass.input; at >= 0; at = graph.passes[at].input)
      tails[at] =
          std::max(tails[at], pass.head + pass.time - graph.passes[at].head -
                                  graph.passes[at].time);
  }
}

/// Of the pass's next task, or `kNever` if none has its input.
int64_t Enumerator::getStart(int32_t index) const {
  const Pass &pass = graph.passes[index];
  int64_t done = std::ssize(ends[index]);
  int64_t clock = stages[pass.stage].clock;
  if (pass.input < 0)
    return done < graph.microBatches ? clock : kNever;
  if (done == std::ssize(ends[pass.input]))
    return kNever;
  return std::max(clock, ends[pass.input][done] + pass.delay);
}

int64_t Enumerator::findBound(int64_t now) const {
  int64_t bound = 0;
  for (const Stage &stage : stages)
    bound = std::max(bound, std::max(stage.clock, now) + stage.work);
  for (int32_t index = 0; index < std::ssize(ends); ++index) {
    int64_t start = getStart(index);
    int64_t left = graph.microBatches - std::ssize(ends[index]);
    if (start != kNever)
      bound =
          std::max(bound, std::max(start, now) +
                              left * graph.passes[index].time + tails[index]);
  }
  return bound;
}

void Enumerator::extend(int64_t now, int32_t firstStage) {
  --steps;
  int64_t bound = findBound(now);
  if (tasksLeft == 0 && bound < record) {
    ordering.makespan = record = bound;
    best = ordering;
  }
  for (int32_t index = 0;
       index < std::ssize(ends) && bound < record && steps > 0; ++index) {
    const Pass &pass = graph.passes[index];
    int64_t start = getStart(index);
    Stage before = stages[pass.stage];
    if (start == kNever || pass.growth > before.room ||
        std::pair(start, pass.stage) < std::pair(now, firstStage))
      continue;
    stages[pass.stage] = {start + pass.time, before.room - pass.growth,
                          before.work - pass.time};
    ends[index].push_back(start + pass.time);
    ordering.stages[pass.stage].push_back(index);
    --tasksLeft;
    // A task that takes no time may let a lower stage start at once.
    extend(start, pass.time > 0 ? pass.stage : 0);
    ++tasksLeft;
    ordering.stages[pass.stage].pop_back();
    ends[index].pop_back();
    stages[pass.stage] = before;
  }
}

std::optional<Ordering> branchAndBound(const PassGraph &graph, int64_t record,
                                       int64_t &steps) {
  Enumerator enumerator(graph, record, steps);
  enumerator.extend(/*now=*/0, /*firstStage=*/0);
  return std::move(enumerator.best);
}

} // namespace tuner::planning
