#include "Trials/Registry.h"
#include "Trials/Text.h"

namespace tuner::trials {

bool Objective::admits(const Trial &trial) const {
  return trial.fate == Fate::Ok && (!memoryCeilingGiB || !trial.peakMemoryGiB ||
                                    *trial.peakMemoryGiB < *memoryCeilingGiB);
}

std::string_view Search::getCell(size_t candidate,
                                 std::string_view column) const {
  return candidates.getCell(candidates.rows[candidate], column);
}

std::optional<size_t> Algorithm::pickWinner(const Search &search) const {
  const Objective &objective = search.objective;
  auto beats = [&](const Trial &lhs, const Trial &rhs) {
    if (objective.admits(lhs) != objective.admits(rhs))
      return objective.admits(lhs);
    return objective.admits(lhs) ? objective.isBetter(*lhs.score, *rhs.score)
                                 : lhs.peakMemoryGiB < rhs.peakMemoryGiB;
  };
  std::optional<size_t> winner;
  for (size_t index = 0; index < search.trials.size(); ++index)
    if (search.trials[index].fate == Fate::Ok &&
        (!winner || beats(search.trials[index], search.trials[*winner])))
      winner = index;
  return winner;
}

namespace {

class InOrder : public Algorithm {
public:
  Decision decide(const Search &search) override {
    for (; next < search.standings.size(); ++next)
      if (search.isPending(next))
        return {next};
    return {};
  }

private:
  size_t next = 0;
};

struct Registry {
  std::map<std::string, AlgorithmFactory> algorithms = {
      {"grid", [](const Search &) { return std::make_unique<InOrder>(); }}};
  std::map<std::string, PruneRule> rules;
};

} // namespace

static Registry &getRegistry() {
  static Registry registry;
  return registry;
}

void registerAlgorithm(const std::string &name, AlgorithmFactory factory) {
  if (!getRegistry().algorithms.emplace(name, std::move(factory)).second)
    fail("an algorithm named '{}' is already registered", name);
}

void registerPruneRule(const std::string &name, PruneRule rule) {
  auto named = [name, rule = std::move(rule)](const Search &search,
                                              size_t candidate) {
    std::optional<Pruning> pruning = rule(search, candidate);
    if (pruning && pruning->rule.empty())
      pruning->rule = name;
    return pruning;
  };
  if (!getRegistry().rules.emplace(name, std::move(named)).second)
    fail("a prune rule named '{}' is already registered", name);
}

bool hasAlgorithm(const std::string &name) {
  return getRegistry().algorithms.contains(name);
}

AlgorithmFactory getAlgorithm(const std::string &name) {
  if (hasAlgorithm(name))
    return getRegistry().algorithms.at(name);
  std::vector<std::string> names;
  for (const auto &[known, factory] : getRegistry().algorithms)
    names.push_back(known);
  fail("unknown algorithm '{}'; choose from {} or, with a Paddle "
       "configuration, dp_estimation, gbs, customize",
       excerpt(name), join(names, ", "));
}

std::vector<PruneRule> getPruneRules() {
  std::vector<PruneRule> rules;
  for (const auto &[name, rule] : getRegistry().rules)
    rules.push_back(rule);
  return rules;
}

} // namespace tuner::trials
