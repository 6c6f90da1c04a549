#include "Search/Layouts/Ranking.h"

#include "Search/Layouts/Rules.h"
#include "Support/Quantities.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

using namespace tuner;
using namespace tuner::search;

namespace {
class Ranker {
public:
  Ranker(const Problem &problem, MLIRContext &context);

  /// Tries `layout` with each micro-batch size, in rising order.
  void addSeries(Layout layout, ArrayRef<int64_t> microBatches);
  Ranking finish() &&;

private:
  bool passesRules(const Layout &layout);
  FailureOr<Estimate> cost(const Layout &layout);
  void dropRepeatedSplits();

  const Problem &problem;
  std::vector<Rule> rules;
  std::vector<int64_t> refusals;
  /// The first two take their text from the first layout that they refuse.
  Pruning obstacle{"obstacle"}, unbuilt{"build"};
  Pruning memory{"memory", "each rank must fit in the device's memory"};
  Pruning larger{"larger-micro-batch", "a smaller micro-batch must have fit"};
  Pruning repeated{"same-split", "a balanced split must differ from the even"};
  /// The blocks that could not be built, which is as slow as building them.
  std::set<std::tuple<int64_t, bool, int64_t, Recompute>> brokenBlocks;
  ScopedDiagnosticHandler handler;
  Ranking ranking;
};
} // namespace

Ranker::Ranker(const Problem &problem, MLIRContext &context)
    : problem(problem), rules(getCommonRules()),
      handler(&context, [this](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == DiagnosticSeverity::Error &&
            unbuilt.demand.empty())
          unbuilt.demand = diagnostic.str();
        return success();
      }) {
  llvm::append_range(rules, problem.target->rules);
  refusals.resize(rules.size());
}

bool Ranker::passesRules(const Layout &layout) {
  for (auto [rule, count] : llvm::zip(rules, refusals)) {
    if (!rule.holds(problem, layout)) {
      ++count;
      return false;
    }
  }
  std::optional<std::string> cause = findObstacle(problem.job, layout);
  if (cause && obstacle.count++ == 0)
    obstacle.demand = *cause;
  return !cause;
}

FailureOr<Estimate> Ranker::cost(const Layout &layout) {
  std::tuple block(layout.tensor, layout.isSequenceParallel, layout.microBatch,
                   layout.recompute);
  if (brokenBlocks.contains(block))
    return failure();
  FailureOr<Estimate> result = estimate(problem.job, layout);
  if (failed(result))
    brokenBlocks.insert(block);
  return result;
}

void Ranker::addSeries(Layout layout, ArrayRef<int64_t> microBatches) {
  bool hasOverflowed = false;
  for (int64_t microBatch : microBatches) {
    layout.microBatch = microBatch;
    if (!passesRules(layout))
      continue;
    if (hasOverflowed) {
      ++larger.count;
      continue;
    }
    FailureOr<Estimate> result = cost(layout);
    if (failed(result)) {
      ++unbuilt.count;
      continue;
    }
    hasOverflowed = !result->fits;
    (hasOverflowed ? ranking.overflowing : ranking.fitting)
        .push_back({layout, std::move(*result)});
  }
}

void Ranker::dropRepeatedSplits() {
  auto identify = [](const Candidate &candidate) {
    const Layout &layout = candidate.layout;
    return std::tuple(layout.tensor, layout.data, layout.microBatch,
                      layout.shardingStage, layout.recompute,
                      layout.isSequenceParallel, layout.schedule,
                      candidate.estimate.blocks);
  };
  std::set<decltype(identify({}))> even;
  for (const Candidate &candidate : ranking.fitting)
    if (candidate.layout.split == Split::Even)
      even.insert(identify(candidate));
  repeated.count = static_cast<int64_t>(
      std::erase_if(ranking.fitting, [&](const Candidate &candidate) {
        return candidate.layout.split == Split::Balanced &&
               even.contains(identify(candidate));
      }));
}

/// Equals keep their order.
static void sortBy(std::vector<Candidate> &candidates,
                   std::pair<double, double> (*getKey)(const Estimate &)) {
  std::multimap<std::pair<double, double>, Candidate> sorted;
  for (Candidate &candidate : candidates) {
    std::pair key = getKey(candidate.estimate);
    sorted.emplace(key, std::move(candidate));
  }
  llvm::move(llvm::make_second_range(sorted), candidates.begin());
}

Ranking Ranker::finish() && {
  dropRepeatedSplits();
  sortBy(ranking.fitting, [](const Estimate &estimate) {
    return std::pair(estimate.stepSeconds, estimate.getPeakBytes());
  });
  sortBy(ranking.overflowing, [](const Estimate &estimate) {
    return std::pair(estimate.getPeakBytes(), estimate.stepSeconds);
  });

  for (auto [rule, count] : llvm::zip(rules, refusals))
    ranking.prunings.push_back({rule.name.str(), rule.demand.str(), count});
  memory.count = std::ssize(ranking.overflowing);
  llvm::append_values(ranking.prunings, obstacle, unbuilt, memory, larger,
                      repeated);
  std::erase_if(ranking.prunings,
                [](const Pruning &pruning) { return pruning.count == 0; });
  return std::move(ranking);
}

Ranking search::rankLayouts(const Problem &problem, const Space &space,
                            MLIRContext &context) {
  Ranker ranker(problem, context);
  for (const Layout &layout : listCombinations(problem, space))
    ranker.addSeries(layout, listMicroBatches(problem, space, layout));
  return std::move(ranker).finish();
}

std::string Ranking::explainEmptiness(const Problem &problem) const {
  if (overflowing.empty())
    return llvm::formatv("no layout is valid; the rule '{0}' refused the last "
                         "{1}: {2}",
                         prunings.back().rule, prunings.back().count,
                         prunings.back().demand);
  const Candidate &leanest = overflowing.front();
  double needed = leanest.estimate.getPeakBytes();
  double limit = *problem.job.device.memory;
  return llvm::formatv("no layout fits in {0}; the leanest needs {1}, which is "
                       "{2} more: {3}",
                       formatBytes(limit), formatBytes(needed),
                       formatBytes(needed - limit), describe(leanest.layout));
}

std::string search::describe(const Layout &layout) {
  std::string text =
      llvm::formatv("dp {0}, tp {1}, pp {2}, micro-batch {3}", layout.data,
                    layout.tensor, layout.pipeline, layout.microBatch);
  llvm::raw_string_ostream stream(text);
  if (layout.pipeline > 1)
    stream << ", " << layout.schedule;
  if (layout.chunks > 1)
    stream << " with " << layout.chunks << " chunks";
  if (layout.pipeline > 1 && layout.split == Split::Balanced)
    stream << ", balanced";
  if (getShardingStage(layout) > 0)
    stream << ", sharding stage " << layout.shardingStage;
  if (layout.recompute != Recompute::None)
    stream << ", " << getName(layout.recompute) << " recompute";
  if (dividesTokens(layout))
    stream << ", sequence parallel";
  return text;
}
