// torchtitan 0.4.0, which takes its settings from a recipe in Python, over the
// schedules of torch 2.10.

#include "Search/Layouts/Rules.h"

#include <cmath>

using namespace tuner;
using namespace tuner::search;

constexpr Rule kUntied = {
    "tied-head", "a pipeline needs a head that is not tied to the embedding",
    [](const Problem &problem, const Layout &layout) {
      return layout.pipeline == 1 || !problem.shape ||
             !problem.shape->hasTiedHead;
    }};

constexpr Rule kFilledPipeline = {
    "micro-batches", "one chunk a stage needs as many micro-batches as stages",
    [](const Problem &problem, const Layout &layout) {
      return layout.chunks > 1 ||
             problem.countMicroBatches(layout) >= layout.pipeline;
    }};

constexpr Rule kEqualRounds = {
    "interleaving", "vpp needs the micro-batches to form equal rounds",
    [](const Problem &problem, const Layout &layout) {
      int64_t microBatches = problem.countMicroBatches(layout);
      int64_t rounds = std::max<int64_t>(microBatches / layout.pipeline, 1);
      return layout.schedule != "vpp" || microBatches % rounds == 0;
    }};

constexpr Rule kOneV = {"one-v", "zb-v needs two chunks on a stage",
                        [](const Problem &, const Layout &layout) {
                          return layout.schedule != "zb-v" ||
                                 layout.chunks == 2;
                        }};

static StringRef getScheduleClass(const Layout &layout) {
  if (layout.schedule == "fthenb")
    return layout.chunks == 1 ? "GPipe" : "LoopedBFS";
  if (layout.schedule == "zb-v")
    return "ZBVZeroBubble";
  return layout.chunks == 1 ? "1F1B" : "Interleaved1F1B";
}

static void writeModules(ArrayRef<double> blocks, raw_ostream &stream) {
  stream << "    pipeline_parallel_module_fqns_per_model_part=[\n";
  int64_t next = 0;
  for (auto [chunk, share] : llvm::enumerate(blocks)) {
    SmallVector<std::string> names;
    if (chunk == 0)
      names.push_back("tok_embeddings");
    for (int64_t end = next + std::llround(share); next < end; ++next)
      names.push_back("layers." + std::to_string(next));
    if (chunk + 1 == blocks.size())
      names.append({"norm", "lm_head"});
    stream << "        [";
    llvm::interleaveComma(names, stream, [&](const std::string &name) {
      stream << '"' << name << '"';
    });
    stream << "],\n";
  }
  stream << "    ],\n";
}

static void writeParallelism(const Problem &problem, const Candidate &candidate,
                             raw_ostream &stream) {
  const Layout &layout = candidate.layout;
  auto spell = [](bool isOn) { return isOn ? "True" : "False"; };
  // FSDP is like stage 2 if it keeps what it gathered, and like stage 1 if it
  // also puts off the reduction.
  int64_t stage = getShardingStage(layout);
  int64_t shards = stage > 0 ? layout.data : 1;
  stream << "parallelism = ParallelismConfig(\n"
         << "    data_parallel_replicate_degree=" << layout.data / shards
         << ",\n    data_parallel_shard_degree=" << shards
         << ",\n    fsdp_reshard_after_forward=\""
         << (stage == 3 ? "always" : "never")
         << "\",\n    fsdp_defer_gradient_reduction=" << spell(stage <= 1)
         << ",\n    tensor_parallel_degree=" << layout.tensor
         << ",\n    enable_sequence_parallel=" << spell(dividesTokens(layout))
         << ",\n    pipeline_parallel_degree=" << layout.pipeline << ",\n";
  if (layout.pipeline > 1) {
    stream << "    pipeline_parallel_schedule=\"" << getScheduleClass(layout)
           << "\",\n    num_pp_microbatches="
           << problem.countMicroBatches(layout) << ",\n";
    writeModules(candidate.estimate.blocks, stream);
  }
  stream << ")\n";
}

static void write(const Problem &problem, const Candidate &candidate,
                  raw_ostream &stream) {
  const Layout &layout = candidate.layout;
  bool recomputes = layout.recompute == Recompute::Full;
  stream << "# For " << problem.ranks
         << " ranks. A recipe passes these three to its Trainer.Config, and\n"
            "# `parallelism` also to build_model_config.\n\n"
            "from torchtitan.config import TrainingConfig\n"
            "from torchtitan.config.parallelism import ParallelismConfig\n";
  if (recomputes)
    stream << "from torchtitan.distributed.activation_remat import "
              "FullActivationRematConfig\n";
  stream << '\n';
  writeParallelism(problem, candidate, stream);

  int64_t tokens = problem.getFacts().tokens;
  stream << "training = TrainingConfig(\n"
         << "    num_tokens_per_microbatch_per_dp_rank="
         << layout.microBatch * tokens << ",\n    num_tokens_per_train_step="
         << problem.job.globalBatch * tokens
         << ",\n    max_context_length=" << tokens
         << ",\n    mixed_precision_param=\""
         << (layout.precision == Precision::F32 ? "float32" : "bfloat16")
         << "\",\n)\nactivation_remat = "
         << (recomputes ? "FullActivationRematConfig()" : "None") << '\n';
}

const Target &search::getTorchtitanTarget() {
  static const Target target = {
      .name = "torchtitan",
      .schedules = {"1f1b", "vpp", "zb-v", "fthenb"},
      .recomputes = {Recompute::None, Recompute::Full},
      .splits = {Split::Even, Split::Balanced},
      .precisions = {Precision::BF16, Precision::F32},
      .rules = {kDecoder, kWholeHeads, kWholeFeatures, kWholeTokens, kUntied,
                kLightShardingInPipeline, kFilledPipeline, kEqualRounds, kOneV},
      .write = write};
  return target;
}
