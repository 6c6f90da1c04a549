// The trainer of PaddleNLP 3.0.0b4, on Paddle 3.3.1 in eager mode.

#include "Search/Layouts/Rules.h"
#include "llvm/Support/JSON.h"

using namespace tuner;
using namespace tuner::search;

/// Otherwise each rank would hold all of the embedding and of the logits.
constexpr Rule kWholeVocabulary = {
    "whole-vocabulary", "tp must divide the vocabulary",
    [](const Problem &problem, const Layout &layout) {
      return !problem.shape || problem.shape->vocabulary % layout.tensor == 0;
    }};

constexpr Rule kEqualChunks = {
    "equal-chunks", "pp x chunks must divide the blocks",
    [](const Problem &problem, const Layout &layout) {
      return problem.getFacts().layers % (layout.pipeline * layout.chunks) == 0;
    }};

/// With fewer micro-batches, Paddle would run another schedule.
constexpr Rule kLongPipeline = {
    "interleaving", "vpp needs three stages, and two micro-batches for each",
    [](const Problem &problem, const Layout &layout) {
      return layout.chunks == 1 ||
             (layout.pipeline > 2 &&
              problem.countMicroBatches(layout) >= 2 * layout.pipeline);
    }};

static void write(const Problem &problem, const Candidate &candidate,
                  raw_ostream &stream) {
  const Layout &layout = candidate.layout;
  int64_t stage = getShardingStage(layout);
  bool isNarrow = layout.precision != Precision::F32;
  llvm::json::OStream json(stream, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("per_device_train_batch_size", layout.microBatch);
    json.attribute("gradient_accumulation_steps",
                   problem.countMicroBatches(layout));
    json.attribute("max_seq_length", problem.getFacts().tokens);
    json.attribute("tensor_parallel_degree", layout.tensor);
    json.attribute("sequence_parallel", dividesTokens(layout));
    json.attribute("pipeline_parallel_degree", layout.pipeline);
    json.attribute("virtual_pp_degree", layout.chunks);
    json.attribute("sharding_parallel_degree", stage > 0 ? layout.data : 1);
    json.attribute("sharding",
                   stage > 0 ? "stage" + std::to_string(stage) : "");
    json.attribute("recompute", layout.recompute != Recompute::None);
    json.attribute("recompute_granularity",
                   layout.recompute == Recompute::Selective ? "core_attn"
                                                            : "full");
    json.attribute("use_flash_attention", isNarrow);
    json.attribute("bf16", layout.precision == Precision::BF16);
    json.attribute("fp16", layout.precision == Precision::FP16);
    json.attribute("fp16_opt_level", "O2");
    json.attribute("amp_master_grad", isNarrow);
  });
  stream << '\n';
}

const Target &search::getPaddleTarget() {
  static const Target target = {
      .name = "paddle",
      .schedules = {"1f1b", "vpp"},
      .recomputes = {Recompute::None, Recompute::Selective, Recompute::Full},
      .splits = {Split::Even},
      .precisions = {Precision::BF16, Precision::FP16, Precision::F32},
      .rules = {kDecoder, kWholeHeads, kWholeFeatures, kWholeTokens,
                kWholeVocabulary, kEqualChunks, kLightShardingInPipeline,
                kLongPipeline},
      .write = write};
  return target;
}
