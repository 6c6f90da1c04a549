#include "Problems.h"

#include <algorithm>

namespace tuner::planning {

Problem makeUniformProblem(const PipelineShape &shape, const ChunkCost &cost,
                           int64_t memory) {
  return {std::vector(static_cast<size_t>(shape.stages) * shape.chunks, cost),
          std::vector(shape.stages, StageLimits{memory}), shape.microBatches};
}

Problem makeRandomProblem(const PipelineShape &shape, std::mt19937 &random) {
  auto draw = [&](int64_t count) {
    return static_cast<int64_t>(random() % count);
  };
  Problem problem = makeUniformProblem(shape, {});
  int64_t transfers = 1 + 6 * draw(3);
  for (ChunkCost &cost : problem.chunks) {
    cost = {draw(10), draw(10), draw(10), draw(5), draw(5), draw(transfers)};
    if (draw(6) == 0)
      cost.backwardWeight = cost.stash = 0;
  }
  bool areAlike = draw(2) == 0;
  for (StageLimits &stage : problem.stages) {
    if (draw(6) > 0)
      stage.memory =
          shape.chunks * (2 + draw(2 * shape.microBatches + 1)) + draw(3);
    if (draw(3) == 0)
      stage.timePercent = 100 + draw(100);
    if (areAlike)
      stage = problem.stages.front();
  }
  return problem;
}

namespace {

/// Tries every order of the tasks by their starts.
class Oracle {
public:
  Oracle(const Problem &problem, const std::vector<int32_t> &placement);

  int64_t best = INT64_MAX;

private:
  struct Job {
    int32_t stage;
    /// The job that it waits for, or -1.
    int32_t input;
    int64_t delay, time, growth;
    /// The longest path from its start to the end.
    int64_t tail = 0;
    int64_t end = -1;
  };

  struct Stage {
    int64_t clock = 0, room = 0, work = 0;
  };

  std::optional<int64_t> getStart(const Job &job) const;
  void extend(size_t left, int64_t now, int64_t makespan);

  std::vector<Job> jobs;
  std::vector<Stage> stages;
};

} // namespace

Oracle::Oracle(const Problem &problem, const std::vector<int32_t> &placement) {
  for (const StageLimits &limits : problem.stages)
    stages.push_back({.room = limits.memory});
  auto add = [&](size_t chunk, int32_t input, int64_t transfer, int64_t time,
                 int64_t growth) {
    int32_t stage = placement[chunk];
    time = (time * problem.stages[stage].timePercent + 99) / 100;
    bool crosses = input >= 0 && jobs[input].stage != stage;
    jobs.push_back({stage, input, crosses ? transfer : 0, time, growth});
    stages[stage].work += time;
    return static_cast<int32_t>(jobs.size() - 1);
  };
  for (int32_t batch = 0; batch < problem.microBatches; ++batch) {
    int32_t last = -1;
    int64_t transfer = 0;
    for (size_t chunk = 0; chunk < placement.size(); ++chunk) {
      const ChunkCost &cost = problem.chunks[chunk];
      last = add(chunk, last, transfer, cost.forward, cost.activation);
      transfer = cost.transfer;
    }
    for (size_t chunk = placement.size(); chunk-- > 0;) {
      const ChunkCost &cost = problem.chunks[chunk];
      last = add(chunk, last, cost.transfer, cost.backwardInput,
                 cost.stash - cost.activation);
      add(chunk, last, 0, cost.backwardWeight, -cost.stash);
    }
  }
  for (size_t i = jobs.size(); i-- > 0;) {
    Job &job = jobs[i];
    job.tail += job.time;
    if (job.input >= 0)
      jobs[job.input].tail =
          std::max(jobs[job.input].tail, job.delay + job.tail);
  }
  extend(jobs.size(), 0, 0);
}

/// Gives nothing if the job has run, or its input has not.
std::optional<int64_t> Oracle::getStart(const Job &job) const {
  int64_t arrival = job.input < 0 ? 0 : jobs[job.input].end;
  if (job.end >= 0 || arrival < 0)
    return std::nullopt;
  return std::max(stages[job.stage].clock, arrival + job.delay);
}

void Oracle::extend(size_t left, int64_t now, int64_t makespan) {
  if (left == 0)
    best = std::min(best, makespan);
  for (const Stage &stage : stages)
    if (std::max(stage.clock, now) + stage.work >= best)
      return;
  for (const Job &job : jobs)
    if (auto start = getStart(job);
        start && std::max(*start, now) + job.tail >= best)
      return;
  for (Job &job : jobs) {
    std::optional<int64_t> start = getStart(job);
    Stage before = stages[job.stage];
    if (!start || *start < now || job.growth > before.room)
      continue;
    job.end = *start + job.time;
    stages[job.stage] = {job.end, before.room - job.growth,
                         before.work - job.time};
    extend(left - 1, *start, std::max(makespan, job.end));
    stages[job.stage] = before;
    job.end = -1;
  }
}

std::optional<int64_t>
searchExhaustively(const Problem &problem,
                   const std::vector<int32_t> &placement) {
  int64_t best = Oracle(problem, placement).best;
  return best == INT64_MAX ? std::nullopt : std::optional(best);
}

std::optional<int64_t> searchExhaustively(const Problem &problem) {
  std::vector<int32_t> placement(problem.chunks.size());
  for (size_t chunk = 0; chunk < placement.size(); ++chunk)
    placement[chunk] =
        static_cast<int32_t>(chunk * problem.stages.size() / placement.size());
  std::optional<int64_t> best;
  do {
    std::optional<int64_t> makespan = searchExhaustively(problem, placement);
    if (makespan && (!best || makespan < best))
      best = makespan;
  } while (std::ranges::next_permutation(placement).found);
  return best;
}

} // namespace tuner::planning
