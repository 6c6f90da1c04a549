// Bounds the makespan over many placements, by bounding single stages.

#include "tuner/Planning/Solver.h"

#include "Planning/Placements.h"
#include "Planning/StageBound.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace tuner::planning {
namespace {

/// What holds wherever the chunks are.
class AnyPlacement {
public:
  explicit AnyPlacement(const Problem &problem);

  int64_t findBound() const;

private:
  Visit visit(int64_t chunk, const StageLimits &stage, int64_t hopsBefore,
              int64_t hopsAfter) const;
  int64_t boundChunk(int64_t chunk) const;
  int64_t boundPair(int64_t early, int64_t late, const StageLimits &stage,
                    int64_t stagesBefore) const;
  int64_t boundBestPair(const StageLimits &stage, int64_t stagesBefore) const;
  int64_t boundPairing() const;
  int64_t boundLightest(const StageLimits &stage, int64_t stagesBefore) const;
  int64_t boundTotalWork() const;

  const Problem &problem;
  int64_t stages, chunks;
  /// As large and as fast as any stage; the slowest; the smallest.
  StageLimits ideal, slowest, smallest;
  /// The least between two chunks.
  int64_t transfer = 0;
  /// The time of the chunks before each, on the ideal stage.
  std::vector<int64_t> forwards = {0}, backwards = {0};
};

/// Whether each chunk can pick a partner that no other chunk picks.
class Matching {
public:
  explicit Matching(const std::vector<std::vector<int64_t>> &costs)
      : costs(costs) {}

  bool existsWithin(int64_t limit) {
    pickers.assign(costs.size(), -1);
    for (int32_t chunk = 0; chunk < std::ssize(costs); ++chunk) {
      isTried.assign(costs.size(), false);
      if (!pick(chunk, limit))
        return false;
    }
    return true;
  }

private:
  bool pick(int32_t chunk, int64_t limit) {
    for (bool mayDisplace : {false, true}) {
      for (size_t partner = 0; partner < costs.size(); ++partner) {
        if (costs[chunk][partner] > limit || isTried[partner] ||
            (pickers[partner] >= 0 && !mayDisplace))
          continue;
        isTried[partner] = true;
        if (pickers[partner] < 0 || pick(pickers[partner], limit)) {
          pickers[partner] = chunk;
          return true;
        }
      }
    }
    return false;
  }

  const std::vector<std::vector<int64_t>> &costs;
  std::vector<int32_t> pickers;
  std::vector<bool> isTried;
};

} // namespace

AnyPlacement::AnyPlacement(const Problem &problem)
    : problem(problem), stages(std::ssize(problem.stages)),
      chunks(std::ssize(problem.chunks)),
      ideal{std::ranges::max(problem.stages, {}, &StageLimits::memory).memory,
            std::ranges::min(problem.stages, {}, &StageLimits::timePercent)
                .timePercent},
      slowest(std::ranges::max(problem.stages, {}, &StageLimits::timePercent)),
      smallest(std::ranges::min(problem.stages, {}, &StageLimits::memory)) {
  if (chunks > 1)
    transfer = std::ranges::min(std::span(problem.chunks).first(chunks - 1), {},
                                &ChunkCost::transfer)
                   .transfer;
  for (const ChunkCost &cost : problem.chunks) {
    forwards.push_back(forwards.back() +
                       slowDown(cost.forward, ideal.timePercent));
    backwards.push_back(backwards.back() +
                        slowDown(cost.backwardInput, ideal.timePercent));
  }
}

Visit AnyPlacement::visit(int64_t chunk, const StageLimits &stage,
                          int64_t hopsBefore, int64_t hopsAfter) const {
  Visit visit{problem.chunks[chunk]};
  for (int64_t *time :
       {&visit.forward, &visit.backwardInput, &visit.backwardWeight})
    *time = slowDown(*time, stage.timePercent);
  visit.head = forwards[chunk] + hopsBefore * transfer;
  visit.loop = forwards.back() - forwards[chunk + 1] + backwards.back() -
               backwards[chunk + 1] + 2 * hopsAfter * transfer;
  visit.tail = backwards[chunk] + hopsBefore * transfer +
               slowDown(problem.chunks[0].backwardWeight, ideal.timePercent);
  return visit;
}

int64_t AnyPlacement::boundChunk(int64_t chunk) const {
  int64_t each = chunks / stages;
  Visit alone = visit(chunk, ideal, chunk / each, (chunks - 1 - chunk) / each);
  return boundStage({&alone, 1}, ideal.memory, problem.microBatches);
}

