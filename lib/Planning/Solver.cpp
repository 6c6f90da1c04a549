// Keeps a pool with the best schedule for each of some placements. It fills the
// pool by quick trials of placements and list policies, and then anneals ever
// fewer of its schedules for ever longer.

#include "tuner/Planning/Solver.h"

#include "Planning/Annealer.h"
#include "Planning/BranchAndBound.h"
#include "Planning/Placements.h"
#include "Planning/Seeds.h"
#include "Planning/StageBound.h"

#include <algorithm>
#include <utility>

namespace tuner::planning {
namespace {

/// For each unit of effort.
constexpr int64_t kMostSteps = 105'000'000;

struct Candidate {
  int64_t getMakespan() const { return ordering.makespan; }

  Placement placement;
  ListPolicy policy;
  Ordering ordering;
  /// For this placement.
  int64_t bound = 0;
};

/// Counts its work in steps, each about that of timing one task.
class Search {
public:
  Search(const Problem &problem, const SolverOptions &options)
      : problem(problem), options(options), chunks(std::ssize(problem.chunks)) {
  }

  std::optional<Solution> run();

private:
  bool isFree() const { return options.placements.empty(); }
  bool goesOnTo(int64_t end) const { return spent < end && getRecord() > goal; }
  /// On a huge problem even the first trials must end somewhere.
  bool isOverdrawn() const {
    return static_cast<double>(spent) >
           std::max(options.effort, 1.0) * kMostSteps;
  }
  int64_t getRecord() const {
    return pool.empty() ? kNever : pool.front().getMakespan();
  }
  /// Favours the faster ones.
  const Candidate &pickParent() {
    return pool[random.draw(1 + random.draw(std::ssize(pool)))];
  }

  void admit(Candidate candidate);
  void tryOut(const Placement &placement, std::span<const ListPolicy> policies);
  void tryNew(Placement placement);
  void polish(Candidate candidate, int64_t sweeps, double heat);

  void addUsual();
  void addPublished();
  void addBalanced(int64_t steps);
  void tuneRules(int64_t end);
  void explore(int64_t end);
  void refine(int64_t steps);
  void exhaust(int64_t steps);
  void improve();

