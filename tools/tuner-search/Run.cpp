#include "Search/Guide.h"
#include "tuner-search/Commands.h"
#include "tuner-search/OwnTrials.h"
#include "tuner-search/PlanReport.h"
#include "tuner/Trials/Paddle.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <iostream>
#include <set>

using namespace tuner;
using namespace tuner::trials;
namespace cl = llvm::cl;

constexpr StringLiteral kOverview =
    R"(Searches by running trials, and resumes if the history exists.

Each trial is the command after `--`, started without a shell. It finds each
cell of its candidate in the environment as TUNER_<COLUMN>, and prints
`step_time_s: X` or fails with "out of memory".

Examples:
  tuner-search run --candidates=layouts.csv --history=history.csv \
      --max-trials=10 -- torchrun --nproc-per-node=8 train.py
  tuner-search run llama.json --nodes=4 -- srun python -m \
      paddle.distributed.launch --nnodes=4 train.py train_args.json

With --model the candidates are the layouts of `plan`. Without a command, each
trial is then a few steps of tuner-run:
  tuner-search run --model=model.onnx --data=data.safetensors --gpus=2 \
      --global-batch-size=16 --memory-limit=2GiB --history=history.csv
)";

namespace {
struct Flags {
  cl::opt<std::string> config{cl::Positional,
                              cl::desc("[configuration of Paddle's tuner]")};
  cl::opt<std::string> candidates{"candidates", cl::value_desc("file"),
                                  cl::desc("CSV with a candidate in each row")};
  cl::list<std::string> dimensions{
      "tune", cl::value_desc("name=values"),
      cl::desc("Add a dimension: A,B,C or bool or FIRST..LAST[:STEP]")};
  cl::opt<std::string> history{
      "history", cl::value_desc("file"),
      cl::desc("CSV of every candidate's fate; logs go to <file>.trials")};
  cl::opt<std::string> algorithm{
      "algorithm", cl::value_desc("name"),
      cl::desc("guided (the default) or grid; for a Paddle configuration also "
               "dp_estimation, gbs or customize (default: its own)")};
  cl::opt<std::string> metric{
      "metric", cl::value_desc("word"),
      cl::desc("What a trial prints before its result (default: step_time_s)")};
  cl::opt<bool> maximizes{"maximize",
                          cl::desc("A higher value of --metric is better")};
  cl::opt<unsigned> maxTrials{
      "max-trials", cl::value_desc("count"),
      cl::desc("Counting those of earlier runs (default: 100); 0 only lists "
               "the candidates")};
  cl::opt<double> trialSeconds{"trial-time-limit", cl::value_desc("seconds"),
                               cl::desc("End a trial after this long")};
  cl::opt<double> searchSeconds{
      "search-time-limit", cl::value_desc("seconds"),
      cl::desc("Start no trial once they have taken this long together")};
  cl::opt<double> graceSeconds{
      "grace", cl::value_desc("seconds"),
      cl::desc("From SIGTERM to SIGKILL when a trial is ended (default: 10)")};
  cl::opt<bool> resumesAnyway{
      "resume-anyway",
      cl::desc("Resume although the command or its files have changed")};

  cl::opt<unsigned> nodes{
      "nodes", cl::init(1), cl::value_desc("count"),
      cl::desc("For a Paddle configuration: the cluster's nodes (default: 1)")};
  cl::opt<bool> runsBest{"run-best",
                         cl::desc("Whether to launch the winner of a Paddle "
                                  "configuration (default: its `run_best`)")};

  cl::opt<std::string> model{
      "model", cl::value_desc("file"),
      cl::desc("Try the layouts of this ONNX file or Hugging Face config")};
  cl::opt<std::string> target{
      "target", cl::value_desc("name"),
      cl::desc(
          "What the command runs, as for plan (default: tuner for --model)")};
  SpaceFlags space;
  CalibrationFlags calibration;
  OwnTrialFlags own;
};
} // namespace

template <typename Type>
static std::optional<Type> getIfGiven(const cl::opt<Type> &flag) {
  return flag.getNumOccurrences() ? std::optional(flag.getValue())
                                  : std::nullopt;
}

static std::optional<double> getSeconds(const cl::opt<double> &flag) {
  bool isInRange = flag > 0 && flag <= 1e9;
  if (flag.getNumOccurrences() && !isInRange)
    throw storage::Error(
        llvm::formatv("--{0} must be above 0 and at most 1e9 seconds, got {1}",
                      flag.ArgStr, flag.getValue()));
  return getIfGiven(flag);
}

static Settings getSettings(const Flags &flags) {
  Settings settings{.history = flags.history.getValue(),
                    .maxTrials = getIfGiven(flags.maxTrials),
                    .trialSeconds = getSeconds(flags.trialSeconds),
                    .searchSeconds = getSeconds(flags.searchSeconds),
                    .resumesAnyway = flags.resumesAnyway,
                    .progress = &std::cerr,
                    .summary = &std::cout};
  settings.graceSeconds =
      getSeconds(flags.graceSeconds).value_or(settings.graceSeconds);
  return settings;
}