/// For two chunks on each stage, if micro-batches reach this one after at least
/// `stagesBefore` others.
int64_t AnyPlacement::boundPair(int64_t early, int64_t late,
                                const StageLimits &stage,
                                int64_t stagesBefore) const {
  int64_t before = std::max((early + 1) / 2, stagesBefore);
  int64_t between = late == early + 1 ? 0 : (late - early) / 2 + 1;
  int64_t after = (chunks - late) / 2;
  std::array visits{visit(early, stage, before, between + after),
                    visit(late, stage, before + between, after)};
  return boundStage(visits, stage.memory, problem.microBatches);
}

int64_t AnyPlacement::boundBestPair(const StageLimits &stage,
                                    int64_t stagesBefore) const {
  int64_t least = kNever;
  for (int64_t early = stagesBefore; early < chunks; ++early)
    for (int64_t late = early + 1; late < chunks; ++late)
      least = std::min(least, boundPair(early, late, stage, stagesBefore));
  return least;
}

/// The least bound within which every chunk has a partner.
int64_t AnyPlacement::boundPairing() const {
  std::vector costs(chunks, std::vector(chunks, kNever));
  std::vector<int64_t> limits;
  for (int64_t early = 0; early < chunks; ++early) {
    for (int64_t late = early + 1; late < chunks; ++late) {
      limits.push_back(boundPair(early, late, ideal, 0));
      costs[early][late] = costs[late][early] = limits.back();
    }
  }
  std::ranges::sort(limits);
  Matching matching(costs);
  return *std::ranges::partition_point(
      limits, [&](int64_t limit) { return !matching.existsWithin(limit); });
}

/// A stage that comes after so many others works at least as long as with the
/// lightest chunks that it can have.
int64_t AnyPlacement::boundLightest(const StageLimits &stage,
                                    int64_t stagesBefore) const {
  std::vector<int64_t> loads;
  for (int64_t chunk = stagesBefore; chunk < chunks; ++chunk) {
    Visit cost = visit(chunk, stage, 0, 0);
    loads.push_back(cost.forward + cost.backwardInput + cost.backwardWeight);
  }
  std::ranges::sort(loads);
  loads.resize(chunks / stages);
  return forwards[stagesBefore] + stagesBefore * transfer +
         std::reduce(loads.begin(), loads.end()) * problem.microBatches;
}

/// The stages share all work, and each waits for its first micro-batch.
int64_t AnyPlacement::boundTotalWork() const {
  int64_t total = forwards.back() + backwards.back();
  for (const ChunkCost &cost : problem.chunks)
    total += slowDown(cost.backwardWeight, ideal.timePercent);
  total *= problem.microBatches;
  for (int64_t stage = 0; stage < stages; ++stage)
    total += forwards[stage] + stage * transfer;
  return (total + stages - 1) / stages;
}

int64_t AnyPlacement::findBound() const {
  int64_t bound = std::max({boundTotalWork(), boundLightest(slowest, 0),
                            boundLightest(ideal, stages - 1)});
  for (int64_t chunk = 0; chunk < chunks; ++chunk)
    bound = std::max(bound, boundChunk(chunk));
  constexpr int64_t kMostPairedStages = 128;
  if (chunks != 2 * stages || stages > kMostPairedStages)
    return bound;
  bound = std::max({bound, boundPairing(), boundBestPair(ideal, stages - 1)});
  if (slowest.timePercent > ideal.timePercent)
    bound = std::max(bound, boundBestPair(slowest, 0));
  if (smallest.memory < ideal.memory)
    bound = std::max(bound, boundBestPair(smallest, 0));
  return bound;
}

/// Gives `kNever` if it is plain that nothing fits.
static int64_t boundWithinMemory(const Problem &problem,
                                 std::vector<Placement> placements) {
  constexpr size_t kMostListed = 1000;
  if (placements.empty())
    placements = listAllPlacements(problem, kMostListed);
  int64_t least = placements.empty() ? 0 : kNever;
  for (const Placement &placement : placements)
    least = std::min(
        least, std::ranges::max(boundStages(PassGraph(problem, placement))));
  return std::max(least, AnyPlacement(problem).findBound());
}

int64_t findLowerBound(const Problem &problem,
                       const std::vector<std::vector<int32_t>> &placements) {
  if (int64_t bound = boundWithinMemory(problem, placements); bound != kNever)
    return bound;
  Problem unlimited = problem;
  for (StageLimits &stage : unlimited.stages)
    stage.memory = INT64_MAX;
  return boundWithinMemory(unlimited, placements);
}

} // namespace tuner::planning