  const Problem &problem;
  const SolverOptions &options;
  int64_t chunks;
  /// A makespan that cannot be beaten.
  int64_t goal = 0;
  int64_t spent = 0;
  /// The fastest is the first.
  std::vector<Candidate> pool;
  Random random;
};

} // namespace

/// The steps of making and bounding a placement, for each chunk.
constexpr int64_t kPlacingSteps = 3;
/// So many placements are all tried.
constexpr size_t kFewPlacements = 120;
/// The sweeps that mend the worst of a list schedule.
constexpr int64_t kQuickSweeps = 4;

/// A newcomer wins a tie, so that the pool drifts across plateaus.
void Search::admit(Candidate candidate) {
  constexpr size_t kPoolSize = 32;
  auto rival =
      std::ranges::find(pool, candidate.placement, &Candidate::placement);
  if (rival != pool.end()) {
    if (rival->getMakespan() < candidate.getMakespan())
      return;
    pool.erase(rival);
  }
  auto place = std::ranges::lower_bound(pool, candidate.getMakespan(), {},
                                        &Candidate::getMakespan);
  pool.insert(place, std::move(candidate));
  if (pool.size() > kPoolSize)
    pool.pop_back();
}

void Search::tryOut(const Placement &placement,
                    std::span<const ListPolicy> policies) {
  spent += kPlacingSteps * chunks;
  PassGraph graph(problem, placement);
  if (graph.getShortage() > 0)
    return;
  int64_t bound = std::ranges::max(boundStages(graph));
  for (const ListPolicy &policy : policies) {
    if (bound >= getRecord() || (!pool.empty() && isOverdrawn()))
      return;
    Ordering ordering = scheduleByList(graph, policy);
    spent += countListSteps(graph);
    bool isClose = ordering.makespan - ordering.makespan / 10 <= getRecord();
    if (options.effort > 0 && isClose) {
      spent += (kQuickSweeps + 1) * countSweepSteps(graph, ordering);
      ordering = anneal(graph, std::move(ordering),
                        {.sweeps = kQuickSweeps, .goal = bound}, random);
    }
    admit({placement, policy, std::move(ordering), bound});
  }
}

/// Tries the usual policies, unless the pool has the placement.
void Search::tryNew(Placement placement) {
  if (isFree())
    placement = normalize(problem, std::move(placement));
  if (std::ranges::count(pool, placement, &Candidate::placement) == 0)
    tryOut(placement, getUsualPolicies());
}

void Search::polish(Candidate candidate, int64_t sweeps, double heat) {
  candidate.ordering = anneal(
      PassGraph(problem, candidate.placement), std::move(candidate.ordering),
      {sweeps, heat, std::max(goal, candidate.bound)}, random);
  admit(std::move(candidate));
}

void Search::addUsual() {
  for (const Placement &placement :
       isFree() ? listUsualPlacements(problem) : options.placements)
    tryNew(placement);
  if (pool.empty() && isFree())
    tryNew(pack(problem, random));
}

void Search::addPublished() {
  for (auto &[placement, ordering] : listPublishedOrderings(problem)) {
    if (!isFree() && std::ranges::count(options.placements, placement) == 0)
      continue;
    int64_t bound =
        std::ranges::max(boundStages(PassGraph(problem, placement)));
    admit({placement, getUsualPolicies().front(), std::move(ordering), bound});
  }
}

/// Adds placements that bounds and shapes suggest, or all if they are few.
void Search::addBalanced(int64_t steps) {
  constexpr int32_t kShapes = 16;
  int64_t end = spent + steps;
  auto tryBalanced = [&](Placement start, BalanceOptions balancing) {
    balancing.moves =
        std::min(balancing.moves, 1 + steps / (4 * kPlacingSteps * chunks));
    spent += balancing.moves * kPlacingSteps * chunks;
    tryNew(balance(problem, std::move(start), balancing, random));
  };
  auto stages = static_cast<int32_t>(problem.stages.size());
  Placement inV = placeInU(problem, stages);
  tryBalanced(inV, {.moves = 50 * chunks, .goal = goal, .focusPercent = 100});

  std::vector<Placement> all = listAllPlacements(problem, kFewPlacements);
  for (const Placement &placement : all)
    if (goesOnTo(end))
      tryNew(placement);
  if (!all.empty())
    return;
  for (int32_t arms = stages - 1; arms > 0 && goesOnTo(end - steps / 2);
       arms -= 1 + (stages - 1) / kShapes)
    tryNew(placeInU(problem, arms));
  while (goesOnTo(end)) {
    BalanceOptions balancing{10 * chunks * chunks, goal, 0.25 * random.draw(3),
                             int64_t{10} * random.draw(3)};
    tryBalanced(random.draw(2) == 0 ? inV : pickParent().placement, balancing);
  }
}

/// Varies the rules of the best two. This pays best when trials are few.
void Search::tuneRules(int64_t end) {
  constexpr int kTrials = 100;
  for (int trial = 0; trial < kTrials && goesOnTo(end); ++trial) {
    const Candidate &parent = pool[pool.size() > 1 && random.draw(4) == 0];
    Placement placement = parent.placement;
    ListPolicy policy = parent.policy;
    changeRules(policy, random);
    tryOut(placement, {&policy, 1});
  }
}

/// Varies placements and policies. Most new placements fall to their bound, at
/// little cost.
void Search::explore(int64_t end) {
  while (goesOnTo(end)) {
    const Candidate &parent = pickParent();
    Placement placement = parent.placement;
    ListPolicy policy = parent.policy;
    if (isFree() && random.draw(100) < 85) {
      do
        perturb(placement, random);
      while (random.draw(3) == 0);
      placement = normalize(problem, std::move(placement));
    }
    if (placement == parent.placement || random.draw(4) == 0) {
      if (random.draw(2) == 0)
        changeExceptions(policy, chunks, random);
      else
        changeRules(policy, random);
    }
    tryOut(placement, {&policy, 1});
  }
}

/// Gives each round as many steps, and half as many entrants as the one before.
void Search::refine(int64_t steps) {
  constexpr int64_t kLeastSweeps = 300;
  constexpr double kHeat = 0.15;
  int64_t sweeps =
      steps / countSweepSteps(PassGraph(problem, pool.front().placement),
                              pool.front().ordering);
  size_t entrants = std::min<size_t>(pool.size(), 1 + sweeps / kLeastSweeps);
  auto rounds = static_cast<int64_t>(std::bit_width(entrants));
  for (; entrants > 0; entrants /= 2) {
    std::vector<Candidate> round;
    for (const Candidate &candidate : pool)
      if (round.size() < entrants &&
          std::max(goal, candidate.bound) < getRecord())
        round.push_back(candidate);
    for (Candidate &candidate : round)
      polish(std::move(candidate), sweeps / rounds / std::ssize(round), kHeat);
  }
}

/// Finds the optimum, unless the steps run out.
void Search::exhaust(int64_t steps) {
  for (const Placement &placement :
       isFree() ? listAllPlacements(problem, kFewPlacements)
                : options.placements) {
    PassGraph graph(problem, placement);
    int64_t bound = std::ranges::max(boundStages(graph));
    if (graph.getShortage() > 0 || std::max(goal, bound) >= getRecord())
      continue;
    if (std::optional<Ordering> best =
            branchAndBound(graph, getRecord(), steps))
      admit({placement, {}, std::move(*best), bound});
  }
}

void Search::improve() {
  goal = findLowerBound(problem, options.placements);
  if (getRecord() <= goal)
    return;
  auto scale = [&](int64_t steps) {
    return static_cast<int64_t>(
        std::min(options.effort * static_cast<double>(steps), 1e18));
  };
  // Little for a tiny problem, and at most some seconds' worth.
  int64_t tasks = 3 * chunks * problem.microBatches;
  int64_t steps = std::min<int64_t>(65'000'000 + 200 * tasks, kMostSteps);
  if (tasks < 1000)
    steps = std::min(steps, 600 * tasks * tasks);
  int64_t tenth = scale(steps) / 10;

  addPublished();
  if (isFree())
    addBalanced(2 * tenth);
  int64_t end = spent + 5 * tenth;
  tuneRules(end);
  explore(end);
  refine(3 * tenth);
  constexpr int64_t kTinyTasks = 48;
  if (tasks <= kTinyTasks)
    exhaust(scale(3'000'000));
}

std::optional<Solution> Search::run() {
  addUsual();
  if (pool.empty())
    return std::nullopt;
  if (options.effort > 0)
    improve();
  else
    polish(pool.front(), /*sweeps=*/2, /*heat=*/0);
  const Candidate &best = pool.front();
  return Solution{toSchedule(PassGraph(problem, best.placement), best.ordering),
                  best.getMakespan()};
}

std::optional<Solution> solve(const Problem &problem,
                              const SolverOptions &options) {
  return Search(problem, options).run();
}

} // namespace tuner::planning
