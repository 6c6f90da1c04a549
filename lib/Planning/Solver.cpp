// Keeps a pool with the best schedule for each of some placements. It fills the
// pool with quick trials of placements and list policies, and then anneals ever
// fewer of its schedules for ever longer.

#include "tuner/Planning/Solver.h"

#include "Planning/Annealer.h"
#include "Planning/Placements.h"
#include "Planning/Seeds.h"
#include "Planning/StageBound.h"

#include <algorithm>
#include <utility>

namespace tuner::planning {
namespace {

struct Candidate {
  Placement placement;
  ListPolicy policy;
  Ordering ordering;
  /// For this placement.
  int64_t bound = 0;
};

/// A step is about the work of timing one task.
class Search {
public:
  Search(const Problem &problem, const SolverOptions &options)
      : problem(problem), options(options),
        tasks(3 * std::ssize(problem.chunks) * problem.microBatches) {}

  std::optional<Solution> run();

private:
  bool isFree() const { return options.placements.empty(); }
  bool isSolved() const { return getRecord() <= goal; }
  int64_t getRecord() const {
    return pool.empty() ? kNever : pool.front().ordering.makespan;
  }

  void admit(Candidate candidate);
  void tryOut(const Placement &placement, std::span<const ListPolicy> policies);
  void seed();
  void addPublished();
  void addBalanced(int64_t steps);
  void explore(int64_t steps);
  void refine(int64_t steps);

