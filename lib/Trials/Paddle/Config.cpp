#include "Trials/Paddle/Field.h"
#include "Trials/Text.h"

#include <algorithm>

namespace fs = std::filesystem;

namespace tuner::trials::paddle {

constexpr size_t kMaxFileBytes = 1 << 20;
constexpr size_t kMaxDimensions = 64;

template <typename Item>
static void addOnce(std::vector<Item> &items, const Item &item) {
  if (std::find(items.begin(), items.end(), item) == items.end())
    items.push_back(item);
}

static void readSwitch(const Field &field, bool &value) {
  if (field)
    value = field.getBool();
}

static Allowed readAllowed(const Field &field, int64_t most = kMaxDegree,
                           int64_t least = 1) {
  if (!field)
    return {{1}};
  if (field.isAuto())
    return {};
  if (field->is_object()) {
    int64_t first = field["min"].getInteger(0, kMaxSize);
    return {{}, first, field["max"].getInteger(first, kMaxSize)};
  }
  if (field->is_string() || field->empty())
    field.refuse(R"("auto", an integer, a list of them, or {"min", "max"})");
  Allowed allowed;
  for (const Field &item : field.getItems())
    addOnce(allowed.listed, item.getInteger(least, most));
  return allowed;
}

static void readRecompute(const Field &root, Config &config) {
  if (Field switches = root["use_recompute"]; switches.isAuto())
    config.recomputeSwitches = {!config.startsWithFastest,
                                config.startsWithFastest};
  else
    for (const Field &item : switches.getItems())
      addOnce(config.recomputeSwitches, item.getBool());

  if (Field granularities = root["recompute_granularity"];
      granularities.isAuto()) {
    config.granularities = {Recompute::Full, Recompute::FullAttention,
                            Recompute::CoreAttention};
    if (config.startsWithFastest)
      std::ranges::reverse(config.granularities);
  } else {
    for (const Field &item : granularities.getItems()) {
      std::optional<Recompute> granularity = findGranularity(item.getText());
      if (!granularity)
        item.refuse("full, full_attn or core_attn");
      addOnce(config.granularities, *granularity);
    }
  }
  for (const Field &item : root["refined_recompute"].getItems())
    addOnce(config.refinedOperators, item.getText());
}

static void readDimensions(const Field &root, Config &config) {
  config.dp = readAllowed(root["dp_degree"]);
  config.mp = readAllowed(root["mp_degree"]);
  config.pp = readAllowed(root["pp_degree"]);
  config.vpp = readAllowed(root["vpp_degree"]);
  config.sharding = readAllowed(root["sharding_degree"]);
  config.stage = readAllowed(root["sharding_stage"], 3, 0);
  config.microBatch = readAllowed(root["micro_batch_size"]);
  readRecompute(root, config);

  Field custom = root["custom_search_dim"];
  if (custom->size() + config.refinedOperators.size() > kMaxDimensions)
    fail("custom dimensions and refined operators are at most {} together",
         kMaxDimensions);
  for (const std::string &name : custom.getKeys()) {
    CustomDimension &dimension = config.custom.emplace_back();
    dimension.name = name;
    readSwitch(custom[name]["prune"], dimension.prunes);
    for (const Field &item : custom[name]["value"].getItems())
      dimension.values.push_back(item.getSetting());
    if (dimension.values.empty())
      custom[name]["value"].refuse("a list of values");
  }
}

static void readModel(const Field &model, Config &config) {
  for (const char *key :
       {"num_layers", "hidden_size", "vocab_size", "num_attention_heads",
        "num_key_value_heads", "seq_length", "max_sequence_length",
        "intermediate_size"})
    if (model[key])
      config.model[key] = model[key].getInteger(1, kMaxSize);
  if (Field batch = model["global_batch_size"]; batch && !batch.isAuto())
    config.globalBatch = batch.getInteger(1, kMaxSize);
}

static Conversion readConversion(const Field &field) {
  Conversion conversion{field["step_time"].getText()};
  if (conversion.stepTimeWord.empty())
    field["step_time"].refuse("a word of the log");
  if (!field["comm_bw"]->empty())
    conversion.bandwidths.clear();
  for (const Field &item : field["comm_bw"].getItems())
    addOnce(conversion.bandwidths, item.getNumber());
  if (conversion.bandwidths.size() > 4)
    field["comm_bw"].refuse("at most 4 bandwidths");
  if (field["model_size_b"])
    conversion.billionsOfParameters = field["model_size_b"].getNumber();
  readSwitch(field["amp"], conversion.usesAmp);
  readSwitch(field["need_unify"], conversion.isPerDevice);
  return conversion;
}

static void readAlgorithm(const Field &root, Config &config) {
  Field algorithm = root["search_algo"];
  if (algorithm["name"])
    config.algorithm = algorithm["name"].getText();
  if (Field gpus = algorithm["estimated_num_gpus"])
    config.estimatedGpus = gpus.getInteger(1, kMaxDegree);
  if (Field conversion = algorithm["conversion"])
    config.conversion = readConversion(conversion);
  if (Field listed = root["configs_csv"])
    config.listedLayouts = listed.getPath(config.path);
  if (Field mode = root["schedule_mode"])
    config.startsWithFastest = mode.getText() == "performance";
  readSwitch(root["need_baseline"], config.needsBaseline);
  readSwitch(root["enable_mp_prune"], config.limitsMp);
  readSwitch(root["enable_pp_prune"], config.limitsPp);
  readSwitch(root["use_sequence_parallel"], config.usesSequenceParallel);
  for (const Field &item : root["schedule_prior"].getItems())
    config.prior.emplace_back(item.getText());
  std::ranges::sort(config.prior, {}, &Pattern::getText);
  for (const Field &item : root["invalid_strategy"].getItems())
    config.invalid.emplace_back(item.getText());
}

static void readMetric(const Field &metric, Config &config) {
  if (!metric)
    return;
  config.objective.metric = metric["name"].getText();
  std::string direction = excerpt(metric["OptimizationDirection"].getText());
  if (toLower(direction) == "maximize")
    config.objective.direction = Direction::Maximize;
  else if (toLower(direction) != "minimize")
    config.warnings.push_back(
        fillIn("the direction '{}' is not Maximize, so '{}' is minimized",
               direction, config.objective.metric));
}

static void readMemory(const Field &root, Config &config) {
  if (Field tool = root["memory_estimation_tool"])
    config.memoryTool = tool.getPath(config.path);
  Field limit = root["max_mem_usage"];
  Field buffer = root["buffer"];
  if (!limit && (buffer || !config.memoryTool.empty()))
    limit.refuse("given with 'buffer' or 'memory_estimation_tool'");
  if (!limit)
    return;
  // Files give it in GB or in MB, and no device is near 1,024 of either.
  double unit = limit.getNumber() < 1024 ? 1024 : 1;
  config.deviceMiB = limit.getNumber() * unit;
  if (!buffer)
    return;
  double headroom = buffer.getNumber(/*mayBeZero=*/true);
  if (headroom < limit.getNumber())
    headroom *= unit;
  if (headroom >= *config.deviceMiB)
    buffer.refuse("less than 'max_mem_usage'");
  config.objective.memoryCeilingGiB = (*config.deviceMiB - headroom) / 1024;
}

static void readSettings(const Field &root, Config &config) {
  auto readSeconds = [&](const char *key) {
    return root[key] ? std::optional(root[key].getNumber()) : std::nullopt;
  };
  Settings &settings = config.settings;
  if (Field limit = root["task_limit"])
    settings.maxTrials = limit.getInteger(0, kMaxSize);
  settings.trialSeconds = readSeconds("max_time_per_task").value_or(1800);
  settings.firstTrialSeconds = readSeconds("warmup_time");
  settings.searchSeconds = readSeconds("max_search_time");
  settings.history = fs::path(config.path).replace_extension() +=
      "_history.csv";
  if (Field history = root["resume_csv_file_path"])
    settings.history = history.getText();
  readSwitch(root["run_best"], config.runsBest);
  Field best = root["best_cfg_dir"];
  config.bestFolder =
      config.path.parent_path() / (best ? best.getText() : "best_cfg");
}

static void warnOfUnknownKeys(const Field &root, Config &config) {
  std::vector<std::string_view> known = split(
      "dp_degree mp_degree pp_degree vpp_degree sharding_degree sharding_stage "
      "micro_batch_size use_recompute recompute_granularity refined_recompute "
      "custom_search_dim model_cfg metric_cfg run_cmd search_algo configs_csv "
      "schedule_mode need_baseline schedule_prior invalid_strategy "
      "enable_mp_prune enable_pp_prune use_sequence_parallel "
      "memory_estimation_tool max_mem_usage buffer task_limit "
      "max_time_per_task warmup_time max_search_time resume_csv_file_path "
      "run_best best_cfg_dir per_card_memory mode",
      ' ');
  for (const std::string &key : root.getKeys())
    if (!std::ranges::count(known, key))
      config.warnings.push_back(fillIn("ignoring the key '{}'", excerpt(key)));
}

Config readConfig(const fs::path &path) {
  Json json = parseJson(readText(path, kMaxFileBytes), path);
  Config config{path};
  try {
    Field root(json);
    if (!root)
      root.refuse("an object");
    warnOfUnknownKeys(root, config);
    readAlgorithm(root, config);
    readDimensions(root, config);
    readModel(root["model_cfg"], config);
    readMetric(root["metric_cfg"], config);
    readMemory(root, config);
    readSettings(root, config);
    readCommandEntries(root, config);
  } catch (const storage::Error &error) {
    fail("{}: {}", path.string(), error.what());
  }
  return config;
}

} // namespace tuner::trials::paddle
