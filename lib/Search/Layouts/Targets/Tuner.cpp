// tuner's own passes, as a strategy file orders them.

#include "Search/Layouts/Rules.h"

using namespace tuner;
using namespace tuner::search;

/// The limits of `--pipeline-split`.
constexpr Rule kPlanSize = {
    "plan-size",
    "a plan has at most 2^16 micro-batches, and 2^19 on all chunks",
    [](const Problem &problem, const Layout &layout) {
      int64_t count = problem.countMicroBatches(layout);
      return count <= 1 << 16 &&
             count * layout.pipeline * layout.chunks <= 1 << 19;
    }};

static void write(const Problem &problem, const Candidate &candidate,
                  raw_ostream &stream) {
  const Layout &layout = candidate.layout;
  bool isSharded = getShardingStage(layout) > 0;
  stream << "# Import the model with --micro-batch-size=" << layout.microBatch
         << ", and give this file to tuner-opt --strategy.\n"
         << "version: 1\n"
         << "hybrid_configs:\n"
         << "  dp_degree: " << (isSharded ? 1 : layout.data) << '\n'
         << "  sharding_degree: " << (isSharded ? layout.data : 1) << '\n'
         << "  mp_degree: " << layout.tensor << '\n'
         << "  pp_degree: " << layout.pipeline << '\n'
         << "pipeline: true\n"
         << "pipeline_configs:\n"
         << "  micro_batch_size: " << layout.microBatch << '\n'
         << "  accumulate_steps: " << problem.countMicroBatches(layout) << '\n'
         << "  schedule_mode: " << layout.schedule << '\n'
         << "  vpp_degree: " << layout.chunks << '\n';
  if (isSharded)
    stream << "sharding: true\n"
           << "sharding_configs: {stage: " << layout.shardingStage << "}\n";
  if (dividesTokens(layout))
    stream << "tensor_parallel: true\n"
           << "tensor_parallel_configs: {sequence_parallel: true}\n";
  if (layout.recompute == Recompute::Full)
    stream << "recompute: true\n";
  if (layout.precision != Precision::F32)
    stream << "amp: true\n"
           << "amp_configs: {use_pure_" << getName(layout.precision)
           << (layout.isNarrowThroughout ? ": true}\n"
                                         : ": true, level: O1}\n");
}

const Target &search::getTunerTarget() {
  static const Target target = {
      .name = "tuner",
      .software = Software::Tuner,
      .schedules = {"1f1b", "vpp", "zb-h1", "zb-v", "eager-1f1b", "fthenb"},
      .recomputes = {Recompute::None, Recompute::Full},
      .splits = {Split::Anywhere},
      .precisions = {Precision::BF16, Precision::FP16, Precision::F32},
      .rules = {kPlanSize},
      .write = write};
  return target;
}