static Space getSpace(const Flags &flags) {
  Space space;
  for (const std::string &text : flags.dimensions) {
    Variable variable = Variable::parse(text);
    if (llvm::is_contained(
            llvm::map_range(space.getVariables(), std::mem_fn(&Variable::name)),
            variable.name))
      throw storage::Error("--tune names '" + variable.name + "' twice");
    space.declare(std::move(variable));
  }
  return space;
}

static Cluster getCluster(const Flags &flags) {
  Cluster cluster{.nodes = flags.nodes, .device = flags.space.device};
  cluster.gpusPerNode =
      readRanks(flags.space.gpusPerNode).value_or(cluster.gpusPerNode);
  std::optional<int64_t> gpus = readRanks(flags.space.gpus);
  if (!gpus)
    return cluster;
  if (!flags.nodes.getNumOccurrences()) {
    cluster.gpusPerNode = std::min(cluster.gpusPerNode, *gpus);
    cluster.nodes = *gpus / cluster.gpusPerNode;
  }
  if (cluster.countGpus() != *gpus)
    throw storage::Error(llvm::formatv(
        "--gpus={0} is not {1} nodes of {2}; give --gpus-per-node", *gpus,
        cluster.nodes, cluster.gpusPerNode));
  return cluster;
}

static void refuseGiven(std::initializer_list<const cl::Option *> flags,
                        StringRef demand) {
  for (const cl::Option *flag : flags)
    if (flag->getNumOccurrences())
      throw storage::Error(llvm::formatv("--{0} {1}", flag->ArgStr, demand));
}

/// Refuses the flags that this kind of search would ignore.
static void checkFlags(const Flags &flags, const Command &command) {
  const SpaceFlags &space = flags.space;
  if (flags.config.empty())
    refuseGiven({&flags.nodes, &flags.runsBest},
                "needs a Paddle configuration");
  else
    refuseGiven({&flags.model}, "does not go with a Paddle configuration");
  if (flags.model.empty() || !command.empty())
    refuseGiven({&flags.own.data, &flags.own.steps, &flags.own.launcher},
                "needs --model, and no command");
  if (!flags.model.empty() && command.empty())
    refuseGiven({&flags.metric, &flags.maximizes},
                "needs a command; tuner-run's trials are scored by their time");
  if (!flags.model.empty())
    return refuseGiven({&flags.candidates}, "does not go with --model");
  if (flags.config.empty())
    refuseGiven({&space.gpus, &space.gpusPerNode},
                "needs --model or a Paddle configuration");
  for (const auto &[name, flag] : cl::getRegisteredOptions())
    if (llvm::is_contained(flag->Categories, &space.layout) ||
        (llvm::is_contained(flag->Categories, &space.job) &&
         !name.starts_with("gpus") && name != "device"))
      refuseGiven({flag}, "needs --model");
  if (command.empty() && (!flags.config.empty() || !flags.candidates.empty() ||
                          !flags.dimensions.empty()))
    throw storage::Error("give a trial's command after `--`");
}

static void runPaddle(const Flags &flags, const Command &command) {
  if (!flags.metric.empty() || flags.maximizes)
    throw storage::Error("a Paddle configuration names its own metric");
  runPaddleSearch({.config = flags.config.getValue(),
                   .command = command,
                   .cluster = getCluster(flags),
                   .space = getSpace(flags),
                   .candidates = flags.candidates.getValue(),
                   .algorithm = flags.algorithm,
                   .runsBest = getIfGiven(flags.runsBest)},
                  getSettings(flags));
}

static Job makeTableJob(const Flags &flags, const Command &command) {
  if (flags.candidates.empty() && flags.dimensions.empty())
    throw storage::Error(
        "give the candidates: --candidates, --model, --tune or a "
        "Paddle configuration");
  return makeCommandJob(flags.candidates.empty()
                            ? storage::Table()
                            : readCandidates(flags.candidates.getValue()),
                        getSpace(flags), command);
}

/// Also drops the rows that then repeat an earlier one.
static void dropColumns(storage::Table &table, ArrayRef<std::string> names) {
  for (const std::string &name : names) {
    std::optional<size_t> column = table.findColumn(name);
    if (!column)
      continue;
    auto offset = static_cast<ptrdiff_t>(*column);
    table.columns.erase(table.columns.begin() + offset);
    for (storage::Table::Row &row : table.rows)
      row.cells.erase(row.cells.begin() + offset);
  }
  std::set<std::vector<std::string>> seen;
  llvm::erase_if(table.rows, [&](const storage::Table::Row &row) {
    return !seen.insert(row.cells).second;
  });
}

