// Times a schedule.

#include "tuner/Planning/Solver.h"

#include "Planning/PassGraph.h"

#include <algorithm>
#include <numeric>

namespace tuner::planning {

/// The time of some work, and what it adds to the memory.
static std::pair<int64_t, int64_t> getCost(const ChunkCost &cost, Work work,
                                           int64_t percent) {
  if (work == Work::Forward)
    return {slowDown(cost.forward, percent), cost.activation};
  int64_t input = slowDown(cost.backwardInput, percent);
  int64_t weight = slowDown(cost.backwardWeight, percent);
  if (work == Work::BackwardInput)
    return {input, cost.stash - cost.activation};
  if (work == Work::BackwardWeight)
    return {weight, -cost.stash};
  return {input + weight, -cost.activation};
}

Timing simulate(const Problem &problem, const Schedule &schedule) {
  std::vector<int32_t> placement = getPlacement(schedule);
  size_t stages = schedule.size();
  size_t count = problem.microBatches;
  auto chunks = static_cast<int32_t>(placement.size());
  Timing timing;
  timing.starts.resize(stages);
  timing.ends.resize(stages);
  timing.peakMemory.resize(stages);
  std::vector<int64_t> held(stages);
  std::vector<int64_t> arrivals(2 * count * chunks, kNever);
  auto arrival = [&](int32_t chunk, bool forward, int32_t batch) -> int64_t & {
    return arrivals[(chunk * count + batch) * 2 + forward];
  };
  for (int32_t i = 0; i < problem.microBatches; ++i)
    arrival(0, true, i) = arrival(chunks - 1, false, i) = 0;

  std::vector<size_t> awake(stages);
  std::iota(awake.begin(), awake.end(), 0);
  while (!awake.empty()) {
    size_t stage = awake.back();
    awake.pop_back();
    std::vector<int64_t> &ends = timing.ends[stage];
    while (ends.size() < schedule[stage].size()) {
      auto [chunk, work, batch] = schedule[stage][ends.size()];
      bool forward = work == Work::Forward;
      int64_t start = std::max(arrival(chunk, forward, batch),
                               ends.empty() ? 0 : ends.back());
      if (start == kNever)
        break;
      auto [time, growth] = getCost(problem.chunks[chunk], work,
                                    problem.stages[stage].timePercent);
      int64_t end = start + time;
      held[stage] += growth;
      timing.starts[stage].push_back(start);
      ends.push_back(end);
      timing.makespan = std::max(timing.makespan, end);
      timing.peakMemory[stage] =
          std::max(timing.peakMemory[stage], held[stage]);

      int32_t next = chunk + (forward ? 1 : -1);
      if (work == Work::BackwardWeight || next < 0 || next == chunks)
        continue;
      if (placement[next] != placement[chunk]) {
        end += problem.chunks[std::min(chunk, next)].transfer;
        awake.push_back(placement[next]);
      }
      arrival(next, forward, batch) = end;
    }
  }
  return timing;
}

} // namespace tuner::planning
