#include "Planning/StageBound.h"

#include <algorithm>

namespace tuner::planning {

/// Holds a size times a time.
using Wide = __int128_t;

static int64_t divideUp(Wide dividend, int64_t divisor) {
  return static_cast<int64_t>((dividend + divisor - 1) / divisor);
}

namespace {
/// Some work that can be done, or be left to do, by holding some memory.
struct Item {
  bool isDenserThan(const Item &other) const {
    return Wide{work} * other.size > Wide{other.work} * size;
  }

  int64_t work = 0, size = 0;
};
} // namespace

/// A whole backward pass holds the activation in place of the stash.
static int64_t getLeastStash(const Visit &visit) {
  return std::min(visit.stash, visit.activation);
}

/// The most forwards that can have started by `time`, if no gradient has.
static int64_t countForwards(const Visit &visit, int64_t time,
                             int64_t microBatches) {
  int64_t count = std::min(visit.supply, microBatches);
  if (visit.pace == 0)
    return count;
  return std::min(count, (time - visit.head) / visit.pace + 1);
}

/// The most that a stage can compute by `time`, before its first gradient: all
/// forwards of some micro-batches, and the earlier ones of others.
static int64_t findMostWarmUp(std::span<const Visit> visits, int64_t time,
                              int64_t memory, int64_t microBatches) {
  Item part;
  Item densest{0, 1};
  for (const Visit &visit : visits.first(visits.size() - 1)) {
    part = {part.work + visit.forward, part.size + visit.activation};
    if (part.isDenserThan(densest))
      densest = part;
  }
  Item whole{part.work + visits.back().forward,
             part.size + visits.back().activation};
  int64_t started = countForwards(visits.front(), time, microBatches);
  int64_t count = countForwards(visits.back(), time, started);
  if (Wide{whole.size} * count > memory)
    count = memory / whole.size;

  // With more choices than this, the others get a rough bound.
  constexpr int64_t kMostChoices = 128;
  int64_t lastChoice = count - kMostChoices;
  int64_t firstSize = visits.front().activation;
  int64_t most = 0;
  for (; count > 0; --count) {
    // No lower count can give more than this.
    int64_t ceiling = count * whole.work + (started - count) * part.work;
    if (ceiling <= most || count == lastChoice)
      return std::max(most, ceiling);
    int64_t room = memory - count * whole.size;
    int64_t parts = started - count;
    if (firstSize > 0)
      parts = std::min(parts, room / firstSize);
    int64_t extra = parts * part.work;
    if (visits.size() > 2 &&
        Wide{extra} * densest.size > Wide{room} * densest.work)
      extra = divideUp(Wide{room} * densest.work, densest.size);
    most = std::max(most, count * whole.work + extra);
  }
  return most;
}

/// The least that a stage idles before its first gradient.
static int64_t findWarmUpIdle(std::span<const Visit> visits, int64_t memory,
                              int64_t microBatches) {
  const Visit &last = visits.back();
  int64_t time = last.head + last.forward + last.loop;
  int64_t idle =
      std::max(visits.front().head,
               time - findMostWarmUp(visits, time, memory, microBatches));
  if (visits.size() == 1)
    return idle;
  return std::max(idle,
                  last.head - findMostWarmUp(visits.first(visits.size() - 1),
                                             last.head, memory, microBatches));
}

/// At least what a stage can have left to do after its last forward, by a
/// fractional knapsack.
static int64_t findMostCoolDown(std::span<const Visit> visits, int64_t memory,
                                int64_t microBatches) {
  std::vector<Item> items;
  items.reserve(2 * visits.size());
  int64_t all = 0;
  for (const Visit &visit : visits) {
    Item whole{visit.backwardInput + visit.backwardWeight, visit.activation};
    all += whole.work * microBatches;
    for (Item item : {whole, Item{visit.backwardWeight, getLeastStash(visit)}})
      if (item.work > 0)
        items.push_back(item);
  }
  std::ranges::sort(items, [](const Item &left, const Item &right) {
    return left.isDenserThan(right) ||
           (!right.isDenserThan(left) && left.size < right.size);
  });
  int64_t most = 0;
  for (auto [work, size] : items) {
    if (Wide{size} * microBatches > memory)
      return std::min(all, most + divideUp(Wide{memory} * work, size));
    most += work * microBatches;
    memory -= size * microBatches;
  }
  return std::min(all, most);
}

/// The stage's work, and the time that it must idle at both ends of the step.
static int64_t boundByWork(std::span<const Visit> visits, int64_t memory,
                           int64_t microBatches) {
  int64_t chained = 0;
  int64_t weights = 0;
  Wide activations = 0;
  for (const Visit &visit : visits) {
    chained += (visit.forward + visit.backwardInput) * microBatches;
    weights += visit.backwardWeight * microBatches;
    activations += Wide{visit.activation} * microBatches;
  }
  const Visit &first = visits.front();
  const Visit &last = visits.back();
  int64_t warmUp = findWarmUpIdle(visits, memory, microBatches);
  int64_t coolDown =
      std::max<int64_t>(0, last.loop + last.backwardInput + last.tail -
                               findMostCoolDown(visits, memory, microBatches));
  // The two overlap only if all forwards can precede the first gradient.
  int64_t idle = activations > memory ? warmUp + coolDown
                                      : std::max(warmUp, first.head + coolDown);
  return chained + std::max(weights + idle, first.head + first.tail);
}

static int64_t getLife(const Visit &visit) {
  return visit.forward + visit.loop + visit.backwardInput;
}

/// All micro-batches must get through one chunk, of which few may fit at once.
static int64_t boundByChunk(const Visit &visit, int64_t memory,
                            int64_t microBatches) {
  int64_t slots = visit.activation > 0 ? memory / visit.activation : kNever;
  int64_t pace = std::max({visit.pace, visit.forward, visit.backwardInput});
  int64_t laterRounds = (microBatches - 1) / slots;
  int64_t held = std::max(
      {(laterRounds + 1) * getLife(visit) + (microBatches - 1) % slots * pace,
       getLife(visit) + (microBatches - 1) * pace,
       microBatches * (visit.forward + visit.backwardInput)});
  return visit.head +
         std::max(held + visit.tail, visit.forward + visit.loop +
                                         microBatches * (visit.backwardInput +
                                                         visit.backwardWeight));
}

int64_t boundStage(std::span<const Visit> visits, int64_t memory,
                   int64_t microBatches) {
  int64_t activations = 0;
  int64_t bound = 0;
  Wide area = 0;
  for (const Visit &visit : visits) {
    activations += visit.activation;
    if (activations > memory)
      return kNever;
    bound = std::max(bound, boundByChunk(visit, memory, microBatches));
    area += Wide{visit.activation} * getLife(visit) +
            Wide{getLeastStash(visit)} * visit.backwardWeight;
  }
  if (area > 0)
    bound = std::max(bound, visits.front().head +
                                divideUp(area * microBatches, memory));
  return std::max(bound, boundByWork(visits, memory, microBatches));
}

std::vector<int64_t> boundStages(const PassGraph &graph) {
  std::vector<Visit> all(graph.placement.size());
  std::vector<int64_t> held(graph.countStages());
  int64_t end = 0;
  int64_t supply = graph.microBatches;
  // Of the forwards in a row on one stage: the last such run, and the longest.
  int64_t run = 0;
  int64_t pace = 0;
  for (int32_t chunk = 0; chunk < std::ssize(all); ++chunk) {
    const Pass &forward = graph.passes[PassGraph::getForward(chunk)];
    const Pass &input = graph.passes[PassGraph::getBackwardInput(chunk)];
    const Pass &weight = graph.passes[PassGraph::getBackwardWeight(chunk)];
    end = std::max(end, weight.head + weight.time);
    held[forward.stage] += forward.growth;
    if (held[forward.stage] > 0)
      supply =
          std::min(supply, graph.limits[forward.stage] / held[forward.stage]);
    all[chunk] = {
        {forward.time, input.time, weight.time, forward.growth, -weight.growth},
        forward.head,
        input.head - forward.head - forward.time,
        end - weight.head,
        pace,
        supply};
    bool continuesRun =
        chunk > 0 && graph.placement[chunk - 1] == forward.stage;
    run = (continuesRun ? run : 0) + forward.time;
    pace = std::max(pace, run);
  }
  std::vector<int64_t> bounds(graph.countStages());
  std::vector<Visit> visits;
  for (int32_t stage = 0; stage < graph.countStages(); ++stage) {
    visits.clear();
    for (int32_t chunk : graph.getChunks(stage))
      visits.push_back(all[chunk]);
    bounds[stage] = boundStage(visits, graph.limits[stage], graph.microBatches);
  }
  return bounds;
}

} // namespace tuner::planning
