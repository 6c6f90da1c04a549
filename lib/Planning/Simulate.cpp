// Times a schedule.

#include "tuner/Planning/Solver.h"

#include "Planning/PassGraph.h"

#include <algorithm>
#include <numeric>

namespace tuner::planning {

Timing simulate(const Problem &problem, const Schedule &schedule) {
  std::vector<int32_t> placement = getPlacement(schedule);
  size_t stages = schedule.size(), count = problem.microBatches;
  auto chunks = int32_t(placement.size());
  Timing timing;
  timing.starts.resize(stages);
  timing.ends.resize(stages);
  timing.peakMemory.resize(stages);
  std::vector<int64_t> held(stages), arrival(2 * count * chunks, -1);
  auto at = [&](int32_t chunk, bool forward, int32_t batch) -> int64_t & {
    return arrival[(chunk * count + batch) * 2 + forward];
  };
  for (int32_t i = 0; i < problem.microBatches; ++i)
    at(0, true, i) = at(chunks - 1, false, i) = 0;
  std::vector<size_t> awake(stages);
  std::iota(awake.begin(), awake.end(), 0);
  while (!awake.empty()) {
    size_t stage = awake.back();
    awake.pop_back();
    auto &ends = timing.ends[stage];
    while (ends.size() < schedule[stage].size()) {
      auto [chunk, work, batch] = schedule[stage][ends.size()];
      bool forward = work == Work::Forward;
      int64_t ready = at(chunk, forward, batch);
      if (ready < 0)
        break;
      const ChunkCost &cost = problem.chunks[chunk];
      int64_t percent = problem.stages[stage].timePercent;
      int64_t end = std::max(ready, ends.empty() ? 0 : ends.back());
      timing.starts[stage].push_back(end);
      if (forward) {
        end += slowDown(cost.forward, percent);
        held[stage] += cost.activation;
      }
      if (work == Work::Backward || work == Work::BackwardInput) {
        end += slowDown(cost.backwardInput, percent);
        held[stage] += cost.stash - cost.activation;
      }
      if (work == Work::Backward || work == Work::BackwardWeight) {
        end += slowDown(cost.backwardWeight, percent);
        held[stage] -= cost.stash;
      }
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
      at(next, forward, batch) = end;
    }
  }
  return timing;
}

} // namespace tuner::planning
