// The published schedules, and the table of names.

#include "tuner/Planning/Schedule.h"

#include "Planning/Messages.h"
#include "tuner/Planning/Solver.h"

#include <algorithm>
#include <cctype>

namespace tuner::planning {

namespace {

/// Builds one stage's order. Each chunk does each kind of work in the order of
/// the micro-batches, so a task needs no number. Work past the last micro-batch
/// is dropped, which cuts an order for many micro-batches down to few.
class Order {
public:
  Order(const PipelineShape &shape, int32_t stage)
      : shape(shape), stage(stage), counts(size_t{4} * shape.chunks) {}

  /// Adds work of the stage's `local`th chunk.
  void add(Work work, int32_t local = 0) {
    int32_t &count = counts[size_t{4} * local + static_cast<size_t>(work)];
    int32_t offset = isInV && local % 2 ? shape.stages - 1 - stage : stage;
    if (count < shape.microBatches)
      tasks.push_back({local * shape.stages + offset, work, count++});
  }

  void repeat(int32_t times, Work work, int32_t local = 0) {
    for (int32_t i = 0; i < times; ++i)
      add(work, local);
  }

  const PipelineShape shape;
  const int32_t stage;
  bool isInV = false;
  std::vector<Task> tasks;

private:
  std::vector<int32_t> counts;
};

} // namespace

static Schedule orderEachStage(const PipelineShape &shape,
                               void (*fill)(Order &)) {
  Schedule schedule;
  for (int32_t stage = 0; stage < shape.stages; ++stage) {
    Order order(shape, stage);
    fill(order);
    schedule.push_back(std::move(order.tasks));
  }
  return schedule;
}

static void orderForwardThenBackward(Order &order) {
  for (int32_t local = 0; local < order.shape.chunks; ++local)
    order.repeat(order.shape.microBatches, Work::Forward, local);
  for (int32_t local = order.shape.chunks; local-- > 0;)
    order.repeat(order.shape.microBatches, Work::Backward, local);
}

static void alternate(Order &order, int32_t inFlight) {
  order.repeat(std::min(inFlight, order.shape.microBatches), Work::Forward);
  for (int32_t i = 0; i < order.shape.microBatches; ++i) {
    order.add(Work::Backward);
    order.add(Work::Forward);
  }
}

static void orderOneForwardOneBackward(Order &order) {
  alternate(order, order.shape.stages - order.stage);
}

static void orderEager(Order &order) {
  alternate(order, 2 * (order.shape.stages - order.stage) - 1);
}

/// As 1F1B, but the weight gradients lag by as many micro-batches as there are
/// earlier stages, and so fill the wait at the end.
static void orderZeroBubbleH1(Order &order) {
  auto [stages, chunks, microBatches] = order.shape;
  order.repeat(std::min(stages - order.stage, microBatches), Work::Forward);
  for (int32_t i = 0; i < microBatches; ++i) {
    order.add(Work::BackwardInput);
    if (i >= order.stage)
      order.add(Work::BackwardWeight);
    order.add(Work::Forward);
  }
  order.repeat(microBatches, Work::BackwardWeight);
}

/// The micro-batches go through the chunks in groups, of at least one for each
/// stage. Groups of unequal size can deadlock, so the smaller ones are padded
/// with a turn in which nothing runs.
static void orderInterleaved(Order &order) {
  int32_t stages = order.shape.stages;
  int32_t chunks = order.shape.chunks;
  int32_t microBatches = order.shape.microBatches;
  if (chunks == 1)
    return orderOneForwardOneBackward(order);
  int32_t groups = std::max(1, microBatches / stages);
  int32_t size = (microBatches + groups - 1) / groups;
  int32_t fullGroups = microBatches - groups * (size - 1);
  int32_t turns = groups * size * chunks;
  auto take = [&](int32_t turn, Work work) {
    bool isPadding =
        turn / (size * chunks) >= fullGroups && turn % size == size - 1;
    if (turn < 0 || turn >= turns || isPadding)
      return;
    int32_t local = turn / size % chunks;
    order.add(work, work == Work::Forward ? local : chunks - 1 - local);
  };
  int32_t lead =
      std::min(turns, (chunks - 1) * size + 2 * (stages - 1 - order.stage));
  for (int32_t turn = 0; turn < turns + lead; ++turn) {
    take(turn, Work::Forward);
    take(turn - lead, Work::Backward);
  }
}

/// ZB-V of Qi et al., "Zero Bubble Pipeline Parallelism", for two chunks.
static void orderZeroBubbleV(Order &order) {
  constexpr int32_t down = 0;
  constexpr int32_t up = 1;
  int32_t before = order.stage;
  int32_t rest = order.shape.stages - order.stage;
  order.isInV = true;
  auto addBackward = [&](int32_t local) {
    order.add(Work::BackwardInput, local);
    order.add(Work::BackwardWeight, local);
  };

  // Forwards fill the time until the first micro-batch is back.
  order.repeat(2 * rest - 1, Work::Forward, down);
  for (int32_t i = 0; i < before; ++i) {
    order.add(Work::Forward, up);
    order.add(Work::Forward, down);
  }
  int32_t rounds =
      std::max(order.shape.microBatches, 2 * order.shape.stages - 1) - before;
  for (int32_t round = 0; round < rounds; ++round) {
    if (round >= rest) {
      order.add(Work::Forward, down);
      addBackward(down);
    }
    order.add(Work::Forward, up);
    addBackward(up);
  }
  // The weight gradients that are put off here fill the waits at the end.
  for (int32_t i = 0; i < before; ++i) {
    order.add(Work::BackwardInput, down);
    order.add(Work::BackwardInput, up);
  }
  for (int32_t i = 0; i < rest; ++i)
    addBackward(down);
  order.repeat(before, Work::BackwardWeight, up);
  order.repeat(before, Work::BackwardWeight, down);
}

static Schedule generateZeroBubbleV(const PipelineShape &shape) {
  if (shape.chunks % 2)
    fail(
        "schedule 'zb-v' needs an even number of chunks on each stage, got {}; "
        "use '{}'",
        shape.chunks, shape.chunks == 1 ? "zb-h1" : "vpp");
  if (shape.chunks == 2)
    return orderEachStage(shape, orderZeroBubbleV);
  // No order is published for more chunks, so we take a list schedule for
  // equal passes.
  int32_t chunks = shape.stages * shape.chunks;
  Problem problem{std::vector(chunks, ChunkCost{1, 1, 1, 1, 1, 0}),
                  std::vector(shape.stages, StageLimits{.memory = chunks}),
                  shape.microBatches};
  return solve(problem, {0, {placeInV(shape.stages, shape.chunks)}})->schedule;
}

static void checkShape(const PipelineShape &shape) {
  auto [stages, chunks, microBatches] = shape;
  if (stages < 1 || chunks < 1 || microBatches < 1)
    fail("a schedule needs at least one stage, chunk and micro-batch, got {}, "
         "{} and {}",
         stages, chunks, microBatches);
  if (3.0 * stages * chunks * microBatches > maxTasks)
    fail("{} stages of {} chunks with {} micro-batches are more than the {} "
         "tasks that a schedule can have",
         stages, chunks, microBatches, maxTasks);
}

static std::vector<NamedSchedule> makeBuiltInSchedules() {
  auto anyChunks = [](void (*fill)(Order &)) {
    return [=](const PipelineShape &shape) {
      checkShape(shape);
      return orderEachStage(shape, fill);
    };
  };
  auto oneChunk = [](void (*fill)(Order &), const char *name,
                     const char *alternative) {
    return [=](const PipelineShape &shape) {
      checkShape(shape);
      if (shape.chunks != 1)
        fail("schedule '{}' has one chunk on each stage, got {}; use '{}' for "
             "more",
             name, shape.chunks, alternative);
      return orderEachStage(shape, fill);
    };
  };
  auto inV = [](const PipelineShape &shape) {
    checkShape(shape);
    return generateZeroBubbleV(shape);
  };
  return {{"fthenb",
           {"gpipe", "looped-bfs"},
           1,
           anyChunks(orderForwardThenBackward)},
          {"1f1b", {}, 1, oneChunk(orderOneForwardOneBackward, "1f1b", "vpp")},
          {"eager-1f1b", {}, 1, oneChunk(orderEager, "eager-1f1b", "vpp")},
          {"vpp",
           {"interleaved", "interleaved-1f1b"},
           2,
           anyChunks(orderInterleaved)},
          {"zb-h1", {}, 1, oneChunk(orderZeroBubbleH1, "zb-h1", "zb-v")},
          {"zb-v", {"zbvpp", "zbv-zero-bubble"}, 2, inV}};
}

static std::vector<NamedSchedule> &getSchedules() {
  static std::vector<NamedSchedule> schedules = makeBuiltInSchedules();
  return schedules;
}

static std::string normalize(std::string_view name) {
  std::string key;
  for (unsigned char letter : name)
    if (letter != '-' && letter != '_')
      key += static_cast<char>(std::tolower(letter));
  return key;
}

std::vector<NamedSchedule> listSchedules() { return getSchedules(); }

std::optional<NamedSchedule> findSchedule(std::string_view name) {
  auto matches = [key = normalize(name)](const std::string &other) {
    return normalize(other) == key;
  };
  for (const NamedSchedule &schedule : getSchedules())
    if (matches(schedule.name) ||
        std::ranges::any_of(schedule.aliases, matches))
      return schedule;
  return std::nullopt;
}

void registerSchedule(NamedSchedule schedule) {
  if (normalize(schedule.name).empty() || !schedule.generate)
    fail("a schedule needs a name and a function that generates it");
  std::vector<std::string> names = schedule.aliases;
  names.push_back(schedule.name);
  for (const std::string &name : names)
    if (std::optional<NamedSchedule> other = findSchedule(name))
      fail("the name '{}' is taken by schedule '{}'", name, other->name);
  getSchedules().push_back(std::move(schedule));
}

} // namespace tuner::planning
