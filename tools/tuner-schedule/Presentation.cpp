#include "Presentation.h"

#include "Torchtitan.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace tuner;
using namespace tuner::planning;

static int64_t getBusyTime(const Timing &timing, size_t rank) {
  int64_t busy = 0;
  for (auto [start, end] :
       llvm::zip_equal(timing.starts[rank], timing.ends[rank]))
    busy += end - start;
  return busy;
}

static std::string describePlacement(const Schedule &schedule) {
  std::optional<TorchtitanPlacement> known = findTorchtitanPlacement(schedule);
  if (!known)
    return "irregular; for torchtitan, use --placement=torchtitan";
  return llvm::formatv(
      "{0}; in torchtitan, pipeline_parallel_schedule = \"{1}\"", known->name,
      known->schedule);
}

/// A forward takes its memory as it starts, and the others give it up at their
/// ends.
static std::vector<charts::MemorySample>
traceMemory(const Problem &problem, ArrayRef<charts::Span> work) {
  std::vector<charts::MemorySample> samples;
  int64_t activations = 0;
  int64_t stashes = 0;
  for (const charts::Span &span : work) {
    const ChunkCost &cost = problem.chunks[span.task->chunk];
    switch (span.task->work) {
    case Work::Forward:
      activations += cost.activation;
      break;
    case Work::BackwardInput:
      stashes += cost.stash;
      [[fallthrough]];
    case Work::Backward:
      activations -= cost.activation;
      break;
    case Work::BackwardWeight:
      stashes -= cost.stash;
      break;
    }
    double time = span.task->work == Work::Forward ? span.start : span.end;
    if (!samples.empty() && samples.back().time == time)
      samples.pop_back();
    samples.push_back(
        {time,
         {static_cast<double>(activations), static_cast<double>(stashes)}});
  }
  return samples;
}

/// What the `work` of a rank sends to other ranks.
static std::vector<charts::Span> listTransfers(const Problem &problem,
                                               ArrayRef<int32_t> placement,
                                               ArrayRef<charts::Span> work) {
  std::vector<charts::Span> transfers;
  for (const charts::Span &span : work) {
    const Task &task = *span.task;
    int32_t next = task.chunk + (task.work == Work::Forward ? 1 : -1);
    if (task.work == Work::BackwardWeight || next < 0 ||
        next == std::ssize(placement) ||
        placement[next] == placement[task.chunk])
      continue;
    if (int64_t time = problem.chunks[std::min(task.chunk, next)].transfer)
      transfers.push_back({task, "to rank " + std::to_string(placement[next]),
                           span.end, span.end + static_cast<double>(time)});
  }
  return transfers;
}

static charts::Rank drawRank(const Outcome &outcome,
                             ArrayRef<int32_t> placement, size_t index) {
  const Timing &timing = outcome.timing;
  charts::Rank rank;
  rank.name = "rank " + std::to_string(index);
  for (auto [task, start, end] : llvm::zip_equal(
           outcome.schedule[index], timing.starts[index], timing.ends[index]))
    rank.work.push_back(
        {task, "", static_cast<double>(start), static_cast<double>(end)});
  rank.communication = listTransfers(outcome.problem, placement, rank.work);
  rank.memory = traceMemory(outcome.problem, rank.work);
  rank.peakMemory = static_cast<double>(timing.peakMemory[index]);
  return rank;
}

static std::vector<std::string> formatNumbers(ArrayRef<int64_t> numbers) {
  std::vector<std::string> cells;
  for (int64_t number : numbers)
    cells.push_back(llvm::formatv("{0:N}", number));
  return cells;
}

static charts::Table tabulateRanks(const Case &input, const Outcome &outcome,
                                   ArrayRef<int32_t> placement) {
  charts::Table table{
      "Ranks",
      {"rank", "chunks", "time percent", "busy", "idle", "peak memory"}};
  const Timing &timing = outcome.timing;
  for (auto [rank, limits] : llvm::enumerate(input.problem.stages)) {
    std::vector<std::string> chunks;
    for (auto [chunk, host] : llvm::enumerate(placement))
      if (std::cmp_equal(host, rank))
        chunks.push_back(std::to_string(chunk));
    int64_t busy = getBusyTime(timing, rank);
    table.rows.push_back({std::to_string(rank), llvm::join(chunks, ", ")});
    llvm::append_range(
        table.rows.back(),
        formatNumbers({limits.timePercent, busy, timing.makespan - busy,
                       timing.peakMemory[rank]}));
  }
  return table;
}

static charts::Table tabulateChunks(const Problem &problem,
                                    ArrayRef<int32_t> placement) {
  charts::Table table{"Costs of a micro-batch",
                      {"chunk", "rank", "forward", "input gradient",
                       "weight gradient", "activation", "stash"}};
  for (auto [chunk, cost] : llvm::enumerate(problem.chunks))
    table.rows.push_back(
        formatNumbers({static_cast<int64_t>(chunk), placement[chunk],
                       cost.forward, cost.backwardInput, cost.backwardWeight,
                       cost.activation, cost.stash}));
  return table;
}

static charts::Table tabulateCase(const Case &input, const Outcome &outcome) {
  charts::Table table{
      "Case",
      {"field", "value"},
      {{"family", input.family},
       {"description", input.description},
       {"transfer", llvm::formatv("{0:N}", input.problem.chunks[0].transfer)},
       {"schedule", outcome.source},
       {"placement", describePlacement(outcome.schedule)}}};
  llvm::erase_if(table.rows, [](auto &row) { return row.back().empty(); });
  return table;
}

charts::Chart tuner::makeChart(const Case &input, const Outcome &outcome,
                               int64_t lowerBound) {
  std::vector<int32_t> placement = getPlacement(outcome.schedule);
  charts::Chart chart{
      .title = "A schedule for " + llvm::sys::path::filename(input.name).str(),
      .hasUnits = false,
      .stepTime = static_cast<double>(outcome.timing.makespan),
      .lowerBound = static_cast<double>(lowerBound),
      .memoryLimit = static_cast<double>(input.getMemoryLimit()),
      .memoryKinds = {"activations", "stashes for weight gradients"},
      .tables = {tabulateRanks(input, outcome, placement),
                 tabulateChunks(outcome.problem, placement),
                 tabulateCase(input, outcome)}};
  for (size_t rank = 0; rank < outcome.schedule.size(); ++rank)
    chart.ranks.push_back(drawRank(outcome, placement, rank));
  return chart;
}

static double divide(int64_t part, int64_t whole) {
  return whole ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

void tuner::printFigures(const Case &input, const Outcome &outcome,
                         int64_t lowerBound, raw_ostream &stream) {
  const Timing &timing = outcome.timing;
  int64_t idle = 0;
  for (size_t rank = 0; rank < outcome.schedule.size(); ++rank)
    idle += timing.makespan - getBusyTime(timing, rank);
  auto fullest = llvm::max_element(timing.peakMemory);

  stream << llvm::formatv("makespan     {0} (idle {1:P1})\n", timing.makespan,
                          divide(idle, timing.makespan * input.getRanks()))
         << llvm::formatv("lower bound  {0} (gap {1:P2})\n", lowerBound,
                          divide(timing.makespan - lowerBound, lowerBound))
         << llvm::formatv("peak memory  {0} of {1} (rank {2})\n", *fullest,
                          input.getMemoryLimit(),
                          fullest - timing.peakMemory.begin())
         << "placement    " << describePlacement(outcome.schedule) << '\n';
}
