#include "tuner/Planning/Solver.h"

#include <algorithm>
#include <tuple>

namespace tuner::planning {

std::vector<int32_t> placeLooped(int32_t stages, int32_t chunks) {
  std::vector<int32_t> placement;
  for (int32_t i = 0; i < stages * chunks; ++i)
    placement.push_back(i % stages);
  return placement;
}

std::vector<int32_t> placeInV(int32_t stages, int32_t chunks) {
  std::vector<int32_t> placement;
  for (int32_t i = 0; i < stages * chunks; ++i)
    placement.push_back(i / stages % 2 ? stages - 1 - i % stages : i % stages);
  return placement;
}

/// Starts a micro-batch every `period` steps, each of which is one pass.
static Schedule stagger(const Problem &problem,
                        const std::vector<int32_t> &placement, int64_t period) {
  auto chunks = int32_t(placement.size());
  Schedule schedule(problem.stages.size());
  for (int32_t batch = 0; batch < problem.microBatches; ++batch)
    for (int32_t chunk = 0; chunk < chunks; ++chunk)
      for (Work work :
           {Work::Forward, Work::BackwardInput, Work::BackwardWeight})
        schedule[placement[chunk]].push_back({chunk, work, batch});
  for (std::vector<Task> &tasks : schedule)
    std::ranges::sort(tasks, {}, [&](const Task &task) {
      return std::tuple(task.microBatch * period +
                            (task.work == Work::Forward
                                 ? task.chunk
                                 : 2 * chunks - 1 - task.chunk),
                        task.microBatch, task.work);
    });
  return schedule;
}

std::optional<Solution> solve(const Problem &problem,
                              const SolverOptions &options) {
  auto stages = int32_t(problem.stages.size());
  auto chunks = int32_t(problem.chunks.size());
  auto placements = options.placements;
  if (placements.empty())
    placements = {placeInV(stages, chunks / stages)};
  std::optional<Solution> best;
  for (const auto &placement : placements) {
    for (int64_t period = 1; period <= 4 * int64_t(chunks); period *= 2) {
      Schedule schedule = stagger(problem, placement, period);
      Timing timing = simulate(problem, schedule);
      bool fits = true;
      for (int32_t stage = 0; stage < stages; ++stage)
        fits &= timing.peakMemory[stage] <= problem.stages[stage].memory;
      if (fits && (!best || timing.makespan < best->makespan))
        best = {std::move(schedule), timing.makespan};
    }
  }
  return best;
}

int64_t findLowerBound(const Problem &problem,
                       const std::vector<std::vector<int32_t>> &) {
  int64_t work = 0;
  for (const ChunkCost &cost : problem.chunks)
    work += cost.forward + cost.backwardInput + cost.backwardWeight;
  return work * problem.microBatches / int64_t(problem.stages.size());
}

} // namespace tuner::planning
