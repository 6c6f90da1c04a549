// `customize`: the rows of a CSV file, in order.

#include "Trials/Paddle/Algorithms.h"
#include "Trials/Registry.h"
#include "Trials/Text.h"

#include <cmath>

using tuner::storage::Table;

namespace tuner::trials::paddle {

namespace {

/// A row in Paddle's column names, or in those of a table of layouts.
struct RowReader {
  std::string getText(std::string_view column) const {
    return std::string(table.getCell(row, column));
  }

  [[noreturn]] void refuse(std::string_view column,
                           const std::string &expected) const {
    fail("{}:{}: '{}' must be {}, got '{}'", table.name, row.line, column,
         expected, excerpt(getText(column)));
  }

  /// Only Paddle's own columns may not be blank.
  int64_t getInteger(std::string_view column, int64_t least, int64_t most,
                     std::optional<int64_t> ifBlank) const {
    if (ifBlank && getText(column).empty())
      return *ifBlank;
    double number = parseNumber(getText(column)).value_or(NAN);
    if (number != std::floor(number) || number < static_cast<double>(least) ||
        number > static_cast<double>(most))
      refuse(column, fillIn("an integer from {} to {}", least, most));
    return static_cast<int64_t>(number);
  }

  int64_t getDegree(std::string_view column, std::string_view alias) const {
    return table.findColumn(column)
               ? getInteger(column, 1, kMaxDegree, std::nullopt)
               : getInteger(alias, 1, kMaxDegree, 1);
  }

  void readRecompute(Layout &layout) const {
    if (std::string word = toLower(getText("recompute")); !word.empty()) {
      if (word != "none" && word != "selective" && word != "full")
        refuse("recompute", "none, selective or full");
      layout.usesRecompute = word != "none";
      layout.granularity =
          word == "selective" ? Recompute::CoreAttention : Recompute::Full;
    }
    if (!table.findColumn("use_recompute"))
      return;
    std::string word = toLower(getText("use_recompute"));
    if (word != "true" && word != "false")
      refuse("use_recompute", "true or false");
    layout.usesRecompute = word == "true";
    layout.granularity = findGranularity(getText("recompute_granularity"));
    if (!layout.granularity && !getText("recompute_granularity").empty())
      refuse("recompute_granularity", "full, full_attn, core_attn or blank");
  }

  Layout read(const Config &config) const {
    Layout layout{.mp = getDegree("mp_degree", "tp"),
                  .pp = getDegree("pp_degree", "pp"),
                  .dp = getDegree("dp_degree", "dp"),
                  .stage = getInteger("sharding_stage", 0, 3, 0),
                  .microBatch = getDegree("micro_batch_size", "micro_batch"),
                  .vpp = getDegree("vpp_degree", "vpp")};
    // `dp` counts all replicas, and `dp_degree` those that are not shards.
    bool isPaddles = table.findColumn("dp_degree").has_value();
    layout.sharding = getInteger("sharding_degree", 1, kMaxDegree,
                                 isPaddles || !layout.stage ? 1 : layout.dp);
    if (!isPaddles && table.findColumn("dp")) {
      if (layout.dp % layout.sharding != 0)
        refuse("sharding_degree", "a divisor of 'dp'");
      layout.dp /= layout.sharding;
    }
    if (layout.countReplicas() > kMaxDegree / (layout.mp * layout.pp))
      fail("{}:{}: the layout has more than {} GPUs", table.name, row.line,
           kMaxDegree);
    readRecompute(layout);
    layout.globalBatch = getInteger(
        table.findColumn("global_batch") ? "global_batch" : "global_batch_size",
        1, kMaxSize, config.globalBatch);
    return layout;
  }

  const Table &table;
  const Table::Row &row;
};

} // namespace

Plan planListed(const Config &config) {
  if (config.listedLayouts.empty())
    fail("{}: customize needs 'configs_csv', or --candidates",
         config.path.string());
  Table table = readCandidates(config.listedLayouts);
  if (table.rows.empty())
    fail("{}: has no candidates", table.name);
  Plan plan;
  if (config.algorithm == "customize")
    plan.makeAlgorithm = getAlgorithm("grid");
  for (const Table::Row &row : table.rows) {
    Cells cells;
    for (size_t index = 0; index < row.cells.size(); ++index)
      cells.emplace_back(table.columns[index], row.cells[index]);
    forEachCustom(
        config, RowReader{table, row}.read(config), [&](const Layout &layout) {
          if (plan.candidates.size() == kMaxCandidates)
            fail("{}: a search has at most {} candidates", table.name,
                 kMaxCandidates);
          plan.candidates.push_back({.layout = layout, .cells = cells});
        });
  }
  return plan;
}

} // namespace tuner::trials::paddle
