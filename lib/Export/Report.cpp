#include "tuner/Export/Report.h"

#include "Export/Counts.h"
#include "Support/Quantities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace tuner;

static double sumOver(ArrayRef<StageCounts> stages,
                      double StageCounts::*count) {
  double total = 0;
  for (const StageCounts &stage : stages)
    total += stage.*count;
  return total;
}

void tuner::exportReport(PlanOp plan, raw_ostream &stream) {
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
  });
  stream << '\n';
}

/// Such as `F0 F1 B0 B1 update`, with the middle left out of a long list.
static std::string spellJobs(StageOp stage) {
  constexpr size_t kShownAtEachEnd = 12;
  SmallVector<std::string> words;
  for (JobOp job : stage.getOps<JobOp>()) {
    JobKind kind = job.getBindOp().getKind();
    if (kind == JobKind::Forward || kind == JobKind::Backward)
      words.push_back((kind == JobKind::Forward ? "F" : "B") +
                      std::to_string(job.getMicroBatch().value_or(0)));
    else if (kind == JobKind::Optimizer)
      words.emplace_back("update");
  }
  if (words.size() > 2 * kShownAtEachEnd + 1)
    words.insert(words.erase(words.begin() + kShownAtEachEnd,
                             words.end() - kShownAtEachEnd),
                 "...");
  return llvm::join(words, " ");
}

void tuner::exportSummary(PlanOp plan, raw_ostream &stream) {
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

  constexpr const char *kRow = "{0,5}  {1,10}  {2,6}  {3,9}  {4,9}  {5}\n";
  stream << llvm::formatv(kRow, "stage", "parameters", "FLOPs", "saved", "sent",
                          "jobs");
  for (auto [stage, counts] : llvm::zip_equal(plan.getOps<StageOp>(), stages))
    stream << llvm::formatv(kRow, stage.getIndex(),
                            abbreviate(counts.parameters),
                            llvm::formatv("{0:P1}", shareOf(counts.flops)),
                            formatBytes(counts.savedBytes),
                            formatBytes(counts.sentBytes), spellJobs(stage));
  stream
      << "\nF and B are the forward and backward job of a micro-batch. Saved "
         "and sent bytes\nare those of one micro-batch.\n";
}
