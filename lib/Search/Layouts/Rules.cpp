#include "Search/Layouts/Rules.h"

#include "tuner/Planning/Schedule.h"
#include "tuner/Storage/Tensors.h"

using namespace tuner;
using namespace tuner::search;

static bool usesAllRanks(const Problem &problem, const Layout &layout) {
  return layout.countRanks() == problem.ranks;
}

static bool dividesBatch(const Problem &problem, const Layout &layout) {
  return problem.job.globalBatch % (layout.data * layout.microBatch) == 0;
}

static bool keepsRows(const Problem &problem, const Layout &layout) {
  return layout.microBatch ==
         problem.getFacts().fixedRows.value_or(layout.microBatch);
}

/// The tensor-parallel pass divides key-value heads or, if there is only one,
/// query heads. Any further rank would hold nothing but padding.
static bool hasHeadsForAll(const Problem &problem, const Layout &layout) {
  const ModelFacts &facts = problem.getFacts();
  return facts.heads == 0 ||
         layout.tensor <= (facts.kvHeads > 1 ? facts.kvHeads : facts.heads);
}

static bool hasNeededAttention(const Problem &problem, const Layout &layout) {
  return problem.getFacts().heads > 0 ||
         (!layout.isSequenceParallel &&
          layout.recompute != Recompute::Selective);
}

static bool hasBlocksForAll(const Problem &problem, const Layout &layout) {
  return layout.pipeline * layout.chunks <=
         std::max<int64_t>(problem.getFacts().layers, 1);
}

static bool hasNeededStages(const Problem &, const Layout &layout) {
  return layout.pipeline > 1 ||
         (layout.chunks == 1 && layout.schedule == "1f1b");
}

static bool suitsSchedule(const Problem &, const Layout &layout) {
  std::optional<planning::NamedSchedule> schedule =
      planning::findSchedule(layout.schedule);
  if (!schedule || layout.chunks <= schedule->defaultChunks)
    return schedule && layout.chunks == schedule->defaultChunks;
  try {
    schedule->generate({.chunks = static_cast<int32_t>(layout.chunks)});
    return true;
  } catch (const storage::Error &) {
    return false;
  }
}

template <auto Choices, auto Field>
static bool isOffered(const Problem &problem, const Layout &layout) {
  return llvm::is_contained(problem.target->*Choices, layout.*Field);
}

ArrayRef<Rule> search::getCommonRules() {
  static constexpr std::array kRules = std::to_array<Rule>({
      {"ranks", "dp x tp x pp must be the number of devices", usesAllRanks},
      {"batch", "dp x the micro-batch size must divide the global batch",
       dividesBatch},
      {"fixed-rows", "the micro-batch size must be that which the graph fixes",
       keepsRows},
      {"heads", "each tensor rank needs a key-value head", hasHeadsForAll},
      {"attention",
       "sequence parallelism and selective recompute need attention",
       hasNeededAttention},
      {"blocks", "each chunk of each stage needs a block", hasBlocksForAll},
      {"one-stage", "chunks, and any schedule but 1f1b, need several stages",
       hasNeededStages},
      {"target-precision", "the target must have the precision",
       isOffered<&Target::precisions, &Layout::precision>},
      {"target-schedule", "the target must have the schedule",
       isOffered<&Target::schedules, &Layout::schedule>},
      {"target-recompute", "the target must have that kind of recompute",
       isOffered<&Target::recomputes, &Layout::recompute>},
      {"target-split", "the target must have that kind of split",
       isOffered<&Target::splits, &Layout::split>},
      {"chunks", "the schedule must take that many chunks", suitsSchedule},
  });
  return kRules;
}

constexpr Rule search::kDecoder = {"decoder",
                                   "the target needs a model with attention",
                                   [](const Problem &problem, const Layout &) {
                                     return problem.getFacts().heads > 0;
                                   }};

constexpr Rule search::kWholeHeads = {
    "whole-heads", "tp must divide the heads and the key-value heads",
    [](const Problem &problem, const Layout &layout) {
      const ModelFacts &facts = problem.getFacts();
      return facts.heads % layout.tensor == 0 &&
             facts.kvHeads % layout.tensor == 0;
    }};

constexpr Rule search::kWholeFeatures = {
    "whole-features", "tp must divide the width of the MLP",
    [](const Problem &problem, const Layout &layout) {
      return !problem.shape || problem.shape->ffnHidden % layout.tensor == 0;
    }};

constexpr Rule search::kWholeTokens = {
    "whole-tokens", "sequence parallelism needs tp to divide the sequence",
    [](const Problem &problem, const Layout &layout) {
      return !layout.isSequenceParallel ||
             problem.getFacts().tokens % layout.tensor == 0;
    }};

constexpr Rule search::kLightShardingInPipeline = {
    "sharded-pipeline", "a pipeline goes with sharding stage 0 or 1",
    [](const Problem &, const Layout &layout) {
      return layout.pipeline == 1 || getShardingStage(layout) <= 1;
    }};
