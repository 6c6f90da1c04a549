#include "tuner/Export/Report.h"

#include "Analysis/ChunkCosts.h"
#include "Analysis/MemoryUse.h"
#include "Export/Counts.h"
#include "Export/PlanChart.h"
#include "Support/Quantities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <sstream>

using namespace tuner;

static double sumOver(ArrayRef<StageCounts> stages,
                      double StageCounts::*count) {
  double total = 0;
  for (const StageCounts &stage : stages)
    total += stage.*count;
  return total;
}

static void describeRank(const StagePrediction &stage,
                         llvm::json::OStream &json) {
  std::vector<MemoryUse> trace = traceMemory(stage.timeline);
  json.object([&] {
    json.attribute("peak_bytes", stage.getPeakBytes());
    json.attribute("busy_seconds", stage.busySeconds);
    json.attributeObject("bytes_at_peak", [&] {
      for (auto [kind, bytes] : llvm::zip_equal(kMemoryKinds, findPeak(trace)))
        json.attribute(kind, bytes);
    });
  });
}

/// Each rank of a stage repeats the stage's entry.
static void describeRanks(const Prediction &prediction, int64_t copies,
                          llvm::json::OStream &json) {
  for (const StagePrediction &stage : prediction.stages) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::json::OStream entry(stream);
    describeRank(stage, entry);
    for (int64_t left = copies; left > 0; --left)
      json.rawValue(text);
  }
}

LogicalResult tuner::exportReport(PlanOp plan, raw_ostream &stream) {
  constexpr int64_t kMaxRanks = 1 << 20;
  FailureOr<Prediction> prediction = predict(plan);
  if (failed(prediction))
    return failure();
  int64_t copies = plan.getRanks().countRanks();
  if (copies * std::ssize(prediction->stages) > kMaxRanks)
    return emitError(plan.getLoc()) << "a report lists at most " << kMaxRanks
                                    << " ranks; use --export-summary";
  SmallVector<StageCounts> stages = countStages(plan);
  llvm::json::OStream json(stream, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("version", 1);
    json.attribute("parameters", countTrainable(plan.getParentOp()));
    json.attribute("matmul_flops", sumOver(stages, &StageCounts::flops));
    json.attribute("narrow_matmul_flops",
                   sumOver(stages, &StageCounts::narrowFlops));
    json.attribute("cast_bytes", sumOver(stages, &StageCounts::castBytes));
    json.attribute("saved_bytes", sumOver(stages, &StageCounts::savedBytes));
    json.attribute("step_seconds", prediction->stepSeconds);
    json.attribute("lower_bound_seconds", boundStepSeconds(plan, *prediction));
    json.attributeArray("ranks",
                        [&] { describeRanks(*prediction, copies, json); });
  });
  stream << '\n';
  return success();
}

LogicalResult tuner::exportSummary(PlanOp plan, raw_ostream &stream) {
  FailureOr<Prediction> prediction = predict(plan);
  if (failed(prediction))
    return failure();
  FailureOr<charts::Chart> chart = chartPlan(plan, *prediction);
  if (failed(chart))
    return failure();
  SmallVector<StageCounts> stages = countStages(plan);
  double flops = sumOver(stages, &StageCounts::flops);
  auto shareOf = [&](double part) { return flops > 0 ? part / flops : 0; };
  stream << llvm::formatv(
      "stages: {0}, micro-batches: {1}, trainable parameters: {2}\n"
      "contractions: {3}FLOP a step, {4:P0} of them in 16 bits\n\n",
      stages.size(), plan.getMicroBatches(),
      StringRef(abbreviate(countTrainable(plan.getParentOp()))).rtrim(),
      abbreviate(flops), shareOf(sumOver(stages, &StageCounts::narrowFlops)));

  if (MeshAttr mesh = plan.getMeshAttr())
    stream << llvm::formatv(
        "ranks: {0}, which on each stage are {1} data x {2} "
        "sharding x {3} tensor; a row is one of them\n\n",
        mesh.countRanks() * std::ssize(stages), mesh.getData(),
        mesh.getSharding(), mesh.getTensor());

  constexpr const char *kRow = "{0,5}  {1,10}  {2,6}  {3,9}  {4,9}  {5,9}\n";
  stream << llvm::formatv(kRow, "stage", "parameters", "FLOPs", "saved", "sent",
                          "memory");
  for (auto [index, counts, rank] : llvm::enumerate(stages, chart->ranks))
    stream << llvm::formatv(kRow, index, abbreviate(counts.parameters),
                            llvm::formatv("{0:P1}", shareOf(counts.flops)),
                            formatBytes(counts.savedBytes),
                            formatBytes(counts.sentBytes),
                            formatBytes(rank.peakMemory));
  stream << "\nSaved and sent bytes are those of one micro-batch.\n"
         << chart->title << ": predicted " << formatSeconds(chart->stepTime)
         << " a step.\n\n";
  std::ostringstream timeline;
  charts::writeText(*chart, /*columns=*/100, timeline);
  stream << timeline.view();
  return success();
}
