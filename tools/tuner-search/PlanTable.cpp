// The ranked layouts as rows of a table, each of which describes a whole job.

#include "tuner-search/PlanReport.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;
using namespace tuner::search;

using NamedCells = std::vector<std::pair<StringRef, std::string>>;

static std::string spell(int64_t count) { return std::to_string(count); }

static std::string spellReal(double number) {
  return llvm::formatv("{0}", llvm::format("%.6g", number));
}

/// A graph leaves blank what only a config tells.
static NamedCells describeModel(const Problem &problem) {
  const ModelFacts &facts = problem.getFacts();
  ModelShape shape = problem.shape.value_or(ModelShape());
  auto ofConfig = [&](StringRef text) {
    return problem.shape ? text.str() : "";
  };
  auto ifAny = [](int64_t size) { return size > 0 ? spell(size) : ""; };
  return {{"layers", spell(facts.layers)},
          {"hidden", ifAny(shape.hidden)},
          {"ffn_hidden", ifAny(shape.ffnHidden)},
          {"heads", ifAny(facts.heads)},
          {"kv_heads", ifAny(facts.kvHeads)},
          {"head_size", ifAny(shape.headSize)},
          {"vocab", ifAny(shape.vocabulary)},
          {"seq_len", ifAny(facts.tokens)},
          {"family", ofConfig(getName(shape.family))},
          {"gated_mlp", ofConfig(spell(shape.hasGatedMlp))},
          {"flash_attention", ofConfig(spell(shape.hasFlashAttention))},
          {"tied_head", ofConfig(spell(shape.hasTiedHead))}};
}

static NamedCells describeCluster(const Problem &problem) {
  const Device &device = problem.job.device;
  std::string gbps;
  if (device.nodeSize && device.networkBandwidth)
    gbps = spellReal(*device.networkBandwidth * 8e-9 *
                     static_cast<double>(*device.nodeSize));
  return {{"gpu", device.name},
          {"gpus", spell(problem.ranks)},
          {"gpus_per_node", device.nodeSize ? spell(*device.nodeSize) : ""},
          {"inter_node_gbps", gbps}};
}

/// The measured columns are left for the user to fill in.
static NamedCells describeRun(const Problem &problem,
                              const Candidate &candidate) {
  const auto &[layout, estimate] = candidate;
  return {{"dtype", getName(layout.precision).str()},
          {"global_batch", spell(problem.job.globalBatch)},
          {"micro_batch", spell(layout.microBatch)},
          {"dp", spell(layout.data)},
          {"tp", spell(layout.tensor)},
          {"pp", spell(layout.pipeline)},
          {"vpp", spell(layout.chunks)},
          {"sharding_stage", spell(layout.shardingStage)},
          {"recompute", getName(layout.recompute).str()},
          {"sequence_parallel", spell(layout.isSequenceParallel)},
          {"schedule", layout.schedule},
          {"split", getName(layout.split).str()},
          {"status", ""},
          {"step_time_s", ""},
          {"peak_memory_gib", ""},
          {"notes", ""},
          {"predicted_step_time_s", spellReal(estimate.stepSeconds)},
          {"predicted_peak_memory_gib",
           spellReal(estimate.getPeakBytes() / 0x1p30)},
          {"predicted_status", "ok"}};
}

storage::Table PlanReport::tabulate() const {
  NamedCells common = {{"source", "plan"},
                       {"model", name},
                       {"target", problem.target->name.str()}};
  llvm::append_range(common, describeModel(problem));
  llvm::append_range(common, describeCluster(problem));
  storage::Table table;
  for (const Candidate &candidate : ranking.fitting) {
    NamedCells cells = common;
    llvm::append_range(cells, describeRun(problem, candidate));
    storage::Table::Row &row = table.rows.emplace_back();
    row.cells.reserve(cells.size());
    for (auto &[column, cell] : cells) {
      if (table.rows.size() == 1)
        table.columns.push_back(column.str());
      row.cells.push_back(std::move(cell));
    }
  }
  return table;
}
