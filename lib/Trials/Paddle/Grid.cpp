// Lists the combinations of the dimensions.

#include "Trials/Paddle/Algorithms.h"
#include "Trials/Paddle/Rules.h"
#include "Trials/Text.h"

#include <algorithm>
#include <set>

namespace tuner::trials::paddle {

/// Past this, what the static rules prune is left out of the history.
constexpr size_t kMaxPrunedRows = 20'000;
constexpr size_t kMaxCombinations = 5'000'000;

void forEachCustom(const Config &config, Layout layout,
                   const std::function<void(const Layout &)> &visit) {
  layout.custom.assign(config.custom.size(), 0);
  while (true) {
    visit(layout);
    size_t index = layout.custom.size();
    while (index > 0 &&
           ++layout.custom[index - 1] == config.custom[index - 1].values.size())
      layout.custom[--index] = 0;
    if (index == 0)
      return;
  }
}

/// A value that the file lists counts even if it is not built in, so that a
/// rule can say what is wrong with it.
static std::vector<int64_t> select(const Allowed &allowed,
                                   std::vector<int64_t> values, bool falls) {
  if (!allowed.listed.empty())
    values = allowed.listed;
  else
    std::erase_if(values, [&](int64_t value) {
      return value < allowed.least || value > allowed.most;
    });
  std::ranges::sort(values);
  if (falls)
    std::ranges::reverse(values);
  return values;
}

static std::string spellList(const std::vector<int64_t> &values) {
  std::vector<std::string> words(values.size());
  std::ranges::transform(values, words.begin(), spell);
  return '[' + excerpt(join(words, ", ")) + ']';
}

namespace {

class Grid {
public:
  explicit Grid(Config &config)
      : config(config), gpus(config.cluster.countGpus()),
        layers(config.getSize("num_layers")) {
    bool fastest = config.startsWithFastest;
    std::vector<int64_t> degrees = listDivisors(gpus);
    std::vector<int64_t> depths = degrees;
    std::erase_if(depths, [&](int64_t pp) {
      int64_t nodes = config.cluster.nodes;
      return layers % pp != 0 ||
             (config.limitsPp && nodes > 1 && pp > nodes + 1);
    });
    mps = select(config.mp,
                 config.limitsMp ? listDivisors(config.cluster.gpusPerNode)
                                 : degrees,
                 !fastest);
    shardings = select(config.sharding, degrees, true);
    pps = select(config.pp, depths, true);
    dps = select(config.dp, degrees, false);
    stages = select(config.stage, {1, 2, 3}, !fastest);
    microBatches =
        select(config.microBatch, listDivisors(*config.globalBatch), fastest);
    vpps = select(config.vpp, listDivisors(layers), fastest);
  }

  std::vector<Candidate> list() && {
    auto keepDivisors = [&](std::vector<int64_t> values) {
      std::erase_if(values, [&](int64_t value) { return gpus % value != 0; });
      return values;
    };
    std::vector<int64_t> fittingShardings = keepDivisors(shardings);
    std::vector<int64_t> fittingPps = keepDivisors(pps);
    for (int64_t mp : keepDivisors(mps))
      for (int64_t sharding : fittingShardings)
        for (int64_t pp : fittingPps)
          if (int64_t rest = mp * sharding * pp;
              gpus % rest == 0 && std::ranges::binary_search(dps, gpus / rest))
            addBatches({.mp = mp,
                        .sharding = sharding,
                        .pp = pp,
                        .dp = gpus / rest,
                        .globalBatch = *config.globalBatch});
    if (candidates.empty())
      explainEmptiness();
    warn();
    return std::move(candidates);
  }

private:
  void addBatches(Layout layout) {
    fillsCluster = true;
    std::vector<int64_t> sizes = microBatches;
    std::vector<int64_t> chunks = vpps;
    std::erase_if(sizes, [&](int64_t size) {
      return layout.globalBatch % (size * layout.countReplicas()) != 0;
    });
    std::erase_if(chunks,
                  [&](int64_t vpp) { return layers % (layout.pp * vpp) != 0; });
    dividesBatch |= !sizes.empty();
    for (int64_t stage : stages) {
      layout.stage = stage;
      for (int64_t size : sizes) {
        layout.microBatch = size;
        for (int64_t vpp : chunks) {
          layout.vpp = vpp;
          addRecompute(layout);
        }
      }
    }
  }

