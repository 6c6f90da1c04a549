#include "Export/PlanChart.h"

#include "Analysis/ChunkCosts.h"
#include "Analysis/MemoryUse.h"
#include "tuner/Device/Device.h"
#include "tuner/Export/Report.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <sstream>

using namespace tuner;

/// Says what the job is, and leaves the times at 0.
static charts::Span describeJob(JobOp job) {
  std::optional<planning::Task> task = getTask(job);
  return {task, task ? "" : stringifyEnum(job.getBindOp().getKind()).str()};
}

static std::string nameCommunication(Operation *op) {
  if (auto exchange = dyn_cast<ExchangeOp>(op))
    return llvm::formatv("{0} over {1}", stringifyEnum(exchange.getKind()),
                         stringifyEnum(exchange.getAxes()));
  return llvm::formatv("send to stage {0}", cast<SendOp>(op).getPeer());
}

/// Keeps the peak of each of some hundred stretches of time.
static std::vector<charts::MemorySample>
sampleMemory(const StagePrediction &stage, double stepSeconds) {
  constexpr double kStretches = 600;
  std::vector<MemoryUse> trace = traceMemory(stage.timeline);
  trace.resize(std::min(trace.size(), stage.clock.size()));
  std::vector<charts::MemorySample> samples;
  for (size_t first = 0; first < trace.size();) {
    double start = first == 0 ? 0 : stage.clock[first - 1];
    size_t end = first + 1;
    while (end < trace.size() &&
           stage.clock[end] <= start + (stepSeconds / kStretches))
      ++end;
    const MemoryUse &peak = findPeak(ArrayRef(trace).slice(first, end - first));
    samples.push_back({start, {peak.begin(), peak.end()}});
    first = end;
  }
  return samples;
}

FailureOr<charts::Chart> tuner::chartPlan(PlanOp plan,
                                          const Prediction &prediction) {
  ModuleOp module = plan.getParentOp();
  FailureOr<Device> device = Device::getAttached(module);
  if (failed(device))
    return failure();
  StringAttr weights =
      TunerDialect::WeightsAttrHelper(plan.getContext()).getAttr(module);
  charts::Chart chart{
      .title = llvm::formatv(
          "{0} on {1} x {2}, {3} micro-batches",
          weights ? llvm::sys::path::stem(weights.getValue()) : "A plan",
          prediction.stages.size() * plan.getRanks().countRanks(), device->name,
          plan.getMicroBatches()),
      .stepTime = prediction.stepSeconds,
      .lowerBound = boundStepSeconds(plan, prediction),
      .memoryLimit = device->memory};
  if (std::optional<int64_t> limit = plan.getMemoryLimit())
    chart.memoryLimit = static_cast<double>(*limit);
  if (prediction.profiledShare)
    chart.title += llvm::formatv(", {0:P0} of the time from a profile",
                                 *prediction.profiledShare);
  for (StringRef kind : kMemoryKinds)
    std::ranges::replace(chart.memoryKinds.emplace_back(kind), '_', ' ');
  for (auto [index, stage] : llvm::enumerate(prediction.stages)) {
    charts::Rank &rank = chart.ranks.emplace_back();
    rank.name = "stage " + std::to_string(index);
    for (auto [op, start, end] : stage.jobs) {
      charts::Span &span = rank.work.emplace_back(describeJob(cast<JobOp>(op)));
      span.start = start;
      span.end = end;
    }
    for (auto [op, start, end] : stage.communication)
      rank.communication.push_back({{}, nameCommunication(op), start, end});
    rank.memory = sampleMemory(stage, prediction.stepSeconds);
    rank.peakMemory = static_cast<double>(stage.getPeakBytes());
  }
  return chart;
}

static LogicalResult draw(PlanOp plan, raw_ostream &stream, bool hasTables,
                          void (*write)(const charts::Chart &,
                                        std::ostream &)) {
  FailureOr<Prediction> prediction = predict(plan);
  if (failed(prediction))
    return failure();
  FailureOr<charts::Chart> chart = chartPlan(plan, *prediction);
  if (failed(chart))
    return failure();
  if (hasTables)
    chart->tables = {tabulateChunks(plan, *prediction),
                     tabulatePrecision(plan)};
  std::ostringstream text;
  write(*chart, text);
  stream << text.view();
  return success();
}

LogicalResult tuner::exportTrace(PlanOp plan, raw_ostream &stream) {
  return draw(plan, stream, /*hasTables=*/false, charts::writeTrace);
}

LogicalResult tuner::exportHtml(PlanOp plan, raw_ostream &stream) {
  return draw(plan, stream, /*hasTables=*/true, charts::writePage);
}