/// A variable takes the place of a column of its name.
static Job makeModelJob(const Flags &flags, const Command &command,
                        const Request &request, search::CaseReader &reader) {
  const search::Problem &problem = request.problem;
  search::Ranking ranking =
      search::rankLayouts(problem, request.space, reader.getContext());
  if (ranking.fitting.empty())
    throw storage::Error(ranking.explainEmptiness(problem));
  storage::Table table = PlanReport{"", problem, ranking}.tabulate();
  Space space = getSpace(flags);
  std::vector<std::string> unwanted = {"source",
                                       "model",
                                       "status",
                                       "step_time_s",
                                       "peak_memory_gib",
                                       "notes",
                                       "predicted_step_time_s",
                                       "predicted_peak_memory_gib",
                                       "predicted_status"};
  for (const Variable &variable : space.getVariables())
    unwanted.push_back(variable.name);
  dropColumns(table, unwanted);
  table.name = flags.model;
  Job job = makeCommandJob(std::move(table), space,
                           command.empty() ? Command{"tuner-run"} : command);
  if (command.empty())
    runOwnTrials(job, flags.model, flags.own, flags.space, problem, reader);
  return job;
}

static void runJob(const Flags &flags, Job job) {
  if (flags.maximizes && flags.metric.empty())
    throw storage::Error("--maximize needs --metric");
  if (flags.history.empty())
    throw storage::Error("give --history, the file that records the search");
  if (!flags.metric.empty())
    job.objective.metric = flags.metric;
  if (flags.maximizes)
    job.objective.direction = Direction::Maximize;
  job.algorithm = flags.algorithm;
  for (const std::string &column : job.candidates.columns)
    if (StringRef(column).starts_with("predicted_"))
      job.derivedColumns.push_back(column);
  runSearch(std::move(job), getSettings(flags));
}

/// Tells the reader what the candidates' cells do not.
static FailureOr<Request> prepare(Flags &flags, const Command &command,
                                  search::CaseReader &reader) {
  MLIRContext &context = reader.getContext();
  if (!flags.target.empty())
    reader.setSoftware(findTarget(flags.target).software);
  else if (!flags.candidates.empty())
    reader.setSoftware(
        search::readSoftware(readCandidates(flags.candidates.getValue()))
            .value_or(reader.getSoftware()));
  if (flags.model.empty()) {
    if (!flags.space.device.empty()) {
      FailureOr<Device> device = findDevice(flags.space.device, context);
      if (failed(device))
        return failure();
      reader.setDevice(std::move(*device));
    }
    FailureOr<Constants> constants = flags.calibration.apply(reader);
    if (failed(constants))
      return failure();
    return Request{.constants = std::make_unique<Constants>(*constants)};
  }

  const search::Target &target = flags.target.empty()
                                     ? search::getTunerTarget()
                                     : findTarget(flags.target);
  if (command.empty()) {
    if (&target != &search::getTunerTarget() ||
        !StringRef(flags.model).ends_with_insensitive(".onnx"))
      throw storage::Error("give a trial's command after `--`; tuner-run takes "
                           "only an ONNX file and the target tuner");
    for (auto [flag, usual] :
         {std::pair(&flags.space.device, "cpu"), {&flags.space.gpus, "1"}})
      if (!flag->getNumOccurrences())
        flag->addOccurrence(0, flag->ArgStr, usual);
  }
  FailureOr<Request> request =
      flags.space.read(flags.model, target, flags.calibration, context);
  if (succeeded(request)) {
    reader.setModel(request->model.get());
    reader.setDevice(request->problem.job.device);
    reader.setSoftware(target.software);
  }
  return request;
}

LogicalResult tuner::runCommand(ArrayRef<const char *> arguments) {
  const auto *dashes = llvm::find(arguments, StringRef("--"));
  Command command(dashes + (dashes != arguments.end()), arguments.end());
  Flags flags;
  cl::ParseCommandLineOptions(static_cast<int>(dashes - arguments.begin()),
                              arguments.data(), kOverview);
  checkDistinct({flags.history}, {flags.candidates, flags.config, flags.model,
                                  flags.own.data, flags.calibration.measured});
  checkFlags(flags, command);

  Workspace workspace;
  search::CaseReader reader(workspace.getContext());
  FailureOr<Request> request = prepare(flags, command, reader);
  if (failed(request))
    return failure();
  registerAlgorithm("guided", [&](const Search &search) {
    return search::makeGuide(search, reader, *request->constants);
  });
  try {
    if (!flags.config.empty())
      runPaddle(flags, command);
    else if (flags.model.empty())
      runJob(flags, makeTableJob(flags, command));
    else
      runJob(flags, makeModelJob(flags, command, *request, reader));
  } catch (const Interruption &interruption) {
    // A shell stops its script only if the program dies of the signal.
    std::cerr << interruption.what() << '\n';
    std::signal(interruption.signal, SIG_DFL);
    std::raise(interruption.signal);
    return failure();
  }
  return success();
}
