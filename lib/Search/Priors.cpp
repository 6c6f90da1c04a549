#include "Search/Priors.h"

#include "llvm/ADT/StringExtras.h"

using namespace tuner;
using namespace tuner::search;

Priors::Priors(const trials::Search &search, CaseReader &reader,
               const Constants &constants)
    : constants(constants), priors(search.candidates.rows.size()) {
  predict(search, reader);
  for (size_t column : llvm::seq(search.candidates.columns.size()))
    addDimension(search.candidates, column);
}

static Prior makePrior(Case each, Estimate estimate,
                       trials::Direction direction) {
  // Far below any limit.
  constexpr double kEmpty = -10;
  Prior prior{.isPredicted = true,
              .cost = std::log(estimate.stepSeconds),
              .fullness = kEmpty};
  if (direction == trials::Direction::Maximize)
    prior.cost -= std::log(each.job.globalBatch);
  if (std::optional<double> room = each.job.device.memory) {
    prior.leeway = std::log(estimate.getPeakBytes() / estimate.leanBytes) / 2;
    prior.fullness = std::log(estimate.leanBytes / *room) + prior.leeway;
  }
  prior.known = std::move(each);
  prior.estimate = std::move(estimate);
  return prior;
}

void Priors::predict(const trials::Search &search, CaseReader &reader) {
  constexpr double kUnknownFullness = -0.5;
  MLIRContext &context = reader.getContext();
  std::string firstFault;
  std::vector<double> costs;
  {
    ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
      if (firstFault.empty() &&
          diagnostic.getSeverity() == DiagnosticSeverity::Error)
        firstFault = diagnostic.str();
    });
    for (auto [index, prior] : llvm::enumerate(priors)) {
      auto cells = [&](StringRef column) -> StringRef {
        return search.getCell(index, column);
      };
      FailureOr<Case> each = reader.read(cells, UnknownLoc::get(&context));
      if (double seconds = 0; failed(each)) {
        if (llvm::to_float(cells("predicted_step_time_s"), seconds) &&
            std::isnormal(seconds) && seconds > 0) {
          prior = {.isPredicted = true,
                   .cost = std::log(seconds),
                   .fullness = kUnknownFullness};
          costs.push_back(prior.cost);
        }
        continue;
      }
      each->job.constants = &constants;
      if (FailureOr<Estimate> result = estimate(each->job, each->layout);
          succeeded(result)) {
        prior = makePrior(std::move(*each), std::move(*result),
                          search.objective.direction);
        costs.push_back(prior.cost);
      }
    }
  }
  llvm::sort(costs);
  for (Prior &prior : priors)
    if (!prior.isPredicted)
      prior = {.cost = costs.empty() ? 0 : costs[costs.size() / 2],
               .fullness = kUnknownFullness};
  if (costs.size() < priors.size())
    emitWarning(UnknownLoc::get(&context))
        << "the cost model cannot predict " << priors.size() - costs.size()
        << " of " << priors.size()
        << " candidates, so only trials guide the search among them: "
        << firstFault;
}

void Priors::prepare(size_t candidate) {
  Prior &prior = priors[candidate];
  if (!prior.timeSlopes.empty())
    return;
  prior.timeSlopes = prior.memorySlopes = Vector(listConstants().size());
  if (!prior.known)
    return;
  if (FailureOr<Linearization> model =
          Linearization::get(*prior.known, constants);
      succeeded(model)) {
    prior.timeSlopes = std::move(model->seconds.slopes);
    prior.memorySlopes = std::move(model->bytes.slopes);
  }
}

/// A layout's numbers act by their logarithms. Of others only the order is
/// known.
static void rescale(Vector &levels, bool isModelled) {
  Vector sorted = levels;
  llvm::sort(sorted);
  if (isModelled && !sorted.empty() && sorted.front() <= 0)
    levels.clear();
  for (double &level : levels)
    level = isModelled ? std::log(level)
                       : static_cast<double>(llvm::lower_bound(sorted, level) -
                                             sorted.begin());
}

void Priors::addDimension(const storage::Table &table, size_t column) {
  static constexpr auto kModelled = std::to_array<StringLiteral>(
      {"micro_batch", "dp", "tp", "pp", "vpp", "sharding_stage",
       "sharding_degree", "recompute", "sequence_parallel", "schedule", "split",
       "dtype", "amp_level", "global_batch", "gpus"});
  // Paddle's names for the same, and what only describes a candidate.
  static constexpr auto kIgnored = std::to_array<StringLiteral>(
      {"dp_degree", "mp_degree", "pp_degree", "vpp_degree", "micro_batch_size",
       "use_recompute", "acc_steps", "notes", "status", "step_time_s",
       "peak_memory_gib"});
  auto isNamed = [&](StringRef name) {
    return table.findColumn(name) == column;
  };
  bool hasModel = llvm::any_of(
      priors, [](const Prior &prior) { return prior.isPredicted; });
  if (StringRef(table.columns[column]).starts_with_insensitive("predicted_") ||
      (hasModel && llvm::any_of(kIgnored, isNamed)))
    return;
  Dimension dimension{hasModel && llvm::any_of(kModelled, isNamed)};
  llvm::StringMap<size_t> numbers;
  for (const storage::Table::Row &row : table.rows) {
    StringRef cell = row.cells[column];
    dimension.values.push_back(
        numbers.try_emplace(cell, numbers.size()).first->second);
    if (double value = 0; llvm::to_float(cell, value) && std::isfinite(value))
      dimension.levels.push_back(value);
  }
  rescale(dimension.levels, dimension.isModelled);
  if (numbers.size() < 2)
    return;
  auto count = static_cast<double>(table.rows.size());
  double mean = llvm::sum_of(dimension.levels) / count;
  for (double &level : dimension.levels)
    level -= mean;
  double deviation = std::sqrt(dot(dimension.levels, dimension.levels) / count);
  if (dimension.levels.size() < table.rows.size() || deviation == 0)
    dimension.levels.clear();
  for (double &level : dimension.levels)
    level /= deviation;
  dimensions.push_back(std::move(dimension));
}

Priors::Likeness Priors::compare(size_t lhs, size_t rhs) const {
  Likeness likeness;
  for (const auto &[isModelled, values, levels] : dimensions) {
    constexpr double kByNearness = 4;
    double &sum = isModelled ? likeness.modelled : likeness.other;
    sum += values[lhs] == values[rhs] ? 1 : 0;
    if (levels.empty())
      continue;
    sum += levels[lhs] * levels[rhs];
    sum += isModelled ? 0
                      : kByNearness *
                            std::exp(-std::pow(levels[lhs] - levels[rhs], 2));
  }
  return likeness;
}

size_t Priors::countSuspicions(size_t candidate, ArrayRef<size_t> failures,
                               ArrayRef<size_t> others) const {
  size_t most = 0;
  for (const Dimension &dimension : dimensions) {
    auto isAlike = [&](size_t other) {
      return dimension.values[other] == dimension.values[candidate];
    };
    if (llvm::none_of(others, isAlike))
      most = std::max<size_t>(most, llvm::count_if(failures, isAlike));
  }
  return most;
}
