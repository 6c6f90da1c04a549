#include "tuner/Planning/Schedule.h"

#include "Planning/Messages.h"
#include "tuner/Planning/Deadlock.h"

#include <algorithm>
#include <array>
#include <map>

namespace tuner::planning {

std::string Task::str() const {
  return std::to_string(chunk) + "FBIW"[static_cast<size_t>(work)] +
         std::to_string(microBatch);
}

std::vector<int32_t> getPlacement(const Schedule &schedule) {
  std::vector<int32_t> placement;
  for (size_t stage = 0; stage < schedule.size(); ++stage) {
    for (const Task &task : schedule[stage]) {
      placement.resize(std::max<size_t>(placement.size(), task.chunk + 1));
      placement[task.chunk] = static_cast<int32_t>(stage);
    }
  }
  return placement;
}

static void checkNumbers(const Schedule &schedule, int32_t microBatches) {
  if (schedule.empty())
    fail("the schedule has no stages");
  for (size_t stage = 0; stage < schedule.size(); ++stage) {
    if (schedule[stage].empty())
      fail("stage {} has no tasks", stage);
    for (const Task &task : schedule[stage]) {
      if (task.chunk < 0)
        fail("stage {} runs {}, but chunks count from 0", stage, task.str());
      if (task.microBatch < 0 || task.microBatch >= microBatches)
        fail("stage {} runs {}, but the step has {} micro-batches, counted "
             "from 0",
             stage, task.str(), microBatches);
    }
  }
}

/// Returns the number of chunks.
static int32_t checkPlacement(const Schedule &schedule) {
  std::vector<std::pair<int32_t, size_t>> hosts;
  for (size_t stage = 0; stage < schedule.size(); ++stage)
    for (const Task &task : schedule[stage])
      hosts.emplace_back(task.chunk, stage);
  std::ranges::sort(hosts);
  hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());

  int32_t expected = 0;
  for (auto [chunk, stage] : hosts) {
    if (chunk < expected)
      fail("chunk {} is on both stage {} and stage {}", chunk,
           hosts[chunk].second, stage);
    if (chunk > expected)
      fail("no stage runs chunk {}, though stage {} runs "
           "chunk {}",
           expected, stage, chunk);
    ++expected;
  }
  return expected;
}

/// Checks the tasks of one chunk and one micro-batch, in their stage's order.
static void checkPasses(size_t stage, Task forward,
                        std::span<const Task> passes) {
  auto named = [&](Work work) {
    return Task{forward.chunk, work, forward.microBatch}.str();
  };
  auto count = [&](Work work) {
    return std::ranges::count(passes, work, &Task::work);
  };
  for (const Task &task : passes)
    if (count(task.work) > 1)
      fail("stage {} runs {} more than once", stage, task.str());

  bool isSplit = count(Work::BackwardInput) || count(Work::BackwardWeight);
  if (isSplit && count(Work::Backward))
    fail("stage {} runs both {} and its part {}", stage, named(Work::Backward),
         named(count(Work::BackwardInput) ? Work::BackwardInput
                                          : Work::BackwardWeight));

  static constexpr std::array whole{Work::Forward, Work::Backward};
  static constexpr std::array split{Work::Forward, Work::BackwardInput,
                                    Work::BackwardWeight};
  auto expected = isSplit ? std::span<const Work>(split) : whole;
  for (Work work : expected)
    if (!count(work))
      fail("stage {} never runs {}", stage, named(work));
  for (size_t i = 0; i < passes.size(); ++i)
    if (passes[i].work != expected[i])
      fail("stage {} runs {} before {}", stage, passes[i].str(),
           named(expected[i]));
}

static void checkStage(size_t stage, std::span<const Task> tasks,
                       int32_t microBatches) {
  std::map<std::pair<int32_t, int32_t>, std::vector<Task>> passes;
  for (const Task &task : tasks)
    passes[{task.chunk, task.microBatch}].push_back(task);
  for (auto next = passes.begin(); next != passes.end();) {
    int32_t chunk = next->first.first;
    for (int32_t batch = 0; batch < microBatches; ++batch)
      checkPasses(stage, {chunk, Work::Forward, batch}, passes[{chunk, batch}]);
    next = passes.upper_bound({chunk, microBatches});
  }
}

/// The chunk that gets the result of `task` is this far from the task's own.
static int32_t getDirection(const Task &task) {
  return task.work == Work::Forward ? 1 : -1;
}

namespace {

/// The sends and receives that a schedule implies, with the task of each.
struct Traffic {
  Traffic(const Schedule &schedule, int32_t chunks, int32_t microBatches);

  /// The task that sends what `receive` waits for, and its stage.
  std::pair<Task, size_t> findSender(TransferRef receive) const;

  std::vector<std::vector<Transfer>> transfers;
  Schedule tasks;
};

} // namespace

Traffic::Traffic(const Schedule &schedule, int32_t chunks, int32_t microBatches)
    : transfers(schedule.size()), tasks(schedule.size()) {
  for (size_t stage = 0; stage < schedule.size(); ++stage) {
    for (const Task &task : schedule[stage]) {
      if (task.work == Work::BackwardWeight)
        continue;
      auto add = [&](bool isSend, int32_t sender, int32_t peer) {
        if (peer < 0 || peer >= chunks)
          return;
        size_t pass =
            static_cast<size_t>(sender) * microBatches + task.microBatch;
        transfers[stage].push_back(
            {isSend, 2 * pass + (task.work == Work::Forward ? 0 : 1)});
        tasks[stage].push_back(task);
      };
      int32_t step = getDirection(task);
      add(/*isSend=*/false, task.chunk - step, task.chunk - step);
      add(/*isSend=*/true, task.chunk, task.chunk + step);
    }
  }
}

std::pair<Task, size_t> Traffic::findSender(TransferRef receive) const {
  size_t message = transfers[receive.stage][receive.position].message;
  for (size_t stage = 0;; ++stage)
    for (size_t i = 0; i < transfers[stage].size(); ++i)
      if (transfers[stage][i].isSend && transfers[stage][i].message == message)
        return {tasks[stage][i], stage};
}

void checkSchedule(const Schedule &schedule, int32_t microBatches) {
  checkNumbers(schedule, microBatches);
  int32_t chunks = checkPlacement(schedule);
  for (size_t stage = 0; stage < schedule.size(); ++stage)
    checkStage(stage, schedule[stage], microBatches);

  Traffic traffic(schedule, chunks, microBatches);
  std::string waits;
  for (TransferRef receive : findWaitCycle(traffic.transfers)) {
    auto [sender, stage] = traffic.findSender(receive);
    waits += fillIn("{}stage {} waits at {} for {} on stage {}",
                    waits.empty() ? "" : "; ", receive.stage,
                    traffic.tasks[receive.stage][receive.position].str(),
                    sender.str(), stage);
  }
  if (!waits.empty())
    fail("the schedule deadlocks: {}", waits);
}

} // namespace tuner::planning
