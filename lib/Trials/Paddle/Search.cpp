// Turns a configuration into searches, and launches the winner.

#include "Trials/Attempt.h"
#include "Trials/History.h"
#include "Trials/Log.h"
#include "Trials/Paddle/Algorithms.h"
#include "Trials/Paddle/Columns.h"
#include "Trials/Paddle/Launcher.h"
#include "Trials/Registry.h"
#include "Trials/Report.h"
#include "Trials/Text.h"
#include "tuner/Storage/Files.h"

#include <algorithm>
#include <utility>

namespace fs = std::filesystem;
using namespace tuner::trials::paddle;

namespace tuner::trials {

static bool takesListedLayouts(const Config &config,
                               const PaddleOptions &options) {
  return config.algorithm == "customize" || !options.candidates.empty();
}

static bool hasOwnCandidates(const std::string &algorithm) {
  return algorithm == "gbs" || algorithm == "dp_estimation";
}

static Config loadConfig(const PaddleOptions &options) {
  Config config = readConfig(options.config);
  config.cluster = options.cluster;
  if (config.cluster.nodes < 1 || config.cluster.gpusPerNode < 1 ||
      config.cluster.nodes > kMaxDegree / config.cluster.gpusPerNode)
    fail("a cluster has from 1 to {} GPUs", kMaxDegree);
  if (!options.candidates.empty()) {
    config.listedLayouts = options.candidates;
    config.algorithm = "customize";
  }
  if (!options.algorithm.empty())
    config.algorithm = options.algorithm;
  if (hasOwnCandidates(config.algorithm) && !options.candidates.empty())
    fail("{} lists its own candidates", config.algorithm);
  if (!hasOwnCandidates(config.algorithm) && config.algorithm != "customize")
    getAlgorithm(config.algorithm);
  config.runsBest = options.runsBest.value_or(config.runsBest) &&
                    config.algorithm != "dp_estimation";

  if (takesListedLayouts(config, options)) {
    config.custom.clear();
    config.refinedOperators.clear();
  }
  for (const Variable &variable : options.space.getVariables()) {
    CustomDimension &dimension = config.custom.emplace_back();
    dimension.name = variable.name;
    for (const Value &value : variable.enumerate())
      dimension.values.push_back(std::holds_alternative<std::string>(value)
                                     ? Setting::infer(spell(value))
                                     : Setting::from(value));
  }
  return config;
}

static void fillInSettings(Settings &settings, const Settings &file) {
  if (settings.history.empty())
    settings.history = file.history;
  if (!settings.maxTrials)
    settings.maxTrials = file.maxTrials;
  if (!settings.searchSeconds)
    settings.searchSeconds = file.searchSeconds;
  if (!settings.trialSeconds && !settings.firstTrialSeconds)
    settings.firstTrialSeconds = file.firstTrialSeconds;
  if (!settings.trialSeconds)
    settings.trialSeconds = file.trialSeconds;
}

static fs::path addSuffix(fs::path history, const char *suffix) {
  return history.replace_extension() += suffix;
}

/// Paddle's launcher samples each device's memory into a log, in MiB.
static void readDeviceLogs(const fs::path &folder, Trial &trial) {
  if (trial.peakMemoryGiB)
    return;
  std::error_code error;
  for (const auto &entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().string().ends_with(".gpu.log") ||
        !entry.is_regular_file(error))
      continue;
    forEachLine(entry, [&](std::string_view line) {
      std::vector<std::string_view> cells = split(line, ',');
      if (cells.size() != 6)
        return;
      if (double gib = parseNumber(excerpt(cells[3])).value_or(0) / 1024;
          gib > trial.peakMemoryGiB.value_or(0))
        trial.peakMemoryGiB = gib;
    });
  }
}

static Cells describeAsPaddle(const Trial &trial) {
  if (trial.fate == Fate::OutOfMemory)
    return {{"max_mem_usage", "OOM"}, {"error_info", "Out of memory"}};
  return {{"max_mem_usage", trial.peakMemoryGiB
                                ? fillIn("{}", *trial.peakMemoryGiB * 1024)
                                : ""},
          {"error_info", trial.fate == Fate::Ok ? "" : trial.reason}};
}

/// Has Paddle's launcher start one replica, which skips the optimizer.
static void confineToReplica(const Search &search, size_t candidate,
                             const Cluster &cluster, Launch &launch) {
  int64_t gpus = *parseInteger(search.getCell(candidate, "num_gpus"));
  std::vector<std::string> devices(std::min(gpus, cluster.gpusPerNode));
  for (size_t index = 0; index < devices.size(); ++index)
    devices[index] = std::to_string(index);
  launch.environment.insert(
      launch.environment.end(),
      {{"FLAGS_shard_bypass_dygraph_optimizer", "1"},
       {"PADDLE_NNODES", std::string(search.getCell(candidate, "nodes"))},
       {"PADDLE_DEVICES", join(devices, ",")}});
}

