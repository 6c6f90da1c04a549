// A sweep times the schedule from one end to the other, and the next one goes
// back. Behind its front it knows when each task ends, and ahead of it the last
// sweep left the longest path from each task to the other end. So it can judge
// in constant time whether a stage should take one of its next few tasks first.
// Such a move only shortens the paths ahead, and cannot cause a deadlock.

#include "Planning/Annealer.h"

#include <algorithm>
#include <array>

namespace tuner::planning {
namespace {

class Annealer {
public:
  Annealer(const PassGraph &graph, const Ordering &start, Random &random);

  /// Returns the makespan. A task may overtake up to `reach` others.
  int64_t sweep(double temperature, size_t reach);

  void copyTo(Ordering &ordering) const;

private:
  /// A pass as one direction sees it. Backwards, it waits for what it feeds
  /// and frees what it takes.
  struct Node {
    std::array<int32_t, 2> inputs;
    std::array<int64_t, 2> delays = {};
    int64_t time = 0, growth = 0;
  };

  struct Slot {
    int32_t pass = 0;
    /// The longest paths to the end: from the task's end through a task that
    /// needs its result, and from its start through anything.
    int64_t onward = 0, tail = 0;
  };

  struct Stage {
    /// Ends with a slot that has no task.
    std::vector<Slot> slots;
    size_t next = 0;
    int64_t clock = 0, held = 0, limit = 0;
  };

  int64_t getArrival(int32_t pass) const;
  int64_t pullTask(Stage &stage, int64_t arrival);
  int64_t advance(Stage &stage, int64_t horizon);

