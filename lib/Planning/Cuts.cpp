// A local search. It first evens out the stages' work, which is quick to judge,
// and then judges each move by a list schedule within the memory that is left.

#include "tuner/Planning/Cuts.h"

#include "Planning/Random.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace tuner::planning {
namespace {

/// Between two levels of recompute, a chunk's blocks go over in this many
/// steps.
constexpr size_t kSteps = 8;

struct State {
  /// With the end of the chain.
  std::vector<size_t> starts;
  /// For each chunk, its level of recompute times `kSteps`.
  std::vector<size_t> rungs;
  std::vector<bool> isWhole;
};

/// Memory that is lacking counts before any time.
using Score = std::pair<double, double>;

class CutSearch {
public:
  CutSearch(const Chain &chain, const CutOptions &options,
            std::vector<int32_t> placement)
      : chain(chain), options(options), placement(std::move(placement)),
        chunks(this->placement.size()), work(1),
        topRung(chain.blocks.empty() ? 0
                                     : kSteps * chain.blocks[0].levels.size()) {
    for (const LinkCost &link : chain.links)
      work.push_back(work.back() + 1 +
                     static_cast<double>(link.forward + link.backward));
  }

  Cutting run() {
    State state{{}, std::vector<size_t>(chunks), std::vector<bool>(chunks)};
    for (size_t chunk = 0; chunk <= chunks; ++chunk)
      state.starts.push_back(
          findNearest(work.back() * static_cast<double>(chunk) /
                      static_cast<double>(chunks)));
    separate(state.starts);
    state = improve(state, 400 * chunks, [&](const State &each) {
      return Score(0, measureImbalance(each));
    });

    // A move's time is about linear in the tasks, and each number of chunks has
    // its own search.
    constexpr double kTasks = 4e6;
    constexpr double kMovesForEachChunk = 100;
    auto size = static_cast<double>(chunks);
    double moves = std::min(kTasks / (3 * size * options.shape.microBatches *
                                      std::max(options.shape.chunks, 2)),
                            kMovesForEachChunk * size);
    auto judge = [&](const State &each) {
      Cutting cutting = describe(each);
      return Score(cutting.shortage, cutting.time);
    };
    state = improve(chooseUniform(state, judge),
                    static_cast<size_t>(options.effort * moves), judge);
    Cutting best = describe(state, /*isFinal=*/true);
    if (best.shortage > 0)
      best.schedule = orderOneAtATime(placement, options.shape.microBatches);
    return best;
  }

private:
  size_t draw(size_t count) { return random.draw(static_cast<int64_t>(count)); }

  /// The cut with about this much work before it.
  size_t findNearest(double amount) const {
    auto above = std::lower_bound(work.begin() + 1, work.end() - 1, amount);
    return above - work.begin() -
           (amount - above[-1] < *above - amount ? 1 : 0);
  }

  /// Gives each chunk a link.
  void separate(std::vector<size_t> &starts) const {
    starts.front() = 0;
    starts.back() = chain.links.size();
    for (size_t chunk = 1; chunk < chunks; ++chunk)
      starts[chunk] = std::max(starts[chunk], starts[chunk - 1] + 1);
    for (size_t chunk = chunks - 1; chunk > 0; --chunk)
      starts[chunk] = std::min(starts[chunk], starts[chunk + 1] - 1);
  }

  double measureImbalance(const State &state) const {
    constexpr double kChunkWeight = 0.1;
    std::vector<double> loads(options.shape.stages);
    double squares = 0;
    for (size_t chunk = 0; chunk < chunks; ++chunk) {
      double load = work[state.starts[chunk + 1]] - work[state.starts[chunk]];
      loads[placement[chunk]] += load;
      squares += kChunkWeight * load * load;
    }
    for (double load : loads)
      squares += load * load;
    return squares;
  }

  /// Moves a run of cuts by the same work, which one chunk thus hands another.
  void shiftCuts(std::vector<size_t> &starts) {
    size_t first = 1 + draw(chunks - 1);
    size_t last = draw(2) == 0 ? first : first + draw(chunks - first);
    size_t distance = 1 + draw(1 + draw(1 + (chain.links.size() / chunks / 2)));
    size_t moved = draw(2) == 0
                       ? starts[first] - std::min(distance, starts[first])
                       : std::min(starts[first] + distance, chain.links.size());
    if (!chain.blocks.empty() && draw(4) == 0) {
      auto block =
          std::ranges::lower_bound(chain.blocks, moved, {}, &BlockCost::begin);
      moved = block == chain.blocks.end() ? moved : block->begin;
    }
    double amount = work[moved] - work[starts[first]];
    for (size_t cut = first; cut <= last; ++cut)
      starts[cut] = findNearest(work[starts[cut]] + amount);
    separate(starts);
  }

