#include "tuner-c/Schedule.h"

#include "CAPI/Guard.h"
#include "tuner/Planning/Solver.h"
#include "tuner/Storage/Tensors.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

struct TunerSchedule {
  int64_t time = 0, lowerBound = 0;
  std::vector<std::vector<TunerTask>> stages;
};

// Within these, no sum of times or of memory overflows.
constexpr int64_t kMaxStages = 1024;
constexpr int64_t kMaxChunks = 4096;
constexpr int64_t kMaxForwards = 1 << 19;
constexpr int64_t kMaxCost = 1'000'000'000'000;
constexpr int64_t kMaxSerialTime = 1'000'000'000'000'000;
constexpr double kMaxEffort = 1000;

template <typename Number>
static Number require(const Twine &what, Number value, Number least,
                      Number most) {
  if (value >= least && value <= most)
    return value;
  throw storage::Error(llvm::formatv("{0} must be from {1} to {2}, got {3}",
                                     what.str(), least, most, value));
}

static std::vector<planning::ChunkCost>
readCosts(ArrayRef<TunerChunkCost> chunks, int64_t microBatches) {
  std::vector<planning::ChunkCost> costs;
  int64_t time = 0;
  for (const TunerChunkCost &chunk : chunks) {
    auto read = [&](StringRef field, int64_t value) {
      return require<int64_t>("chunks[" + Twine(costs.size()) + "]." + field,
                              value, 0, kMaxCost);
    };
    costs.push_back({read("forward", chunk.forward),
                     read("backwardInput", chunk.backwardInput),
                     read("backwardWeight", chunk.backwardWeight),
                     read("activation", chunk.activation),
                     read("stash", chunk.stash),
                     read("transfer", chunk.transfer)});
    time += chunk.forward + chunk.backwardInput + chunk.backwardWeight +
            (2 * chunk.transfer);
  }
  require<int64_t>("the time of a micro-batch on all chunks", time, 0,
                   kMaxSerialTime / microBatches);
  return costs;
}

static TunerSchedule *describe(const planning::Problem &problem,
                               const planning::Schedule &schedule) {
  planning::Timing timing = planning::simulate(problem, schedule);
  TunerSchedule result{timing.makespan, planning::findLowerBound(problem, {})};
  for (auto [tasks, starts, ends] :
       llvm::zip_equal(schedule, timing.starts, timing.ends)) {
    std::vector<TunerTask> &stage = result.stages.emplace_back();
    // The letters are in the order of `Work`.
    for (auto [task, start, end] : llvm::zip_equal(tasks, starts, ends))
      stage.push_back({task.chunk, task.microBatch,
                       "FBIW"[llvm::to_underlying(task.work)], start, end});
  }
  return new TunerSchedule(std::move(result));
}

TunerError *tunerScheduleSolve(int32_t numChunks, const TunerChunkCost *chunks,
                               int32_t numStages, const int64_t *memoryLimits,
                               int32_t microBatches, double effort,
                               TunerSchedule **schedule) {
  return guard([&] {
    require<int64_t>("numStages", numStages, 1, kMaxStages);
    require<int64_t>("numChunks", numChunks, numStages, kMaxChunks);
    require<int64_t>("microBatches", microBatches, 1, kMaxForwards / numChunks);
    require("effort", effort, 0.0, kMaxEffort);
    if (numChunks % numStages != 0)
      throw storage::Error(llvm::formatv(
          "{0} stages cannot share {1} chunks evenly", numStages, numChunks));
    planning::Problem problem{
        readCosts(ArrayRef(chunks, numChunks), microBatches),
        std::vector<planning::StageLimits>(numStages), microBatches};
    for (int32_t stage = 0; memoryLimits && stage < numStages; ++stage)
      problem.stages[stage].memory =
          require<int64_t>("memoryLimits[" + Twine(stage) + "]",
                           memoryLimits[stage], 0, INT64_MAX);
    std::optional<planning::Solution> solution =
        planning::solve(problem, {.effort = effort});
    if (!solution)
      throw storage::Error(
          "not even one micro-batch at a time fits into memoryLimits");
    *schedule = describe(problem, solution->schedule);
  });
}

void tunerScheduleDestroy(TunerSchedule *schedule) { delete schedule; }

int64_t tunerScheduleGetTime(const TunerSchedule *schedule) {
  return schedule->time;
}

int64_t tunerScheduleGetLowerBound(const TunerSchedule *schedule) {
  return schedule->lowerBound;
}

const TunerTask *tunerScheduleGetTasks(const TunerSchedule *schedule,
                                       int32_t stage, intptr_t *count) {
  bool exists = stage >= 0 && stage < std::ssize(schedule->stages);
  *count = exists ? std::ssize(schedule->stages[stage]) : 0;
  return exists ? schedule->stages[stage].data() : nullptr;
}
