#include "Planning/PassGraph.h"

#include <algorithm>

namespace tuner::planning {

PassGraph::PassGraph(const Problem &problem, Placement stageOfChunk)
    : placement(std::move(stageOfChunk)), passes(3 * placement.size()),
      microBatches(problem.microBatches), hosted(placement.size()) {
  auto chunks = static_cast<int32_t>(placement.size());
  std::vector<size_t> slots(problem.stages.size());
  limits.reserve(slots.size());
  for (const StageLimits &stage : problem.stages) {
    slots[limits.size()] = limits.size() * (chunks / slots.size());
    limits.push_back(stage.memory);
  }

  auto makePass = [&](int32_t chunk, Work work, int32_t input, int64_t time,
                      int64_t growth) {
    Pass pass{chunk, work, placement[chunk], input};
    pass.time = slowDown(time, problem.stages[pass.stage].timePercent);
    pass.growth = growth;
    if (input < 0)
      return pass;
    const Pass &source = passes[input];
    if (source.stage != pass.stage)
      pass.delay = problem.chunks[std::min(chunk, source.chunk)].transfer;
    pass.head = source.head + source.time + pass.delay;
    return pass;
  };
  int32_t last = -1;
  for (int32_t chunk = 0; chunk < chunks; ++chunk) {
    const ChunkCost &cost = problem.chunks[chunk];
    hosted[slots[placement[chunk]]++] = chunk;
    passes[getForward(chunk)] =
        makePass(chunk, Work::Forward, last, cost.forward, cost.activation);
    last = getForward(chunk);
  }
  for (int32_t chunk = chunks; chunk-- > 0;) {
    const ChunkCost &cost = problem.chunks[chunk];
    passes[getBackwardInput(chunk)] =
        makePass(chunk, Work::BackwardInput, last, cost.backwardInput,
                 cost.stash - cost.activation);
    last = getBackwardInput(chunk);
    passes[getBackwardWeight(chunk)] = makePass(
        chunk, Work::BackwardWeight, last, cost.backwardWeight, -cost.stash);
  }
}

int64_t PassGraph::getLife(int32_t chunk) const {
  return passes[getBackwardWeight(chunk)].head - passes[getForward(chunk)].head;
}

int64_t PassGraph::getMeanTime() const {
  int64_t sum = 0;
  for (const Pass &pass : passes)
    sum += pass.time;
  return std::max<int64_t>(sum / std::ssize(passes), 1);
}

int64_t PassGraph::getShortage() const {
  int64_t shortage = 0;
  for (int32_t stage = 0; stage < countStages(); ++stage) {
    int64_t held = 0;
    int64_t peak = 0;
    for (int32_t chunk : getChunks(stage)) {
      held += passes[getForward(chunk)].growth;
      peak =
          std::max({peak, held, held + passes[getBackwardInput(chunk)].growth});
    }
    shortage += std::max<int64_t>(peak - limits[stage], 0);
  }
  return shortage;
}

Schedule toSchedule(const PassGraph &graph, const Ordering &ordering) {
  Schedule schedule;
  std::vector<int32_t> counts(graph.passes.size());
  for (const std::vector<int32_t> &order : ordering.stages) {
    std::vector<Task> &tasks = schedule.emplace_back();
    tasks.reserve(order.size());
    for (int32_t pass : order)
      tasks.push_back(
          {graph.passes[pass].chunk, graph.passes[pass].work, counts[pass]++});
  }
  return schedule;
}

} // namespace tuner::planning
