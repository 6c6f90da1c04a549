// Megatron-LM, as of megatron-core 0.21.0.

#include "Search/Layouts/Rules.h"

#include <cmath>

using namespace tuner;
using namespace tuner::search;

/// Megatron also takes a degree that is a multiple of the key-value heads.
constexpr Rule kWholeGroups = {
    "whole-heads", "tp must divide the heads and the key-value heads",
    [](const Problem &problem, const Layout &layout) {
      const ModelFacts &facts = problem.getFacts();
      return facts.heads % layout.tensor == 0 &&
             (facts.kvHeads == 1 || facts.kvHeads % layout.tensor == 0);
    }};

constexpr Rule kWholeRounds = {
    "interleaving", "vpp needs pp to divide the number of micro-batches",
    [](const Problem &problem, const Layout &layout) {
      return layout.chunks == 1 ||
             problem.countMicroBatches(layout) % layout.pipeline == 0;
    }};

static void writeSplit(const Candidate &candidate, raw_ostream &stream) {
  ArrayRef<double> blocks = candidate.estimate.blocks;
  if (llvm::all_equal(blocks)) {
    if (candidate.layout.chunks > 1)
      stream << "  --num-virtual-stages-per-pipeline-rank "
             << candidate.layout.chunks << '\n';
    return;
  }
  stream << "  --pipeline-model-parallel-layout 'E";
  llvm::interleave(
      blocks, stream,
      [&](double share) {
        int64_t count = std::llround(share);
        stream << (count > 2 ? "t*" + std::to_string(count)
                             : std::string(count, 't'));
      },
      "|");
  stream << "L'\n";
}

static void writeSharding(const Layout &layout, raw_ostream &stream) {
  int64_t stage = getShardingStage(layout);
  if (layout.data > 1)
    stream << "  --overlap-grad-reduce\n";
  if (stage >= 1)
    stream << "  --use-distributed-optimizer\n"
           << "  --overlap-param-gather\n";
  if (stage >= 2)
    stream << "  --use-megatron-fsdp\n"
           << "  --data-parallel-sharding-strategy "
           << (stage == 2 ? "optim_grads" : "optim_grads_params") << '\n'
           << "  --ckpt-format fsdp_dtensor\n";
}

static void write(const Problem &problem, const Candidate &candidate,
                  raw_ostream &stream) {
  const Layout &layout = candidate.layout;
  stream << "# For " << problem.ranks
         << " ranks. Source this file in bash, and pass "
            "\"${LAYOUT_ARGS[@]}\" to pretrain_gpt.py.\n"
         << "LAYOUT_ARGS=(\n"
         << "  --micro-batch-size " << layout.microBatch << '\n'
         << "  --global-batch-size " << problem.job.globalBatch << '\n'
         << "  --seq-length " << problem.getFacts().tokens << '\n'
         << "  --tensor-model-parallel-size " << layout.tensor << '\n'
         << "  --pipeline-model-parallel-size " << layout.pipeline << '\n';
  writeSplit(candidate, stream);
  if (dividesTokens(layout))
    stream << "  --sequence-parallel\n";
  writeSharding(layout, stream);
  if (layout.recompute != Recompute::None)
    stream << "  --recompute-granularity " << getName(layout.recompute) << '\n';
  if (layout.recompute == Recompute::Full)
    stream << "  --recompute-method uniform\n"
           << "  --recompute-num-layers 1\n";
  if (layout.precision == Precision::FP8)
    stream << "  --bf16\n"
           << "  --fp8-format hybrid\n";
  else if (layout.precision != Precision::F32)
    stream << "  --" << getName(layout.precision) << '\n';
  stream << ")\n";
}

const Target &search::getMegatronTarget() {
  static const Target target = {
      .name = "megatron",
      .schedules = {"1f1b", "vpp"},
      .recomputes = {Recompute::None, Recompute::Selective, Recompute::Full},
      .splits = {Split::Even, Split::Balanced},
      .precisions = {Precision::BF16, Precision::FP16, Precision::F32,
                     Precision::FP8},
      .rules = {kDecoder, kWholeGroups, kWholeFeatures, kWholeTokens,
                kLightShardingInPipeline, kWholeRounds},
      .write = write};
  return target;
}
