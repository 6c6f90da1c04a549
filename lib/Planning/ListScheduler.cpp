#include "Planning/ListScheduler.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace tuner::planning {
namespace {

/// When each stage next looks for work, in a tournament tree.
class Alarms {
public:
  explicit Alarms(size_t stages)
      : leaves(std::bit_ceil(stages)), nodes(2 * leaves) {}

  int32_t getFirstStage() const { return nodes[1].stage; }
  int64_t getFirstTime() const { return nodes[1].time; }
  int64_t get(int32_t stage) const { return nodes[leaves + stage].time; }

  void set(int32_t stage, int64_t time) {
    size_t at = leaves + stage;
    nodes[at] = {time, stage};
    for (at /= 2; at > 0; at /= 2)
      nodes[at] = nodes[2 * at + (nodes[2 * at + 1].time < nodes[2 * at].time)];
  }

private:
  struct Node {
    int64_t time = kNever;
    int32_t stage = 0;
  };

  size_t leaves;
  std::vector<Node> nodes;
};

class ListScheduler {
public:
  ListScheduler(const PassGraph &graph, const ListPolicy &policy);

  Ordering run();

private:
  /// The tasks of a pass that are still to run.
  struct Queue {
    int32_t done = 0;
    /// Of a forward, the most activations.
    int64_t quota = INT32_MAX;
    /// The pass that gets its result, other than a weight gradient.
    int32_t output = -1;
    /// Of the first task.
    int64_t arrival = kNever, due = 0;
  };

  /// A pass in which a micro-batch holds more than it ever will again.
  struct Peak {
    int32_t pass;
    int64_t size;
  };

  struct Stage {
    int64_t clock = 0, held = 0;
    /// The highest is the last.
    std::vector<Peak> peaks;
  };

  void findPeaks(int32_t stage);
  void setQuotas(int32_t stage, const ListPolicy &policy);
  bool leavesRoom(const Pass &forward, int32_t microBatch) const;
  bool fits(int32_t pass) const;
  void updateArrival(int32_t pass);
  void start(int32_t pass, int64_t now);
  void wake(int32_t stage, int64_t now);

  const PassGraph &graph;
  int64_t meanTime, period, patience;
  std::vector<Queue> queues;
  std::vector<Stage> stages;
  /// By micro-batch, then pass.
  std::vector<int64_t> ends;
  Alarms alarms;
  Ordering ordering;
};

} // namespace

ListScheduler::ListScheduler(const PassGraph &graph, const ListPolicy &policy)
    : graph(graph), meanTime(graph.getMeanTime()),
      period(
          slowDown(meanTime * std::ssize(graph.getChunks(0)), policy.period)),
      patience(policy.patience), queues(graph.passes.size()),
      stages(graph.limits.size()), ends(graph.countTasks()),
      alarms(stages.size()) {
  for (int32_t index = 0; index < std::ssize(queues); ++index) {
    const Pass &pass = graph.passes[index];
    queues[index].due = pass.head;
    if (pass.work == Work::Forward)
      queues[index].due -= slowDown(meanTime, policy.forwardLead);
    if (pass.work == Work::BackwardWeight)
      queues[index].due += slowDown(meanTime, policy.weightLag);
    else if (pass.input >= 0)
      queues[pass.input].output = index;
  }
  ordering = {std::vector<std::vector<int32_t>>(stages.size()), 0};
  for (int32_t stage = 0; stage < graph.countStages(); ++stage) {
    findPeaks(stage);
    setQuotas(stage, policy);
    ordering.stages[stage].reserve(ends.size() / stages.size());
  }
  for (auto [pass, lag, extraQuota] : policy.exceptions) {
    queues[pass].due += meanTime * lag / 100;
    queues[pass].quota = std::max<int64_t>(queues[pass].quota + extraQuota, 1);
  }
}

void ListScheduler::findPeaks(int32_t stage) {
  std::vector<Peak> &peaks = stages[stage].peaks;
  auto add = [&](int32_t pass, int64_t size) {
    if (peaks.empty() || size > peaks.back().size)
      peaks.push_back({pass, size});
  };
  int64_t held = 0;
  for (int32_t chunk : graph.getChunks(stage)) {
    held += graph.passes[PassGraph::getForward(chunk)].growth;
    int32_t input = PassGraph::getBackwardInput(chunk);
    if (graph.passes[input].growth > 0)
      add(input, held + graph.passes[input].growth);
  }
  add(PassGraph::getForward(graph.getChunks(stage).back()), held);
}