  void change(State &state) {
    size_t chunk = draw(chunks);
    size_t kind = draw(topRung > 0 ? 12 : 8);
    if (kind >= 8) {
      size_t step = 1 + draw(kSteps);
      size_t &rung = state.rungs[chunk];
      rung = kind % 2 == 0 ? rung - std::min(step, rung)
                           : std::min(rung + step, topRung);
    } else if (kind == 0 || chunks == 1 || chunks == chain.links.size()) {
      state.isWhole[chunk].flip();
    } else {
      shiftCuts(state.starts);
    }
  }

  /// At first it accepts moves that are a little worse.
  template <typename Judge>
  State improve(State state, size_t moves, Judge judge) {
    constexpr double kTolerance = 0.002;
    State best = state;
    Score current = judge(state);
    Score record = current;
    for (size_t left = moves; left > 0; --left) {
      State next = state;
      change(next);
      Score score = judge(next);
      double slack =
          kTolerance * static_cast<double>(left) / static_cast<double>(moves);
      if (score > Score(current.first, record.second * (1 + slack)))
        continue;
      state = std::move(next);
      current = score;
      if (score < record)
        std::tie(best, record) = std::tie(state, score);
    }
    return best;
  }

  /// The best of the choices in which all chunks do the same.
  template <typename Judge>
  State chooseUniform(State state, Judge judge) const {
    std::vector<State> choices;
    for (size_t rung = 0; rung <= topRung; rung += kSteps / 2) {
      for (bool isWhole : {false, true}) {
        state.rungs.assign(chunks, rung);
        state.isWhole.assign(chunks, isWhole);
        choices.push_back(state);
      }
    }
    return std::ranges::min(choices, {}, judge);
  }

  LinkCost sumLinks(size_t begin, size_t end, bool isWhole) const {
    LinkCost sum;
    for (const LinkCost &link :
         std::span(chain.links).subspan(begin, end - begin)) {
      sum.forward += link.forward;
      sum.backwardInput += isWhole ? link.backward : link.backwardInput;
      sum.backwardWeight += isWhole ? 0 : link.backwardWeight;
      sum.activation += link.activation;
      sum.stash += isWhole ? 0 : link.stash;
      sum.transfer = link.transfer;
      sum.sent = link.sent;
      sum.resident += link.resident;
      sum.workspace =
          std::max(sum.workspace, link.workspace + (isWhole ? link.stash : 0));
      sum.once += link.once;
    }
    return sum;
  }

  /// Also enters the levels of the chunk's blocks, of which the earliest
  /// recompute the most.
  LinkCost sumChunk(const State &state, size_t chunk,
                    std::vector<size_t> &levels) const {
    size_t begin = state.starts[chunk];
    size_t end = state.starts[chunk + 1];
    bool isWhole = state.isWhole[chunk];
    LinkCost sum = sumLinks(begin, end, isWhole);
    if (chunk + 1 < chunks && placement[chunk + 1] != placement[chunk])
      sum.activation += sum.sent;
    auto first =
        std::ranges::lower_bound(chain.blocks, begin, {}, &BlockCost::begin);
    auto last = std::ranges::upper_bound(first, chain.blocks.end(), end, {},
                                         &BlockCost::end);
    size_t rung = state.rungs[chunk];
    for (auto block = first; block != last; ++block) {
      bool isRaised =
          (block - first) * kSteps < (rung % kSteps) * (last - first);
      size_t level = (rung / kSteps) + (isRaised ? 1 : 0);
      levels[block - chain.blocks.begin()] = level;
      if (level == 0)
        continue;
      const BlockCost::Level &added = block->levels[level - 1];
      sum.backwardInput =
          std::max<int64_t>(sum.backwardInput + added.backward, 0);
      sum.activation = std::max<int64_t>(sum.activation + added.activation, 0);
      sum.stash = isWhole ? 0 : std::max<int64_t>(sum.stash + added.stash, 0);
      sum.workspace = std::max(sum.workspace, added.workspace);
    }
    return sum;
  }

