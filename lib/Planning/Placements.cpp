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

static std::pair<int64_t, int64_t> getKind(const Problem &problem,
                                           int32_t stage) {
  return {problem.stages[stage].memory, problem.stages[stage].timePercent};
}

/// Sorts the stages by their limits, and then by `key`.
static std::vector<int32_t> sortByKind(const Problem &problem, auto key) {
  std::vector<int32_t> stages(problem.stages.size());
  std::iota(stages.begin(), stages.end(), 0);
  std::ranges::sort(stages, {}, [&](int32_t stage) {
    return std::pair(getKind(problem, stage), key(stage));
  });
  return stages;
}

Placement normalize(const Problem &problem, Placement placement) {
  std::vector<size_t> firsts(problem.stages.size());
  for (size_t chunk = placement.size(); chunk-- > 0;)
    firsts[placement[chunk]] = chunk;
  std::vector<int32_t> from =
      sortByKind(problem, [&](int32_t stage) { return firsts[stage]; });
  std::vector<int32_t> to = sortByKind(problem, std::identity());
  std::vector<int32_t> numbers(from.size());
  for (size_t i = 0; i < from.size(); ++i)
    numbers[from[i]] = to[i];
  for (int32_t &stage : placement)
    stage = numbers[stage];
  return placement;
}

std::vector<Placement> listAllPlacements(const Problem &problem, size_t most) {
  std::vector<int32_t> stages = sortByKind(problem, std::identity());
  size_t each = problem.chunks.size() / stages.size();
  std::vector<size_t> counts(stages.size());
  auto isOpen = [&](size_t i) {
    return counts[i] < each &&
           (i == 0 || counts[i - 1] > 0 ||
            getKind(problem, stages[i - 1]) != getKind(problem, stages[i]));
  };
  std::vector<Placement> all;
  Placement placement;
  auto extend = [&](auto &self) -> void {
    if (placement.size() == problem.chunks.size())
      return all.push_back(placement);
    for (size_t i = 0; i < stages.size() && all.size() <= most; ++i) {
      if (!isOpen(i))
        continue;
      ++counts[i];
      placement.push_back(stages[i]);
      self(self);
      placement.pop_back();
      --counts[i];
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

Placement placeInU(const Problem &problem, int32_t arms) {
  auto stages = static_cast<int32_t>(problem.stages.size());
  auto each = static_cast<int32_t>(problem.chunks.size()) / stages;
  Placement placement = placeInV(arms, each);
  auto middle = placement.begin() + std::ssize(placement) / 2;
  for (int32_t stage = stages; stage-- > arms;)
    middle = placement.insert(middle, each, stage);
  return placement;
}

std::vector<Placement> listUsualPlacements(const Problem &problem) {
  auto stages = static_cast<int32_t>(problem.stages.size());
  auto each = static_cast<int32_t>(problem.chunks.size()) / stages;
  return {placeInV(stages, each), placeLooped(stages, each),
          placeInU(problem, 0), placeBySize(problem)};
}

/// Short distances are the likeliest.
static int32_t drawDistance(int64_t chunks, Random &random) {
  int32_t distance = random.draw(chunks - 1);
  if (random.draw(4) > 0)
    distance = random.draw(1 + random.draw(1 + distance));
  return 1 + distance;
}

void perturb(Placement &placement, Random &random) {
  if (placement.size() < 2)
    return;
  int32_t distance = drawDistance(std::ssize(placement), random);
  auto first =
      placement.begin() + random.draw(std::ssize(placement) - distance);
  auto last = first + distance;
  switch (random.draw(10)) {
  case 0:
    std::reverse(first, last + 1);
    break;
  case 1:
    std::rotate(first, first + 1, last + 1);
    break;
  case 2:
    std::rotate(first, last, last + 1);
    break;
  case 3:
    std::rotate(first, first + 1 + random.draw(distance), last + 1);
    break;
  case 4:
  case 5:
    // Two chunks of a stage become neighbours, where one or the other is.
    last = std::find(first + 1, placement.end(), *first);
    if (last == placement.end())
      break;
    if (random.draw(2) == 0)
      std::rotate(first, first + 1, last);
    else
      std::rotate(first + 1, last, last + 1);
    break;
  case 6:
    // Two stages trade all their chunks, which matters if they differ.
    for (int32_t one = *first, other = *last; int32_t &stage : placement)
      if (stage == one || stage == other)
        stage = one + other - stage;
    break;
  default:
    std::iter_swap(first, last);
  }
}

namespace {
struct Verdict {
  /// The shortage, and then how far the bounds of the stages exceed the goal.
  std::pair<int64_t, double> score;
  /// The chunks of the stage with the highest bound.
  std::vector<int32_t> culprits;
};
} // namespace

static Verdict judge(const PassGraph &graph, const BalanceOptions &options) {
  if (int64_t shortage = graph.getShortage())
    return {{shortage, 0}};
  std::vector<int64_t> bounds = boundStages(graph);
  // Stages that come close to the goal hold each other up.
  int64_t harmless = options.goal - options.goal / 200;
  double squares = 0;
  for (int64_t bound : bounds) {
    auto excess = static_cast<double>(std::max<int64_t>(bound - harmless, 0));
    // Apart from the sum, so that no machine fuses the two.
    double square = excess * excess;
    squares += square;
  }
  auto worst = std::ranges::max_element(bounds);
  int64_t rest = *worst / 2 + graph.getLife(0) * options.latencyPercent / 100;
  auto chunks = graph.getChunks(static_cast<int32_t>(worst - bounds.begin()));
  return {{0, std::sqrt(squares) + static_cast<double>(rest)},
          {chunks.begin(), chunks.end()}};
}

Placement balance(const Problem &problem, Placement placement,
                  const BalanceOptions &options, Random &random) {
  PassGraph graph(problem, placement);
  double heat = options.heat * static_cast<double>(graph.getMeanTime());
  Verdict current = judge(graph, options);
  std::pair<int64_t, double> record = current.score;
  Placement best = placement;
  for (int64_t left = options.moves; left > 0; --left) {
    Placement next = placement;
    if (!current.culprits.empty() && random.draw(100) < options.focusPercent) {
      int32_t chunk =
          current.culprits[random.draw(std::ssize(current.culprits))];
      std::swap(next[chunk], next[random.draw(std::ssize(next))]);
    } else {
      perturb(next, random);
    }
    if (next == placement)
      continue;
    Verdict verdict = judge(PassGraph(problem, next), options);
    double share =
        static_cast<double>(left) / static_cast<double>(options.moves);
    double slack = heat * share * share * random.drawExponential();
    // A move that keeps a shortage as it is may lead to one that lowers it.
    if (verdict.score.first > current.score.first ||
        (current.score.first == 0 &&
         verdict.score.second >= current.score.second + slack))
      continue;
    placement = std::move(next);
    current = std::move(verdict);
    if (current.score < record)
      std::tie(best, record) = std::tie(placement, current.score);
  }
  return best;
}

Placement pack(const Problem &problem, Random &random) {
  constexpr int64_t kChunksToPlace = 1'000'000;
  int64_t trials = kChunksToPlace / std::ssize(problem.chunks);
  std::vector<Placement> all = listAllPlacements(problem, trials);
  if (all.empty())
    return balance(problem, placeBySize(problem), {.moves = trials, .heat = 1},
                   random);
  return std::ranges::min(all, {}, [&](const Placement &placement) {
    return PassGraph(problem, placement).getShortage();
  });
}

} // namespace tuner::planning
