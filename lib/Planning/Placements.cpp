#include "Planning/Placements.h"

#include "Planning/StageBound.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tuner::planning {

std::vector<int32_t> placeLooped(int32_t stages, int32_t chunks) {
  Placement placement(static_cast<size_t>(stages) * chunks);
  for (int32_t i = 0; i < stages * chunks; ++i)
    placement[i] = i % stages;
  return placement;
}

std::vector<int32_t> placeInV(int32_t stages, int32_t chunks) {
  Placement placement = placeLooped(stages, chunks);
  for (int32_t i = 0; i < stages * chunks; ++i)
    if (i / stages % 2)
      placement[i] = stages - 1 - placement[i];
  return placement;
}

/// For each stage, the last one before it with equal limits, or else -1.
static std::vector<int32_t> findTwins(const Problem &problem) {
  std::vector<int32_t> twins;
  for (const StageLimits &stage : problem.stages) {
    auto twin = static_cast<int32_t>(twins.size()) - 1;
    while (twin >= 0 && (problem.stages[twin].memory != stage.memory ||
                         problem.stages[twin].timePercent != stage.timePercent))
      --twin;
    twins.push_back(twin);
  }
  return twins;
}

Placement normalize(const Problem &problem, Placement placement) {
  std::vector<int32_t> twins = findTwins(problem);
  std::vector<int32_t> numbers(twins.size(), -1);
  // The first stage of each one's kind, and the next of its kind.
  std::vector<int32_t> firsts(twins.size());
  std::vector<int32_t> nexts(twins.size(), -1);
  for (int32_t stage = 0; stage < std::ssize(twins); ++stage) {
    firsts[stage] = twins[stage] < 0 ? stage : firsts[twins[stage]];
    if (twins[stage] >= 0)
      nexts[twins[stage]] = stage;
  }
  std::vector<int32_t> unused = firsts;
  for (int32_t &stage : placement) {
    if (numbers[stage] < 0) {
      numbers[stage] = unused[firsts[stage]];
      unused[firsts[stage]] = nexts[numbers[stage]];
    }
    stage = numbers[stage];
  }
  return placement;
}

std::vector<Placement> listAllPlacements(const Problem &problem, size_t most) {
  std::vector<int32_t> twins = findTwins(problem);
  std::vector<size_t> counts(twins.size());
  std::vector<Placement> all;
  Placement placement;
  auto extend = [&](auto &self) -> void {
    if (placement.size() == problem.chunks.size())
      return all.push_back(placement);
    for (int32_t stage = 0; stage < std::ssize(twins) && all.size() <= most;
         ++stage) {
      if (counts[stage] * twins.size() == problem.chunks.size() ||
          (twins[stage] >= 0 && counts[twins[stage]] == 0))
        continue;
      ++counts[stage];
      placement.push_back(stage);
      self(self);
      placement.pop_back();
      --counts[stage];
    }
  };
  extend(extend);
  if (all.size() > most)
    all.clear();
  return all;
}

/// Gives each chunk, from the largest on, to the stage with the most room.
static Placement placeBySize(const Problem &problem) {
  std::vector<int32_t> chunks(problem.chunks.size());
  std::iota(chunks.begin(), chunks.end(), 0);
  std::ranges::sort(chunks, {}, [&](int32_t chunk) {
    return std::pair(-problem.chunks[chunk].activation, chunk);
  });
  std::vector<int64_t> rooms;
  rooms.reserve(problem.stages.size());
  for (const StageLimits &stage : problem.stages)
    rooms.push_back(stage.memory);
  std::vector<size_t> counts(rooms.size());
  Placement placement(chunks.size());
  for (int32_t chunk : chunks) {
    auto stage = std::ranges::max_element(rooms) - rooms.begin();
    placement[chunk] = static_cast<int32_t>(stage);
    rooms[stage] -= problem.chunks[chunk].activation;
    if (++counts[stage] * rooms.size() == chunks.size())
      rooms[stage] = INT64_MIN;
  }
  return placement;
}

std::vector<Placement> listUsualPlacements(const Problem &problem) {
  auto stages = static_cast<int32_t>(problem.stages.size());
  auto each = static_cast<int32_t>(problem.chunks.size()) / stages;
  Placement consecutive = placeLooped(stages, each);
  std::ranges::sort(consecutive);
  return {placeInV(stages, each), placeLooped(stages, each), consecutive,
          placeBySize(problem)};
}

void perturb(Placement &placement, Random &random) {
  int64_t chunks = std::ssize(placement);
  int32_t distance = 1 + random.draw(1 + random.draw(1 + random.draw(chunks)));
  if (random.draw(4) == 0)
    distance = 1 + random.draw(chunks);
  if (distance >= chunks)
    return;
  auto first = placement.begin() + random.draw(chunks - distance);
  auto last = first + distance;
  switch (random.draw(8)) {
  case 0:
    std::reverse(first, last + 1);
    return;
  case 1:
    std::rotate(first, first + 1, last + 1);
    return;
  case 2:
    std::rotate(first, last, last + 1);
    return;
  case 3:
    std::rotate(first, first + 1 + random.draw(distance), last + 1);
    return;
  case 4: {
    // Two stages trade all their chunks.
    int32_t one = *first;
    int32_t other = *last;
    for (int32_t &stage : placement)
      if (stage == one || stage == other)
        stage = one + other - stage;
    if (random.draw(2) == 0)
      return;
    [[fallthrough]];
  }
  default:
    std::iter_swap(first, last);
  }
}

/// The shortage, and then the highest bound of a stage. The other stages count
/// a little, and more the closer they are to it.
static std::pair<int64_t, double> judge(const PassGraph &graph) {
  if (int64_t shortage = graph.getShortage())
    return {shortage, 0};
  std::vector<int64_t> bounds = boundStages(graph);
  auto highest = static_cast<double>(std::ranges::max(bounds));
  double scale = 2 * static_cast<double>(graph.getMeanTime());
  double crowd = 0;
  for (int64_t bound : bounds) {
    double x = 1 + (highest - static_cast<double>(bound)) / scale;
    crowd += scale / x;
  }
  double cycle = graph.getLife(0) * 0.02;
  return {0, highest + crowd / graph.countStages() + cycle};
}

Placement balance(const Problem &problem, Placement placement, int64_t moves,
                  Random &random) {
  PassGraph graph(problem, placement);
  double heat = 0.5 * static_cast<double>(graph.getMeanTime());
  std::pair<int64_t, double> current = judge(graph);
  std::pair<int64_t, double> record = current;
  Placement best = placement;
  for (int64_t left = moves; left > 0; --left) {
    Placement next = placement;
    perturb(next, random);
    if (next == placement)
      continue;
    std::pair<int64_t, double> score = judge(PassGraph(problem, next));
    double share = static_cast<double>(left) / static_cast<double>(moves);
    double slack = heat * share * share * random.drawExponential();
    if (score > std::pair(current.first, current.second + slack))
      continue;
    placement = std::move(next);
    current = score;
    if (score < record)
      std::tie(best, record) = std::tie(placement, score);
  }
  return best;
}

} // namespace tuner::planning