void ListScheduler::setQuotas(int32_t stage, const ListPolicy &policy) {
  auto getLife = [&](int32_t chunk) {
    return static_cast<double>(graph.getLife(chunk) + 1 +
                               slowDown(meanTime, policy.padding));
  };
  double demand = 1;
  for (int32_t chunk : graph.getChunks(stage)) {
    // Apart from the sum, so that no machine fuses the two.
    double share =
        getLife(chunk) *
        static_cast<double>(graph.passes[PassGraph::getForward(chunk)].growth);
    demand += share;
  }
  double rate = static_cast<double>(graph.limits[stage]) * policy.fill / demand;
  for (int32_t chunk : graph.getChunks(stage)) {
    if (graph.passes[PassGraph::getForward(chunk)].growth == 0)
      continue;
    double percent = rate * getLife(chunk);
    queues[PassGraph::getForward(chunk)].quota = static_cast<int32_t>(
        std::clamp<double>((percent + policy.rounding) / 100, 1, INT32_MAX));
  }
}

/// Whether, after this forward, the older micro-batches could still finish one
/// by one. That rules out a deadlock.
bool ListScheduler::leavesRoom(const Pass &forward, int32_t microBatch) const {
  const Stage &stage = stages[forward.stage];
  int64_t room = graph.limits[forward.stage] - forward.growth;
  if (stage.held + stage.peaks.back().size <= room)
    return true;
  return std::ranges::all_of(stage.peaks, [&](const Peak &peak) {
    int32_t firstYounger = queues[peak.pass].done + 1;
    if (microBatch < firstYounger)
      return true;
    int64_t held = peak.size;
    for (int32_t chunk : graph.getChunks(forward.stage)) {
      int32_t pass = PassGraph::getForward(chunk);
      int32_t first = std::max(firstYounger,
                               queues[PassGraph::getBackwardInput(chunk)].done);
      held +=
          graph.passes[pass].growth * std::max(queues[pass].done - first, 0);
    }
    return held <= room;
  });
}

bool ListScheduler::fits(int32_t index) const {
  const Pass &pass = graph.passes[index];
  if (stages[pass.stage].held + pass.growth > graph.limits[pass.stage])
    return false;
  if (pass.work != Work::Forward)
    return true;
  const Queue &queue = queues[index];
  return queue.done - queues[PassGraph::getBackwardInput(pass.chunk)].done <
             queue.quota &&
         leavesRoom(pass, queue.done);
}

void ListScheduler::updateArrival(int32_t index) {
  const Pass &pass = graph.passes[index];
  Queue &queue = queues[index];
  if (pass.input < 0)
    queue.arrival = queue.done < graph.microBatches ? 0 : kNever;
  else if (queue.done < queues[pass.input].done)
    queue.arrival = ends[queue.done * queues.size() + pass.input] + pass.delay;
  else
    queue.arrival = kNever;
}

void ListScheduler::start(int32_t index, int64_t now) {
  const Pass &pass = graph.passes[index];
  Queue &queue = queues[index];
  Stage &stage = stages[pass.stage];
  stage.clock = now + pass.time;
  stage.held += pass.growth;
  ends[queue.done++ * queues.size() + index] = stage.clock;
  queue.due += period;
  ordering.stages[pass.stage].push_back(index);
  ordering.makespan = std::max(ordering.makespan, stage.clock);
  alarms.set(pass.stage, stage.clock);

  updateArrival(index);
  if (pass.work == Work::BackwardInput)
    updateArrival(PassGraph::getBackwardWeight(pass.chunk));
  if (queue.output < 0)
    return;
  updateArrival(queue.output);
  int32_t receiver = graph.passes[queue.output].stage;
  int64_t time = std::max(stages[receiver].clock,
                          stage.clock + graph.passes[queue.output].delay);
  if (time < alarms.get(receiver))
    alarms.set(receiver, time);
}

void ListScheduler::wake(int32_t stage, int64_t now) {
  int32_t best = -1;
  int64_t due = kNever;
  int64_t next = kNever;
  int32_t coming = -1;
  for (int32_t chunk : graph.getChunks(stage)) {
    for (int32_t pass = PassGraph::getForward(chunk);
         pass <= PassGraph::getBackwardWeight(chunk); ++pass) {
      const Queue &queue = queues[pass];
      if (queue.arrival > now) {
        coming = queue.arrival < next ? pass : coming;
        next = std::min(next, queue.arrival);
      } else if (queue.due < due && fits(pass)) {
        best = pass;
        due = queue.due;
      }
    }
  }
  if (best < 0 ||
      (coming >= 0 && queues[coming].due < due &&
       next - now < graph.passes[best].time * patience / 100 && fits(coming)))
    alarms.set(stage, next);
  else
    start(best, now);
}

Ordering ListScheduler::run() {
  updateArrival(0);
  alarms.set(graph.placement.front(), 0);
  while (alarms.getFirstTime() != kNever)
    wake(alarms.getFirstStage(), alarms.getFirstTime());
  return std::move(ordering);
}

int64_t countListSteps(const PassGraph &graph) {
  constexpr int64_t kChunksInStep = 4;
  return graph.countTasks() *
         (1 + std::ssize(graph.getChunks(0)) / kChunksInStep);
}

Ordering scheduleByList(const PassGraph &graph, const ListPolicy &policy) {
  return ListScheduler(graph, policy).run();
}

} // namespace tuner::planning