  const Problem &problem;
  const SolverOptions &options;
  int64_t tasks;
  int64_t goal = 0;
  int64_t spent = 0;
  /// The fastest is the first.
  std::vector<Candidate> pool;
  Random random;
};

} // namespace

constexpr size_t kPoolSize = 16;

/// The steps of making and bounding a placement, for each chunk.
constexpr int64_t kPlacingSteps = 2;

void Search::admit(Candidate candidate) {
  auto rival =
      std::ranges::find(pool, candidate.placement, &Candidate::placement);
  if (rival != pool.end()) {
    if (rival->ordering.makespan < candidate.ordering.makespan)
      return;
    pool.erase(rival);
  }
  auto place = std::ranges::lower_bound(
      pool, candidate.ordering.makespan, {},
      [](const Candidate &each) { return each.ordering.makespan; });
  pool.insert(place, std::move(candidate));
  if (pool.size() > kPoolSize)
    pool.pop_back();
}

void Search::tryOut(const Placement &placement,
                    std::span<const ListPolicy> policies) {
  int64_t kSweeps = 4;
  spent += kPlacingSteps * std::ssize(placement);
  PassGraph graph(problem, placement);
  if (graph.getShortage() > 0)
    return;
  int64_t bound = std::ranges::max(boundStages(graph));
  for (const ListPolicy &policy : policies) {
    if (bound >= getRecord())
      return;
    Ordering ordering = scheduleByList(graph, policy);
    spent += tasks;
    if (options.effort > 0) {
      ordering =
          anneal(graph, std::move(ordering), {kSweeps, 0, bound}, random);
      spent += (kSweeps + 1) * tasks;
    }
    admit({placement, policy, std::move(ordering), bound});
  }
}

void Search::seed() {
  for (const Placement &placement : options.placements)
    tryOut(placement, kUsualPolicies);
  if (!isFree())
    return;
  for (const Placement &placement : listUsualPlacements(problem))
    tryOut(normalize(problem, placement), kUsualPolicies);
  if (!pool.empty())
    return;
  // Few placements fit, if any.
  constexpr int64_t kMostListed = 20'000;
  constexpr int64_t kPackingSteps = 2'000'000;
  int64_t chunks = std::ssize(problem.chunks);
  std::vector<Placement> placements = listAllPlacements(problem, kMostListed);
  if (placements.empty())
    placements = {balance(problem, listUsualPlacements(problem).back(),
                          kPackingSteps / chunks, random)};
  for (const Placement &placement : placements)
    if (pool.empty())
      tryOut(normalize(problem, placement), kUsualPolicies);
}

void Search::addPublished() {
  for (auto &[placement, ordering] : listPublishedOrderings(problem)) {
    if (!isFree() && std::ranges::count(options.placements, placement) == 0)
      continue;
    int64_t bound =
        std::ranges::max(boundStages(PassGraph(problem, placement)));
    admit({placement, kUsualPolicies[0], std::move(ordering), bound});
  }
}

void Search::addBalanced(int64_t steps) {
  int64_t chunks = std::ssize(problem.chunks);
  int64_t moves =
      std::min<int64_t>(steps / (kPlacingSteps * chunks), 40 * chunks * chunks);
  for (int64_t end = spent + steps; spent < end && !isSolved();) {
    Placement start =
        pool[random.draw(1 + random.draw(std::ssize(pool)))].placement;
    spent += moves * kPlacingSteps * chunks;
    tryOut(normalize(problem, balance(problem, start, moves, random)),
           kUsualPolicies);
  }
}

static void perturb(ListPolicy &policy, Random &random) {
  auto redraw = [&](int32_t &field, int32_t least, int32_t most) {
    if (random.draw(4) == 0)
      field = least + random.draw(most - least);
  };
  redraw(policy.fill, 70, 150);
  redraw(policy.padding, 0, 800);
  redraw(policy.rounding, 0, 100);
  redraw(policy.period, 0, 600);
  redraw(policy.forwardLead, 0, 125 << random.draw(7));
  redraw(policy.weightLag, 0, 500 << random.draw(7));
  redraw(policy.patience, 0, 100);
}

void Search::explore(int64_t steps) {
  for (int64_t end = spent + steps; spent < end && !isSolved();) {
    const Candidate &parent =
        pool[random.draw(1 + random.draw(std::ssize(pool)))];
    Placement placement = parent.placement;
    ListPolicy policy = parent.policy;
    if (isFree() && random.draw(100) < 85) {
      do
        perturb(placement, random);
      while (random.draw(3) == 0);
      placement = normalize(problem, std::move(placement));
    }
    if (placement == parent.placement || random.draw(4) == 0)
      perturb(policy, random);
    tryOut(placement, {&policy, 1});
  }
}

void Search::refine(int64_t steps) {
  for (int64_t rounds = std::bit_width(pool.size()); rounds > 0 && !isSolved();
       --rounds) {
    std::vector<Candidate> entrants = std::exchange(pool, {});
    int64_t record = entrants.front().ordering.makespan;
    entrants.erase(std::remove_if(entrants.begin() + 1, entrants.end(),
                                  [&](const Candidate &each) {
                                    return each.bound >= record;
                                  }),
                   entrants.end());
    entrants.resize(std::min(entrants.size(), size_t{1} << (rounds - 1)));
    int64_t sweeps = steps / rounds / std::ssize(entrants) / tasks;
    steps -= steps / rounds;
    for (Candidate &entrant : entrants) {
      entrant.ordering = anneal(
          PassGraph(problem, entrant.placement), std::move(entrant.ordering),
          {sweeps, 0.1, std::max(goal, entrant.bound)}, random);
      admit(std::move(entrant));
    }
  }
}

std::optional<Solution> Search::run() {
  seed();
  if (pool.empty())
    return std::nullopt;
  if (options.effort > 0) {
    goal = findLowerBound(problem, options.placements);
    auto steps = static_cast<int64_t>(
        options.effort * static_cast<double>(std::min({300 * tasks * tasks,
                                                       40'000'000 + 300 * tasks,
                                                       int64_t{100'000'000}})));
    addPublished();
    if (isFree())
      addBalanced(steps * .15);
    explore(steps * .45);
    refine(steps * .4);
  }
  const Candidate &best = pool.front();
  return Solution{toSchedule(PassGraph(problem, best.placement), best.ordering),
                  best.ordering.makespan};
}

std::optional<Solution> solve(const Problem &problem,
                              const SolverOptions &options) {
  return Search(problem, options).run();
}

} // namespace tuner::planning
