// Reads the entries that say how a trial's command is made.

#include "Trials/Paddle/Field.h"
#include "Trials/Text.h"

#include <algorithm>

namespace tuner::trials::paddle {

/// Tells a flag from a file by the entry's first word.
static bool isFlag(const Field &entry) {
  if (!entry->is_array() || entry->empty())
    entry.refuse("a list that starts with a flag or a file");
  Field first = entry.getItems().front();
  if (first.getText().starts_with('-'))
    return true;
  std::filesystem::path file = toLower(first.getText());
  if (file.extension() != ".json" && file.extension() != ".yaml" &&
      file.extension() != ".yml")
    first.refuse("a flag, or a .json or .yaml file");
  return false;
}

static std::string readKey(const Field &field) {
  std::string key = field.getText();
  std::vector<std::string_view> parts = split(key, '.');
  if (parts.size() > kMaxNesting || std::ranges::count(parts, ""))
    field.refuse("a key such as a.b");
  return key;
}

static Binding readBinding(const std::string &dimension, const Field &entry,
                           const Config &config) {
  std::vector<Field> items = entry.getItems();
  if (!isFlag(entry)) {
    if (items.size() < 2 || items.size() > 3)
      entry.refuse("[file, key] or [file, key, prefix]");
    return {.dimension = dimension,
            .file = items[0].getPath(config.path),
            .key = readKey(items[1]),
            .prefix = items.size() > 2 ? items[2].getText() : ""};
  }
  if (dimension == "refined_recompute")
    entry.refuse("[file, key]");
  Binding binding{dimension, items[0].getText()};
  bool isOverride = binding.flag.starts_with("-o");
  if (items.size() > 2 || (isOverride && items.size() < 2))
    entry.refuse(isOverride ? R"(["-o", key])" : "[flag, prefix]");
  if (items.size() == 2)
    binding.prefix = items[1].getText() + (isOverride ? "=" : "");
  return binding;
}

static void readFixedEntry(const Field &entry, const Config &config,
                           Changes &changes) {
  std::vector<Field> items = entry.getItems();
  if (isFlag(entry)) {
    for (const Field &item : items)
      changes.words.push_back(item.getSetting().text);
    return;
  }
  if (items.size() != 3)
    entry.refuse("[file, key, value]");
  changes.edits.push_back({items[0].getPath(config.path), readKey(items[1]),
                           items[2].getSetting().json});
}

static Changes readStage(const Field &stage, const Config &config) {
  Changes changes;
  for (const std::string &key : stage.getKeys())
    readFixedEntry(stage[key], config, changes);
  return changes;
}

void readCommandEntries(const Field &root, Config &config) {
  Field entries = root["run_cmd"];
  config.searchStage = readStage(entries["search_stage"], config);
  config.bestStage = readStage(entries["run_best_stage"], config);

  // Paddle's order, which decides between flags that repeat.
  std::vector<std::string> order;
  for (std::string_view name :
       split("dp_degree mp_degree pp_degree vpp_degree micro_batch_size "
             "sharding_degree sharding_stage use_recompute "
             "recompute_granularity local_batch_size "
             "gradient_accumulation_steps global_batch_size sequence_parallel "
             "refined_recompute",
             ' '))
    order.emplace_back(name);
  for (const CustomDimension &dimension : config.custom)
    order.push_back(dimension.name);
  for (const std::string &name : entries.getKeys())
    if (entries[name]->is_array())
      order.push_back(name);
  for (const std::string &name : order)
    if (entries[name] &&
        !std::ranges::count(config.bindings, name, &Binding::dimension))
      config.bindings.push_back(readBinding(name, entries[name], config));

  Field overlaps = root["search_algo"]["sharding_overlap"];
  for (const std::string &key : overlaps.getKeys()) {
    if (key != "sharding_mp" && key != "sharding_pp" &&
        key != "sharding_mp_pp" && key != "no_overlap")
      fail("'search_algo.sharding_overlap' has the key '{}', and takes "
           "sharding_mp, sharding_pp, sharding_mp_pp and no_overlap",
           excerpt(key));
    readFixedEntry(overlaps[key], config, config.overlaps[key]);
  }
}

} // namespace tuner::trials::paddle
