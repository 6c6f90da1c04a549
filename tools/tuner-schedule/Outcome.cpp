#include "Outcome.h"

#include "Input.h"
#include "Support/Names.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

using namespace tuner;
using namespace tuner::planning;

/// Enough for the largest case.
constexpr size_t kMaxCsvMiB = 32;

/// The number of chunks must divide that of slices. A slow rank rounds the time
/// of each slice, so the sums must already be slowed.
static Problem mergeSlices(const Problem &slices, ArrayRef<int32_t> placement) {
  Problem merged = slices;
  merged.chunks.assign(placement.size(), {});
  for (StageLimits &stage : merged.stages)
    stage.timePercent = 100;
  for (auto [index, slice] : llvm::enumerate(slices.chunks)) {
    size_t target = index * placement.size() / slices.chunks.size();
    int64_t percent = slices.stages[placement[target]].timePercent;
    auto slow = [&](int64_t time) { return (time * percent + 99) / 100; };
    ChunkCost &chunk = merged.chunks[target];
    chunk.forward += slow(slice.forward);
    chunk.backwardInput += slow(slice.backwardInput);
    chunk.backwardWeight += slow(slice.backwardWeight);
    chunk.activation += slice.activation;
    chunk.stash += slice.stash;
    chunk.transfer = slice.transfer;
  }
  return merged;
}

static Outcome evaluate(const Case &input, Schedule schedule,
                        StringRef source) {
  Problem problem = mergeSlices(input.problem, getPlacement(schedule));
  Timing timing = simulate(problem, schedule);
  return {source.str(), std::move(schedule), std::move(problem),
          std::move(timing)};
}

/// The least limit under which the solver finds a schedule, given that it finds
/// none under the problem's own.
static int64_t findLeastMemory(Problem problem, SolverOptions options) {
  problem.microBatches = 1;
  options.effort = 0;
  int64_t tooSmall = problem.stages.front().memory;
  int64_t enough = 0;
  for (const ChunkCost &cost : problem.chunks)
    enough += std::max(cost.activation, cost.stash);
  while (enough - tooSmall > 1) {
    int64_t limit = std::midpoint(tooSmall, enough);
    for (StageLimits &stage : problem.stages)
      stage.memory = limit;
    (solve(problem, options) ? enough : tooSmall) = limit;
  }
  return enough;
}

Outcome tuner::searchSchedule(const Case &input, const SolverOptions &options) {
  if (std::optional<Solution> solution = solve(input.problem, options))
    return evaluate(input, std::move(solution->schedule), "search");
  int64_t least = findLeastMemory(input.problem, options);
  refuse("{0}: 'memory_limit' is {1}, which is {2} too small: even one "
         "micro-batch at a time needs {3} on some rank",
         input.name, input.getMemoryLimit(), least - input.getMemoryLimit(),
         least);
}

static NamedSchedule lookUpSchedule(StringRef name) {
  if (std::optional<NamedSchedule> named = findSchedule(name))
    return *named;
  std::vector<std::string> names;
  for (const NamedSchedule &named : listSchedules())
    names.push_back(named.name);
  refuse("--schedule must be one of {0}, got '{1}'{2}", llvm::join(names, ", "),
         excerpt(name), suggest(name, names));
}

Outcome tuner::generateSchedule(const Case &input, StringRef name) {
  NamedSchedule named = lookUpSchedule(name);
  int32_t chunks = named.defaultChunks == 1 ? 1 : input.getSlicesPerRank();
  return evaluate(
      input,
      named.generate({input.getRanks(), chunks, input.problem.microBatches}),
      named.name);
}

static void checkChunkCounts(const Case &input, ArrayRef<int32_t> placement) {
  int64_t chunks = llvm::count(placement, 0);
  for (int32_t rank = 1; rank < input.getRanks(); ++rank)
    if (int64_t count = llvm::count(placement, rank); count != chunks)
      refuse("all ranks must have as many chunks, but rank 0 has {0} and rank "
             "{1} has {2}",
             chunks, rank, count);
  if (input.getSlicesPerRank() % chunks != 0)
    refuse("the case's {0} slices do not divide evenly among {1} chunks",
           input.problem.chunks.size(), placement.size());
}

/// PyTorch stores the losses as they come, and looks them up by micro-batch.
static void checkLossOrder(const Schedule &schedule,
                           ArrayRef<int32_t> placement) {
  Task expected{.chunk = static_cast<int32_t>(placement.size() - 1)};
  for (const Task &task : schedule[placement.back()]) {
    if (task.chunk != expected.chunk || task.work != Work::Forward)
      continue;
    if (task != expected)
      refuse("PyTorch needs the last chunk's forwards in order, but {0} comes "
             "before {1}",
             task.str(), expected.str());
    ++expected.microBatch;
  }
}

Outcome tuner::readSchedule(const Case &input, StringRef path) {
  StringRef name = getInputName(path);
  Schedule schedule = parseScheduleCsv(readBoundedText(path, kMaxCsvMiB), name);
  try {
    if (std::ssize(schedule) != input.getRanks())
      refuse("there must be a row for each of the case's {0} ranks, got {1}",
             input.getRanks(), schedule.size());
    checkSchedule(schedule, input.problem.microBatches);
    std::vector<int32_t> placement = getPlacement(schedule);
    checkChunkCounts(input, placement);
    checkLossOrder(schedule, placement);
  } catch (const storage::Error &error) {
    refuse("{0}: {1}", name, error.what());
  }
  return evaluate(input, std::move(schedule), name);
}

void tuner::checkMemory(const Case &input, const Outcome &outcome) {
  ArrayRef<int64_t> peaks = outcome.timing.peakMemory;
  int64_t limit = input.getMemoryLimit();
  const int64_t *fullest = llvm::max_element(peaks);
  if (*fullest <= limit)
    return;
  refuse("{0}: rank {1} holds up to {2}, which is {3} over the 'memory_limit' "
         "of {4} (ranks over it: {5} of {6})",
         outcome.source, fullest - peaks.begin(), *fullest, *fullest - limit,
         limit,
         llvm::count_if(peaks, [&](int64_t peak) { return peak > limit; }),
         peaks.size());
}