  /// How far in time a stage may get ahead of the others.
  int64_t stride;
  /// For the next sweep, and for the one after.
  std::vector<Node> nodes, mirroredNodes;
  bool isBackwards = false;
  std::vector<Stage> stages;
  /// For each pass, and for one more that stands for no input.
  std::vector<int32_t> done;
  /// By micro-batch in the order of the sweep, then as `done`.
  std::vector<int64_t> ends;
  Random &random;
  double temperature = 0;
  size_t reach = 0;
};

} // namespace

Annealer::Annealer(const PassGraph &graph, const Ordering &start,
                   Random &random)
    : stride(graph.getMeanTime()), done(graph.passes.size() + 1),
      ends(done.size() * graph.microBatches), random(random) {
  auto none = static_cast<int32_t>(graph.passes.size());
  for (const Pass &pass : graph.passes) {
    nodes.push_back({{pass.input < 0 ? none : pass.input, none},
                     {pass.delay, 0},
                     pass.time,
                     pass.growth});
    mirroredNodes.push_back({{none, none}, {}, pass.time, -pass.growth});
  }
  for (int32_t index = 0; index < none; ++index) {
    const Pass &pass = graph.passes[index];
    if (pass.input < 0)
      continue;
    size_t side = pass.work == Work::BackwardWeight;
    mirroredNodes[pass.input].inputs[side] = index;
    mirroredNodes[pass.input].delays[side] = pass.delay;
  }
  for (const std::vector<int32_t> &order : start.stages) {
    Stage stage{.limit = graph.limits[stages.size()]};
    for (int32_t pass : order)
      stage.slots.push_back({pass});
    stage.slots.emplace_back();
    stages.push_back(std::move(stage));
  }
  done.back() = graph.microBatches;
}

/// When the next task of `pass` has its inputs, if the sweep knows yet.
inline int64_t Annealer::getArrival(int32_t pass) const {
  const Node &node = nodes[pass];
  if (done[pass] >= std::min(done[node.inputs[0]], done[node.inputs[1]]))
    return kNever;
  const int64_t *row = &ends[done[pass] * done.size()];
  return std::max(row[node.inputs[0]] + node.delays[0],
                  row[node.inputs[1]] + node.delays[1]);
}

/// May move a later task in front of the next one, whose input comes at
/// `arrival`. Returns the arrival of the task that is then next.
inline int64_t Annealer::pullTask(Stage &stage, int64_t arrival) {
  Slot *slots = &stage.slots[stage.next];
  size_t count = std::min(reach, stage.slots.size() - stage.next - 2);
  int64_t path = std::max(stage.clock, arrival) + slots[0].tail;
  // Of the tasks that are passed over.
  int64_t time = 0;
  int64_t onward = 0;
  int64_t held = stage.held;
  int64_t peak = held;
  for (size_t i = 1; i <= count; ++i) {
    const Slot &passed = slots[i - 1];
    time += nodes[passed.pass].time;
    onward = std::max(onward, time + passed.onward);
    held += nodes[passed.pass].growth;
    peak = std::max(peak, held);

    Slot slot = slots[i];
    const Node &node = nodes[slot.pass];
    if (peak + node.growth > stage.limit)
      continue;
    int64_t ready = getArrival(slot.pass);
    if (ready == kNever || std::ranges::find(slots, slots + i, slot.pass,
                                             &Slot::pass) != slots + i)
      continue;
    int64_t end = std::max(stage.clock, ready) + node.time;
    int64_t rest = std::max(onward, time + slots[i + 1].tail);
    int64_t loss = std::max(end + slot.onward, std::max(end, arrival) + rest) -
                   std::max(path, ready + slot.tail);
    if (static_cast<double>(loss) > temperature * random.drawExponential())
      continue;
    for (; i > 0; --i) {
      slots[i] = slots[i - 1];
      slots[i].tail = nodes[slots[i].pass].time +
                      std::max(slots[i].onward, slots[i + 1].tail);
    }
    slots[0] = slot;
    return ready;
  }
  return arrival;
}

/// Runs the tasks that start by `horizon`. Returns when the next one starts.
int64_t Annealer::advance(Stage &stage, int64_t horizon) {
  while (stage.next + 1 < stage.slots.size()) {
    Slot &slot = stage.slots[stage.next];
    int64_t arrival = getArrival(slot.pass);
    if (int64_t start = std::max(stage.clock, arrival); start > horizon)
      return start;
    arrival = pullTask(stage, arrival);
    const Node &node = nodes[slot.pass];
    stage.clock = std::max(stage.clock, arrival) + node.time;
    stage.held += node.growth;
    ends[done[slot.pass]++ * done.size() + slot.pass] = stage.clock;
    slot.onward = arrival;
    slot.tail = stage.clock;
    ++stage.next;
  }
  return kNever;
}

int64_t Annealer::sweep(double newTemperature, size_t newReach) {
  temperature = newTemperature;
  reach = newReach;
  std::fill(done.begin(), done.end() - 1, 0);
  auto isUnfinished = [](const Stage &stage) {
    return stage.next + 1 < stage.slots.size();
  };
  // The stages keep abreast, so that each knows of the inputs that come soon.
  for (int64_t horizon = 0; std::ranges::any_of(stages, isUnfinished);) {
    int64_t first = kNever;
    for (Stage &stage : stages)
      first = std::min(first, advance(stage, horizon));
    horizon = (first == kNever ? horizon : first) + stride;
  }
  int64_t makespan = 0;
  for (Stage &stage : stages) {
    makespan = std::max(makespan, stage.clock);
    std::reverse(stage.slots.begin(), stage.slots.end() - 1);
    stage.next = 0;
    stage.clock = 0;
  }
  std::swap(nodes, mirroredNodes);
  isBackwards = !isBackwards;
  return makespan;
}

void Annealer::copyTo(Ordering &ordering) const {
  for (size_t stage = 0; stage < stages.size(); ++stage) {
    std::vector<int32_t> &order = ordering.stages[stage];
    for (size_t i = 0; i < order.size(); ++i)
      order[isBackwards ? order.size() - 1 - i : i] =
          stages[stage].slots[i].pass;
  }
}

int64_t countSweepSteps(const PassGraph &graph, const Ordering &ordering) {
  constexpr int64_t kVisitsInStep = 16;
  int64_t tasks = graph.countTasks();
  int64_t strides =
      std::min(ordering.makespan / graph.getMeanTime(), 2 * tasks);
  return tasks + strides * graph.countStages() / kVisitsInStep;
}

Ordering anneal(const PassGraph &graph, Ordering best,
                const AnnealingOptions &options, Random &random) {
  // A move is judged by the longest path alone, which overlooks the harm to
  // others. That harm grows with the reach.
  constexpr size_t kReach = 4;
  if (best.makespan <= options.goal)
    return best;
  Annealer annealer(graph, best, random);
  annealer.sweep(/*temperature=*/0, /*reach=*/0);
  double heat = options.heat * static_cast<double>(graph.getMeanTime());
  for (int64_t left = options.sweeps; left > 0 && best.makespan > options.goal;
       --left) {
    double share =
        static_cast<double>(left) / static_cast<double>(options.sweeps);
    int64_t makespan = annealer.sweep(heat * share, kReach);
    if (makespan < best.makespan) {
      best.makespan = makespan;
      annealer.copyTo(best);
    }
  }
  return best;
}

} // namespace tuner::planning
