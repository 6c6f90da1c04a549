// `dp_estimation`: judges the layouts of a large cluster by one replica of
// each.

#include "Trials/Attempt.h"
#include "Trials/Paddle/Algorithms.h"
#include "Trials/Paddle/Rules.h"
#include "Trials/Registry.h"
#include "Trials/Text.h"

#include <algorithm>
#include <set>
#include <utility>

namespace tuner::trials::paddle {

static std::string getColumn(const Config &config, double bandwidth,
                             bool isPerDevice, bool overlaps) {
  return fillIn("{}{}bw_{}_{}", isPerDevice ? "unified_" : "",
                overlaps ? "overlap_" : "", printNumber(bandwidth),
                config.objective.metric);
}

/// The columns by which a replica is ranked: the first that it has.
static std::vector<std::string> listRankingColumns(const Config &config) {
  if (!config.conversion)
    return {config.objective.metric};
  const Conversion &conversion = *config.conversion;
  return {
      getColumn(config, conversion.bandwidths[0], conversion.isPerDevice, true),
      getColumn(config, conversion.bandwidths[0], conversion.isPerDevice,
                false)};
}

storage::Table rankEstimates(const Config &config, storage::Table history) {
  double sign = config.objective.direction == Direction::Minimize ? 1 : -1;
  std::multimap<double, storage::Table::Row> ranked;
  for (const storage::Table::Row &row : history.rows) {
    for (const std::string &column : listRankingColumns(config)) {
      std::optional<double> estimate =
          parseNumber(history.getCell(row, column));
      if (estimate && history.getCell(row, "sharding_overlap").empty()) {
        ranked.emplace(sign * *estimate, row);
        break;
      }
    }
  }
  history.rows.clear();
  for (auto &[estimate, row] : ranked)
    history.rows.push_back(std::move(row));
  return history;
}

namespace {

/// The two overlap trials of a replica follow it among the candidates.
class Estimation : public Algorithm {
public:
  Estimation(const Config &config, const Search &search)
      : config(config), order(getAlgorithm("grid")(search)) {}

  Decision decide(const Search &search) override {
    Decision decision = order->decide(search);
    for (const Trial &trial : search.trials)
      for (auto &[column, figure] : estimate(search, trial))
        decision.notes.push_back(
            {trial.candidate, column, printNumber(figure)});
    return decision;
  }

  std::optional<size_t> pickWinner(const Search &search) const override {
    // The default choice, among trials that are scored by their estimates.
    Search estimated{.objective = search.objective, .trials = search.trials};
    for (Trial &trial : estimated.trials) {
      std::map<std::string, double> figures = estimate(search, trial);
      if (!config.conversion && isReplica(search, trial.candidate) &&
          trial.score)
        continue;
      std::vector<std::string> columns = listRankingColumns(config);
      auto column = std::ranges::find_if(columns, [&](const std::string &name) {
        return figures.contains(name);
      });
      if (column == columns.end())
        trial.fate = Fate::Skipped;
      else
        trial.score = figures[*column];
    }
    std::optional<size_t> winner = Algorithm::pickWinner(estimated);
    return winner ? winner : Algorithm::pickWinner(search);
  }

private:
  static bool isReplica(const Search &search, size_t candidate) {
    return search.getCell(candidate, "sharding_overlap").empty();
  }

  /// The metric with overlap over that without.
  static std::optional<double> findGain(const Search &search, size_t replica) {
    auto getScore = [&](size_t candidate) -> std::optional<double> {
      if (candidate >= search.standings.size() || isReplica(search, candidate))
        return std::nullopt;
      std::optional<size_t> trial = search.standings[candidate].trial;
      return trial ? search.trials[*trial].score : std::nullopt;
    };
    std::optional<double> off = getScore(replica + 1);
    std::optional<double> on = getScore(replica + 2);
    return off > 0 && on ? std::optional(*on / *off) : std::nullopt;
  }

