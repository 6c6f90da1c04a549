#include "Trials/Paddle/Columns.h"

#include "Trials/Text.h"

#include <algorithm>
#include <array>

namespace tuner::trials::paddle {

using NamedValues = std::vector<std::pair<std::string, std::optional<Value>>>;

static int64_t countRefined(const Config &config, const Layout &layout,
                            size_t index) {
  int64_t layers = config.getSize("num_layers") / layout.pp;
  return std::clamp<int64_t>(
      layout.refined - static_cast<int64_t>(index) * layers, 0, layers);
}

static NamedValues listDimensions(const Layout &layout) {
  std::optional<Value> granularity;
  if (layout.granularity)
    granularity = std::string(getName(*layout.granularity));
  return {{"mp_degree", layout.mp},
          {"sharding_degree", layout.sharding},
          {"pp_degree", layout.pp},
          {"dp_degree", layout.dp},
          {"sharding_stage", layout.stage},
          {"micro_batch_size", layout.microBatch},
          {"vpp_degree", layout.vpp},
          {"use_recompute", layout.usesRecompute},
          {"recompute_granularity", granularity}};
}

std::optional<Setting> findSetting(const Config &config,
                                   const Candidate &candidate,
                                   const std::string &name) {
  const Layout &layout = candidate.layout;
  for (size_t index = 0; index < config.custom.size(); ++index)
    if (config.custom[index].name == name)
      return config.custom[index].values[layout.custom[index]];
  if (name == "refined_recompute" && !config.refinedOperators.empty()) {
    std::vector<std::string> counts;
    counts.reserve(config.refinedOperators.size());
    for (const std::string &op : config.refinedOperators)
      counts.push_back(fillIn("{}: {}", Setting::from(op).json,
                              countRefined(config, layout, counts.size())));
    std::string map = '{' + join(counts, ", ") + '}';
    return Setting{map, map};
  }

  NamedValues values = listDimensions(layout);
  values.insert(
      values.end(),
      {{"local_batch_size", layout.globalBatch / layout.countReplicas()},
       {"gradient_accumulation_steps", layout.countMicroBatches()},
       {"global_batch_size", layout.globalBatch}});
  for (const auto &[known, value] : values)
    if (known == name)
      return value ? std::optional(Setting::from(*value)) : std::nullopt;
  for (const auto &[known, text] : candidate.cells)
    if (known == name && !text.empty())
      return Setting::infer(text);
  if (name == "sequence_parallel")
    return Setting::from(static_cast<int64_t>(layout.mp > 1));
  return std::nullopt;
}

static Cells listSearched(const Config &config, const Layout &layout) {
  Cells cells;
  for (const auto &[name, value] : listDimensions(layout))
    cells.emplace_back(name, value ? Setting::from(*value).text : "");
  for (size_t index = 0; index < config.custom.size(); ++index)
    cells.emplace_back(config.custom[index].name,
                       config.custom[index].values[layout.custom[index]].text);
  for (size_t index = 0; index < config.refinedOperators.size(); ++index)
    cells.emplace_back(config.refinedOperators[index],
                       spell(countRefined(config, layout, index)));
  cells.emplace_back("global_batch_size", spell(layout.globalBatch));
  return cells;
}

static Cells listDerived(const Config &config, const Layout &layout) {
  auto getSize = [&](const char *key) {
    return config.getSize(key) ? spell(config.getSize(key)) : "";
  };
  constexpr std::array kRecomputeNames = {"none", "selective", "selective",
                                          "full"};
  bool isSequenceParallel =
      layout.mp > 1 && (config.usesSequenceParallel ||
                        std::ranges::count(config.bindings, "sequence_parallel",
                                           &Binding::dimension));
  return {{"acc_steps", spell(layout.countMicroBatches())},
          {"layers", getSize("num_layers")},
          {"hidden", getSize("hidden_size")},
          {"ffn_hidden", getSize("intermediate_size")},
          {"heads", getSize("num_attention_heads")},
          {"kv_heads", getSize("num_key_value_heads")},
          {"vocab", getSize("vocab_size")},
          {"seq_len",
           getSize(config.getSize("seq_length") ? "seq_length"
                                                : "max_sequence_length")},
          {"gpu", config.cluster.device},
          {"gpus", spell(layout.countGpus())},
          {"gpus_per_node", spell(config.cluster.gpusPerNode)},
          {"global_batch", spell(layout.globalBatch)},
          {"micro_batch", spell(layout.microBatch)},
          {"dp", spell(layout.countReplicas())},
          {"tp", spell(layout.mp)},
          {"pp", spell(layout.pp)},
          {"vpp", spell(layout.vpp)},
          {"recompute",
           kRecomputeNames[static_cast<size_t>(layout.getRecompute())]},
          {"sequence_parallel", isSequenceParallel ? "1" : "0"}};
}

/// Adds a cell to the last row, unless it has one of that name, and returns the
/// column. All rows must bring their names in one order.
static size_t addCell(storage::Table &table, const std::string &name,
                      std::string text) {
  std::vector<std::string> &row = table.rows.back().cells;
  if (table.rows.size() == 1 && !table.findColumn(name))
    table.columns.push_back(name);
  if (row.size() == table.columns.size() || table.columns[row.size()] != name)
    return *table.findColumn(name);
  row.push_back(std::move(text));
  return row.size() - 1;
}

void tabulate(const Config &config, const std::vector<Candidate> &candidates,
              Job &job) {
  storage::Table &table = job.candidates;
  table = {.name = config.path};
  size_t firstDerived = 0;
  for (const Candidate &candidate : candidates) {
    std::vector<std::string> &row = table.rows.emplace_back().cells;
    for (auto &[name, text] : listSearched(config, candidate.layout))
      if (size_t next = row.size();
          addCell(table, name, std::move(text)) != next)
        fail("{}: two dimensions are named '{}'", table.name, name);
    for (const auto &[name, text] : candidate.cells) {
      size_t column = addCell(table, name, "");
      row[column] = text;
    }
    firstDerived = row.size();
    for (auto &[name, text] : listDerived(config, candidate.layout))
      addCell(table, name, std::move(text));
  }
  job.derivedColumns.assign(table.columns.begin() +
                                static_cast<ptrdiff_t>(firstDerived),
                            table.columns.end());
}

} // namespace tuner::trials::paddle