  void addRecompute(Layout layout) {
    auto addGranularities = [&] {
      // Without recompute the granularity is moot, and is spelled `full`.
      if (config.granularities.empty() || layout.usesRecompute == false) {
        if (!config.granularities.empty())
          layout.granularity = Recompute::Full;
        return addRest(layout);
      }
      for (Recompute granularity : config.granularities) {
        layout.granularity = granularity;
        addRest(layout);
      }
    };
    if (config.recomputeSwitches.empty())
      addGranularities();
    for (bool isOn : config.recomputeSwitches) {
      layout.usesRecompute = isOn;
      addGranularities();
    }
  }

  void addRest(const Layout &start) {
    int64_t most = 0;
    if (start.pp > 1 && start.getRecompute() == Recompute::Full)
      most = layers / start.pp * std::ssize(config.refinedOperators);
    forEachCustom(config, start, [&](Layout layout) {
      for (int64_t count = 0; count <= most; ++count) {
        layout.refined = config.startsWithFastest ? most - count : count;
        add(layout);
      }
    });
  }

  /// Without sharding the stage is moot: the first that is valid stands for
  /// all.
  bool repeatsEarlierStage(Layout layout) const {
    int64_t own = layout.stage;
    if (layout.sharding > 1 || own == stages.front())
      return false;
    for (int64_t stage : stages) {
      layout.stage = stage;
      if (!checkLayout(config, layout))
        return stage != own;
    }
    return true;
  }

  void add(const Layout &layout) {
    if (++combinations > kMaxCombinations || candidates.size() > kMaxCandidates)
      fail("{}: the dimensions make more than {} candidates, or {} with the "
           "pruned ones; list fewer values",
           config.path.string(), kMaxCandidates, kMaxCombinations);
    if (repeatsEarlierStage(layout))
      return;
    std::optional<Pruning> pruning = checkLayout(config, layout);
    if (!pruning || ++pruned <= kMaxPrunedRows)
      candidates.push_back({layout, std::move(pruning)});
  }

  [[noreturn]] void explainEmptiness() const {
    std::string start = config.path.string() + ": there is no candidate";
    if (!fillsCluster)
      fail("{}: no product of dp_degree {}, mp_degree {}, pp_degree {} and "
           "sharding_degree {} is the number of GPUs, {}",
           start, spellList(dps), spellList(mps), spellList(pps),
           spellList(shardings), gpus);
    if (stages.empty())
      fail("{}: sharding_stage allows none of 1, 2 and 3", start);
    if (!dividesBatch)
      fail("{}: no micro_batch_size {} times dp_degree and sharding_degree "
           "divides global_batch_size {}",
           start, spellList(microBatches), *config.globalBatch);
    fail("{}: no pp_degree {} times vpp_degree {} divides num_layers {} in a "
         "layout that fits the GPUs and the batch",
         start, spellList(pps), spellList(vpps), layers);
  }

  void warn() {
    if (pruned > kMaxPrunedRows)
      config.warnings.push_back(
          fillIn("the history lists {} of the {} candidates that the static "
                 "rules prune",
                 kMaxPrunedRows, pruned));
    auto check = [&](const char *key, const Allowed &allowed, auto member) {
      std::set<int64_t> unused(allowed.listed.begin(), allowed.listed.end());
      for (const Candidate &candidate : candidates)
        unused.erase(candidate.layout.*member);
      if (!unused.empty())
        config.warnings.push_back(
            fillIn("no layout that divides the GPUs, the batch and the layers "
                   "has a {} in {}",
                   key, spellList({unused.begin(), unused.end()})));
    };
    check("dp_degree", config.dp, &Layout::dp);
    check("mp_degree", config.mp, &Layout::mp);
    check("pp_degree", config.pp, &Layout::pp);
    check("vpp_degree", config.vpp, &Layout::vpp);
    check("sharding_degree", config.sharding, &Layout::sharding);
    check("micro_batch_size", config.microBatch, &Layout::microBatch);
  }

  Config &config;
  int64_t gpus, layers;
  std::vector<int64_t> mps, shardings, pps, dps, stages, microBatches, vpps;
  std::vector<Candidate> candidates;
  size_t combinations = 0, pruned = 0;
  bool fillsCluster = false, dividesBatch = false;
};

} // namespace

std::vector<Candidate> listGrid(Config &config) {
  if (!config.getSize("num_layers"))
    fail("{}: 'model_cfg.num_layers' is missing", config.path.string());
  return Grid(config).list();
}

} // namespace tuner::trials::paddle