  std::map<std::string, double> estimate(const Search &search,
                                         const Trial &trial) const {
    if (!config.conversion || !trial.score ||
        !isReplica(search, trial.candidate))
      return {};
    double step = config.objective.metric == kStepTime ? *trial.score : 0;
    if (trial.readings.contains(kStepTime))
      step = trial.readings.at(kStepTime);
    if (step <= 0)
      return {};

    const Conversion &conversion = *config.conversion;
    bool isRate = config.objective.direction == Direction::Maximize;
    auto scale = [&](double figure, double slowdown) {
      return isRate ? figure / slowdown : figure * slowdown;
    };
    double gpus = *parseNumber(search.getCell(trial.candidate, "num_gpus"));
    std::optional<double> gain = findGain(search, trial.candidate);
    std::map<std::string, double> figures;
    for (double bandwidth : conversion.bandwidths) {
      double transfer = conversion.billionsOfParameters *
                        (conversion.usesAmp ? 6 : 4) / bandwidth;
      auto add = [&](bool isPerDevice, double figure) {
        figures[getColumn(config, bandwidth, isPerDevice, false)] = figure;
        if (gain)
          figures[getColumn(config, bandwidth, isPerDevice, true)] =
              figure * *gain;
      };
      double figure = scale(*trial.score, (step + transfer) / step);
      add(false, figure);
      if (conversion.isPerDevice)
        add(true, scale(figure, gpus));
    }
    return figures;
  }

  const Config &config;
  std::unique_ptr<Algorithm> order;
};

} // namespace

static std::vector<Candidate> listLargeGrid(Config &config) {
  int64_t perNode = config.cluster.gpusPerNode;
  if (config.estimatedGpus == 0 || config.estimatedGpus % perNode != 0)
    fail("{}: dp_estimation needs 'search_algo.estimated_num_gpus', a multiple "
         "of a node's {} GPUs",
         config.path.string(), perNode);
  Config large = config;
  large.cluster.nodes = config.estimatedGpus / perNode;
  large.dp = {{1}};
  std::vector<Candidate> candidates = listGrid(large);
  estimateMemory(large, candidates);
  config.warnings = large.warnings;
  // Layouts that differ in their stage share a replica, which is tried if any
  // of them is valid.
  std::vector<Candidate> sorted;
  for (bool isPruned : {false, true})
    std::ranges::copy_if(candidates, std::back_inserter(sorted),
                         [&](const Candidate &candidate) {
                           return candidate.pruning.has_value() == isPruned;
                         });
  return sorted;
}

/// The overlap trials only refine the result of their replica.
static std::optional<Pruning> pruneOverlap(const Search &search,
                                           size_t candidate) {
  std::string_view overlaps = search.getCell(candidate, "sharding_overlap");
  if (overlaps.empty())
    return std::nullopt;
  size_t replica = candidate - (overlaps == "True" ? 2 : 1);
  if (search.isPending(replica) || search.standings[replica].fate == Fate::Ok)
    return std::nullopt;
  return Pruning{
      "history of sharding_overlap",
      fillIn("its replica, candidate {}, has no result", replica + 1)};
}

Plan planEstimation(Config &config) {
  const Cluster &cluster = config.cluster;
  Plan plan{.runsReplicas = true};
  auto add = [&](Candidate candidate, int64_t replicas) {
    const Layout &layout = candidate.layout;
    int64_t nodes = (layout.countGpus() - 1) / cluster.gpusPerNode + 1;
    if (!candidate.pruning && nodes > cluster.nodes)
      candidate.pruning = {"dp_estimation",
                           fillIn("a replica needs {} nodes, and there are {}",
                                  nodes, cluster.nodes)};
    candidate.cells.insert(
        candidate.cells.end(),
        {{"estimated_dp_degree", spell(replicas)},
         {"num_gpus", spell(layout.countGpus())},
         {"nodes", spell(nodes)},
         {"sharding_overlap",
          layout.overlaps ? Setting::from(*layout.overlaps).text : ""}});
    plan.candidates.push_back(std::move(candidate));
  };

  std::set<Layout> seen;
  for (Candidate &candidate : listLargeGrid(config)) {
    Layout &layout = candidate.layout;
    int64_t replicas = std::exchange(layout.sharding, 1);
    layout.stage = 1;
    layout.globalBatch /= replicas;
    if (!seen.insert(layout).second)
      continue;
    add(candidate, replicas);
    layout.sharding = cluster.countGpus() / layout.countGpus();
    if (candidate.pruning || config.overlaps.empty() || layout.sharding < 2)
      continue;
    layout.globalBatch *= layout.sharding;
    for (bool overlaps : {false, true}) {
      layout.overlaps = overlaps;
      add(candidate, replicas);
    }
  }
  plan.rules = makeHistoryRules(config, plan.candidates);
  plan.rules.emplace_back(pruneOverlap);
  plan.makeAlgorithm = [&config](const Search &search) {
    return std::make_unique<Estimation>(config, search);
  };
  return plan;
}

} // namespace tuner::trials::paddle
