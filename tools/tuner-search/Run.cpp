#include "tuner-search/Commands.h"
#include "tuner/Trials/Paddle.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <iostream>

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
  cl::opt<unsigned> gpusPerNode{"gpus-per-node", cl::init(8),
                                cl::value_desc("count"),
                                cl::desc("Those of each node (default: 8)")};
  cl::opt<unsigned> gpus{"gpus", cl::value_desc("count"),
                         cl::desc("All of them, in place of --nodes")};
  cl::opt<std::string> device{
      "device", cl::value_desc("name"),
      cl::desc("Their kind, such as h100, for the column `gpu`")};
  cl::opt<bool> runsBest{"run-best",
                         cl::desc("Whether to launch the winner of a Paddle "
                                  "configuration (default: its `run_best`)")};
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
  Cluster cluster{flags.nodes, flags.gpusPerNode, flags.device};
  if (!flags.gpus.getNumOccurrences())
    return cluster;
  if (!flags.nodes.getNumOccurrences()) {
    cluster.gpusPerNode = std::min<int64_t>(cluster.gpusPerNode, flags.gpus);
    cluster.nodes = flags.gpus / std::max<int64_t>(cluster.gpusPerNode, 1);
  }
  if (cluster.nodes * cluster.gpusPerNode != flags.gpus)
    throw storage::Error(llvm::formatv(
        "--gpus={0} is not {1} nodes of {2}; give --gpus-per-node",
        flags.gpus.getValue(), cluster.nodes, cluster.gpusPerNode));
  return cluster;
}

static void runPaddle(const Flags &flags, const Command &command) {
  if (!flags.metric.empty() || flags.maximizes)
    throw storage::Error("a Paddle configuration names its own metric");
  if (command.empty())
    throw storage::Error("give a trial's command after `--`");
  runPaddleSearch({.config = flags.config.getValue(),
                   .command = command,
                   .cluster = getCluster(flags),
                   .space = getSpace(flags),
                   .candidates = flags.candidates.getValue(),
                   .algorithm = flags.algorithm,
                   .runsBest = getIfGiven(flags.runsBest)},
                  getSettings(flags));
}

/// Chooses where the candidates come from, and how one is tried.
static Job makeJob(const Flags &flags, const Command &command) {
  if (flags.candidates.empty() && flags.dimensions.empty())
    throw storage::Error("give the candidates: --candidates, --tune or a "
                         "Paddle configuration");
  if (command.empty())
    throw storage::Error("give a trial's command after `--`");
  for (const cl::Option *flag : std::initializer_list<const cl::Option *>{
           &flags.nodes, &flags.gpusPerNode, &flags.gpus, &flags.device,
           &flags.runsBest})
    if (flag->getNumOccurrences())
      throw storage::Error(
          llvm::formatv("--{0} needs a Paddle configuration", flag->ArgStr));
  return makeCommandJob(flags.candidates.empty()
                            ? storage::Table()
                            : readCandidates(flags.candidates.getValue()),
                        getSpace(flags), command);
}

static void runJob(const Flags &flags, const Command &command) {
  if (flags.maximizes && flags.metric.empty())
    throw storage::Error("--maximize needs --metric");
  Job job = makeJob(flags, command);
  if (flags.history.empty())
    throw storage::Error("give --history, the file that records the search");
  if (!flags.metric.empty())
    job.objective.metric = flags.metric;
  if (flags.maximizes)
    job.objective.direction = Direction::Maximize;
  job.algorithm = flags.algorithm;
  runSearch(std::move(job), getSettings(flags));
}

LogicalResult tuner::runCommand(ArrayRef<const char *> arguments) {
  const auto *dashes = llvm::find(arguments, StringRef("--"));
  Command command(dashes + (dashes != arguments.end()), arguments.end());
  Flags flags;
  cl::ParseCommandLineOptions(static_cast<int>(dashes - arguments.begin()),
                              arguments.data(), kOverview);
  checkDistinct({flags.history}, {flags.candidates, flags.config});
  try {
    (flags.config.empty() ? runJob : runPaddle)(flags, command);
  } catch (const Interruption &interruption) {
    // A shell stops its script only if the program dies of the signal.
    std::cerr << interruption.what() << '\n';
    std::signal(interruption.signal, SIG_DFL);
    std::raise(interruption.signal);
    return failure();
  }
  return success();
}