  /// A list schedule fills whatever memory there is. This takes from each stage
  /// what gains no time, which leaves room for the errors of our sums.
  void trim(Problem problem, Solution &solution) const {
    constexpr int kBisections = 7;
    int64_t goal = solution.makespan;
    std::vector<int64_t> peaks =
        simulate(problem, solution.schedule).peakMemory;
    for (size_t stage = peaks.size(); stage-- > 0;) {
      int64_t &memory = problem.stages[stage].memory;
      int64_t enough = memory;
      int64_t low = 0;
      int64_t high = peaks[stage];
      for (int left = kBisections; left > 0; --left) {
        memory = std::midpoint(low, high);
        std::optional<Solution> leaner = solve(problem, {0, {placement}});
        if (leaner && leaner->makespan <= goal) {
          solution = std::move(*leaner);
          enough = high = memory;
        } else {
          low = memory;
        }
      }
      memory = enough;
    }
  }

  Cutting describe(const State &state, bool isFinal = false) const {
    Cutting cutting{{state.starts.begin(), state.starts.end() - 1},
                    placement,
                    state.isWhole,
                    std::vector<size_t>(chain.blocks.size())};
    Problem problem{.microBatches = options.shape.microBatches};
    // Here `activation` is the sum so far, and `stash` the most at any time.
    std::vector<LinkCost> stages(options.shape.stages);
    for (size_t chunk = 0; chunk < chunks; ++chunk) {
      LinkCost cost = sumChunk(state, chunk, cutting.levels);
      problem.chunks.push_back(static_cast<const ChunkCost &>(cost));
      LinkCost &stage = stages[placement[chunk]];
      stage.stash =
          std::max(stage.stash,
                   stage.activation + std::max(cost.activation, cost.stash));
      stage.activation += cost.activation;
      stage.resident += cost.resident;
      stage.workspace = std::max(stage.workspace, cost.workspace);
      stage.once += cost.once;
    }
    int64_t once = 0;
    for (const LinkCost &stage : stages) {
      int64_t room = options.memoryLimit - stage.resident - stage.workspace;
      problem.stages.push_back({room});
      cutting.shortage = std::max(cutting.shortage, stage.stash - room);
      once = std::max(once, stage.once);
    }
    if (cutting.shortage > 0)
      return cutting;
    Solution solution = solve(problem, {0, {placement}}).value();
    if (isFinal && options.effort > 0)
      trim(problem, solution);
    cutting.schedule = std::move(solution.schedule);
    cutting.time = solution.makespan + once;
    return cutting;
  }

  const Chain &chain;
  const CutOptions &options;
  std::vector<int32_t> placement;
  size_t chunks;
  /// Before each cut.
  std::vector<double> work;
  size_t topRung;
  Random random;
};

} // namespace

std::vector<Cutting> searchCuts(const Chain &chain, const CutOptions &options) {
  std::vector<Cutting> cuttings;
  int32_t stages = options.shape.stages;
  for (int32_t each = 1; each <= options.shape.chunks; ++each) {
    int64_t spare = std::ssize(chain.links) - (int64_t{stages} * each);
    if (spare < 0 || (options.keepsLinks && spare > 0))
      continue;
    std::vector<int32_t> looped = placeLooped(stages, each);
    cuttings.push_back(CutSearch(chain, options, looped).run());
    if (std::vector<int32_t> v = placeInV(stages, each);
        v != looped && !options.isLooped)
      cuttings.push_back(CutSearch(chain, options, v).run());
  }
  std::ranges::sort(cuttings, {}, [](const Cutting &cutting) {
    return std::tuple(cutting.shortage, cutting.time, cutting.placement.size(),
                      cutting.placement);
  });
  return cuttings;
}

Schedule orderOneAtATime(const std::vector<int32_t> &placement,
                         int32_t microBatches) {
  Schedule schedule(std::ranges::max(placement) + 1);
  auto chunks = static_cast<int32_t>(placement.size());
  for (int32_t microBatch = 0; microBatch < microBatches; ++microBatch) {
    for (int32_t chunk = 0; chunk < chunks; ++chunk)
      schedule[placement[chunk]].push_back({chunk, Work::Forward, microBatch});
    for (int32_t chunk = chunks; chunk-- > 0;)
      for (Work work : {Work::BackwardInput, Work::BackwardWeight})
        schedule[placement[chunk]].push_back({chunk, work, microBatch});
  }
  return schedule;
}

Schedule joinBackward(Schedule schedule, const std::vector<bool> &isWhole) {
  for (std::vector<Task> &tasks : schedule) {
    std::erase_if(tasks, [&](Task task) {
      return isWhole[task.chunk] && task.work == Work::BackwardWeight;
    });
    for (Task &task : tasks)
      if (isWhole[task.chunk] && task.work == Work::BackwardInput)
        task.work = Work::Backward;
  }
  return schedule;
}

} // namespace tuner::planning