/// The job refers to all three arguments.
static Job makeJob(const Config &config, const Launcher &launcher,
                   const Plan &plan) {
  Job job{.objective = config.objective,
          .identity = launcher.identify(),
          .readResult = readDeviceLogs,
          .readings = {{"max_peak_memory", "max_memory_allocated", true}},
          .describe = describeAsPaddle,
          .scoresAtTimeLimit = true,
          .algorithm = config.algorithm,
          .makeAlgorithm = plan.makeAlgorithm};
  tabulate(config, plan.candidates, job);
  if (config.conversion)
    job.readings.push_back({kStepTime, config.conversion->stepTimeWord});
  job.rules.emplace_back([&plan](const Search &, size_t candidate) {
    return plan.candidates[candidate].pruning;
  });
  for (const PruneRule &rule : plan.rules)
    job.rules.emplace_back(std::cref(rule));
  job.prepare = [&](const Search &search, size_t candidate,
                    const fs::path &folder) {
    Launch launch = launcher.prepare(plan.candidates[candidate],
                                     config.searchStage, folder);
    launch.environment.emplace_back(
        "PADDLE_JOB_ID", fillIn("auto_tuner_{}", search.trials.size() + 1));
    if (plan.runsReplicas)
      confineToReplica(search, candidate, config.cluster, launch);
    return launch;
  };
  return job;
}

static void launchWinner(const Config &config, const Launcher &launcher,
                         const Plan &plan, const Search &search,
                         const Settings &settings) {
  Trial winner = search.trials[*search.winner];
  fs::path folder = fs::absolute(config.bestFolder).lexically_normal();
  createFolder(folder);
  Launch launch = launcher.prepare(plan.candidates[winner.candidate],
                                   config.bestStage, folder);
  winner.id = "best";
  addEnvironment(launch, search, winner, folder);
  fs::path log = folder / kLogName;
  for (int number = 2; fs::exists(log); ++number)
    log.replace_filename(fillIn("output-{}.log", number));
  report(settings,
         fillIn("launching the winner, with its output in {}", log.string()));

  SignalCatcher catcher;
  Ending ending = runCommands(launch, log, std::nullopt, settings.graceSeconds);
  if (ending.kind == Ending::Kind::Interrupted)
    throw Interruption("the winner's run was interrupted",
                       SignalCatcher::getSignal());
  if (ending.isSuccess())
    return;
  LogReader output({});
  output.readFile(log);
  fail("the winner's run failed with {}: {}", ending.describe(),
       excerpt(output.getError()));
}

static void reportWarnings(Config &config, const Settings &settings) {
  for (const std::string &warning : std::exchange(config.warnings, {}))
    report(settings, fillIn("{}: warning: {}", config.path.string(), warning));
}

static Search searchBatch(Config &config, const Launcher &launcher,
                          Settings settings) {
  Plan plan = planBatchSearch(config);
  Job job = makeJob(config, launcher, plan);
  job.algorithm = "gbs";
  settings.history = addSuffix(settings.history, "_gbs.csv");
  settings.summary = nullptr;
  Search search = runSearch(std::move(job), settings);
  if (search.winner) {
    size_t candidate = search.trials[*search.winner].candidate;
    config.globalBatch = plan.candidates[candidate].layout.globalBatch;
    report(settings, fillIn("the global batch is {}", *config.globalBatch));
  }
  return search;
}

static Plan makePlan(Config &config, const PaddleOptions &options) {
  if (takesListedLayouts(config, options))
    return planListed(config);
  if (config.algorithm == "gbs")
    return planBatchSearch(config);
  return config.algorithm == "dp_estimation" ? planEstimation(config)
                                             : planGrid(config);
}

Search runPaddleSearch(const PaddleOptions &options, Settings settings) {
  Config config = loadConfig(options);
  fillInSettings(settings, config.settings);
  Launcher launcher(config, options.command);
  reportWarnings(config, settings);
  if (!config.globalBatch && config.algorithm != "gbs" &&
      !takesListedLayouts(config, options)) {
    Search search = searchBatch(config, launcher, settings);
    if (!search.winner)
      return search;
  }

  Plan plan = makePlan(config, options);
  for (const Binding &binding : config.bindings)
    if (!findSetting(config, plan.candidates.front(), binding.dimension))
      config.warnings.push_back(fillIn("'run_cmd.{}' has no value to pass",
                                       excerpt(binding.dimension)));
  reportWarnings(config, settings);
  Job job = makeJob(config, launcher, plan);
  Search search = runSearch(job, settings);
  if (config.algorithm == "dp_estimation")
    storage::writeFile(
        addSuffix(settings.history, "_enhanced.csv"),
        storage::printTable(rankEstimates(config, tabulate(job, search))));
  if (config.runsBest && search.winner)
    launchWinner(config, launcher, plan, search, settings);
  return search;
}

} // namespace tuner::trials
