#include "tuner-search/PlanReport.h"

#include "Search/Layouts/Rules.h"
#include "Support/Quantities.h"
#include "tuner/Charts/TradeOff.h"
#include "llvm/Support/FormatVariadic.h"

#include <sstream>

using namespace tuner;
using namespace tuner::search;
using llvm::formatv;

constexpr size_t kRowsOnPage = 500;

static std::string formatCount(int64_t count) {
  return formatv("{0:N}", count);
}

static std::string formatCount(int64_t count, StringRef noun) {
  return formatv("{0:N} {1}{2}", count, noun, count == 1 ? "" : "s");
}

/// Rows stand in for the tokens of a model without attention.
static std::string getThroughputName(const Problem &problem) {
  return problem.getFacts().tokens > 0 ? "tokens/s" : "rows/s";
}

static std::string formatThroughput(const Problem &problem,
                                    const Estimate &estimate) {
  int64_t amount =
      problem.job.globalBatch * std::max<int64_t>(problem.getFacts().tokens, 1);
  return StringRef(
             abbreviate(static_cast<double>(amount) / estimate.stepSeconds))
      .rtrim()
      .str();
}

static std::string formatUtilization(const Estimate &estimate) {
  return formatv("{0:P1}", estimate.utilization);
}

static std::string describeJob(const PlanReport &report) {
  const Problem &problem = report.problem;
  return formatv("{0} on {1} x {2}, for {3}", report.name,
                 formatCount(problem.ranks), problem.job.device.name,
                 problem.target->name);
}

static std::string describeSizes(const PlanReport &report) {
  const Job &job = report.problem.job;
  const ModelFacts &facts = report.problem.getFacts();
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << formatCount(facts.parameters, "parameter") << " in "
         << formatCount(facts.layers, "block") << ", "
         << formatCount(job.globalBatch, "row");
  if (facts.tokens > 0)
    stream << " of " << formatCount(facts.tokens, "token");
  stream << " a step";
  if (!report.ranking.fitting.empty())
    stream << ", " << getName(report.ranking.fitting[0].layout.precision);
  if (job.device.memory)
    stream << ", " << formatBytes(*job.device.memory) << " a rank";
  if (job.device.nodeSize && *job.device.nodeSize < report.problem.ranks)
    stream << ", nodes of " << *job.device.nodeSize;
  return text;
}

static charts::Table tabulateFastest(const PlanReport &report, size_t top) {
  ArrayRef<Candidate> all = report.ranking.fitting;
  charts::Table table{
      formatv("The fastest {0} of {1} layouts that fit, as predicted",
              formatCount(std::ssize(all.take_front(top))),
              formatCount(std::ssize(all))),
      {"#", "dp", "tp", "pp", "schedule", "chunks", "split", "micro-batch",
       "sharding", "recompute", "sp", "step", getThroughputName(report.problem),
       "utilisation", "peak memory"}};
  for (auto [index, candidate] : llvm::enumerate(all.take_front(top))) {
    const auto &[layout, estimate] = candidate;
    bool isPipeline = layout.pipeline > 1;
    table.rows.push_back(
        {std::to_string(index + 1), std::to_string(layout.data),
         std::to_string(layout.tensor), std::to_string(layout.pipeline),
         isPipeline ? layout.schedule : "-", std::to_string(layout.chunks),
         isPipeline ? getName(layout.split).str() : "-",
         std::to_string(layout.microBatch),
         std::to_string(getShardingStage(layout)),
         getName(layout.recompute).str(), dividesTokens(layout) ? "on" : "off",
         formatSeconds(estimate.stepSeconds),
         formatThroughput(report.problem, estimate),
         formatUtilization(estimate), formatBytes(estimate.getPeakBytes())});
  }
  return table;
}

static charts::Table tabulateMemory(const Estimate &estimate) {
  charts::Table table{"Predicted memory of a rank in the first layout",
                      {"stage", "weights", "optimizer state", "gradients",
                       "activations", "overhead", "total"}};
  for (auto [stage, memory] : llvm::enumerate(estimate.stages)) {
    std::vector<std::string> &row = table.rows.emplace_back();
    row.push_back(std::to_string(stage));
    for (double bytes :
         {memory.weights, memory.optimizerState, memory.gradients,
          memory.activations, memory.overhead, memory.getTotal()})
      row.push_back(formatBytes(bytes));
  }
  return table;
}

static std::vector<charts::Table> listTables(const PlanReport &report,
                                             size_t top) {
  const Ranking &ranking = report.ranking;
  std::vector<charts::Table> tables;
  if (!ranking.fitting.empty())
    tables = {tabulateFastest(report, top),
              tabulateMemory(ranking.fitting[0].estimate)};
  if (ranking.prunings.empty())
    return tables;
  tables.push_back({"Pruned, by the first rule that each breaks",
                    {"rule", "layouts", "demand"}});
  for (const Pruning &pruning : ranking.prunings)
    tables.back().rows.push_back(
        {pruning.rule, formatCount(pruning.count), pruning.demand});
  return tables;
}

std::string PlanReport::printText(size_t top) const {
  std::ostringstream stream;
  stream << describeJob(*this) << '\n' << describeSizes(*this) << '\n';
  for (const charts::Table &table : listTables(*this, top))
    charts::writeText(table, stream << '\n');
  return stream.str();
}

std::string PlanReport::printPage() const {
  const auto &[layout, best] = ranking.fitting.front();
  std::optional<double> limit = problem.job.device.memory;
  charts::TradeOff chart{
      .title = describeJob(*this),
      .subtitle = describeSizes(*this),
      .figures = {{"Predicted step time", formatSeconds(best.stepSeconds),
                   describe(layout)},
                  {"Throughput", formatThroughput(problem, best),
                   getThroughputName(problem)},
                  {"Utilisation", formatUtilization(best),
                   "the model's FLOPs, over what the devices could do"},
                  {"Peak memory", formatBytes(best.getPeakBytes()),
                   limit ? formatv("{0:P1} of the limit",
                                   best.getPeakBytes() / *limit)
                               .str()
                         : "on the fullest rank"}},
      .memoryLimit = limit,
      .tables = listTables(*this, kRowsOnPage)};
  for (const auto &[layout, estimate] :
       llvm::concat<const Candidate>(ranking.fitting, ranking.overflowing))
    chart.points.push_back(
        {estimate.stepSeconds, estimate.getPeakBytes(), describe(layout),
         formatv("{0} {1}, {2} utilisation",
                 formatThroughput(problem, estimate),
                 getThroughputName(problem), formatUtilization(estimate))});
  std::ostringstream stream;
  charts::writePage(chart, stream);
  return stream.str();
}
