// Compiles a program or plan for this CPU, and trains with it.

#include "tuner-run/Results.h"
#include "tuner-run/Step.h"
#include "tuner/Storage/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

using namespace tuner;
namespace cl = llvm::cl;

constexpr StringLiteral kOverview =
    R"(tuner-run: trains with a program or a plan. It runs all ranks in this process,
or under mpirun or srun one rank a process.

Example:
  tuner-run plan.mlir --data=batch.safetensors --steps=10 --report=run.json
  mpirun -n 4 tuner-run plan.mlir --data=batch.safetensors --steps=10
)";

constexpr int64_t kMaxThreads = 1024;

namespace {

enum class InstructionSet : uint8_t { Native, AVX2 };

struct Flags {
  cl::OptionCategory category{"Options"};
  cl::cat listed{category};
  cl::value_desc file{"file"};
  cl::value_desc number{"N"};

  cl::opt<std::string> input{cl::Positional, cl::desc("<program or plan>"),
                             cl::init("-"), listed};
  cl::opt<std::string> data{
      "data", cl::desc("Safetensors file with a tensor for each input"),
      cl::Required, file, listed};
  cl::opt<std::string> weights{
      "weights",
      cl::desc("A .safetensors or ONNX file (default: the imported model)"),
      file, listed};
  cl::opt<int64_t> steps{"steps",
                         cl::desc("Steps to take, skipped ones included"),
                         number, listed};
  cl::opt<int64_t> epochs{"epochs",
                          cl::desc("Passes over the data instead (default: 1)"),
                          cl::init(1), number, listed};
  cl::opt<uint64_t> seed{"seed",
                         cl::desc("Decides shuffling and dropout (default: 0)"),
                         number, listed};
  cl::opt<bool> noShuffle{
      "no-shuffle", cl::desc("Take the rows in the file's order"), listed};
  cl::opt<int64_t> threads{"threads",
                           cl::desc("Threads of each process (default: one a "
                                    "core, shared out among the processes)"),
                           number, listed};
  cl::opt<InstructionSet> isa{
      "isa", cl::desc("Instructions to use"), listed,
      cl::values(clEnumValN(InstructionSet::Native, "native",
                            "All that this CPU has (default)"),
                 clEnumValN(InstructionSet::AVX2, "avx2", "None after AVX2"))};
  cl::opt<std::string> report{
      "report", cl::desc("Write losses, times and memory as JSON"), file,
      listed};
  cl::opt<std::string> saveGradients{
      "save-gradients",
      cl::desc("Write the first update's gradients as safetensors"), file,
      listed};
  cl::opt<std::string> saveState{
      "save-state",
      cl::desc("Write the final parameters, optimizer state and loss scale as "
               "safetensors"),
      file, listed};
  cl::opt<std::string> recordRanges{
      "record-ranges",
      cl::desc("Write each forward value's magnitudes, for --amp-fp16=ranges="),
      file, listed};
  cl::opt<std::string> profile{
      "profile",
      cl::desc(
          "Write the times of the last step's launches, for --attach-profile"),
      file, listed};
  cl::opt<std::string> trace{
      "trace", cl::desc("Write the last step's jobs as a trace for Perfetto"),
      file, listed};
  cl::opt<std::string> compare{
      "compare",
      cl::desc("Show how far the first step's gradients are from those of "
               "another program"),
      file, listed};
};

} // namespace

static bool isGiven(const cl::Option &flag) {
  return flag.getNumOccurrences() > 0;
}

static bool timesLaunches(const Flags &flags) {
  return isGiven(flags.profile) || isGiven(flags.trace);
}

static std::vector<std::string> listOutputs(const Flags &flags) {
  std::vector<std::string> paths;
  for (const cl::opt<std::string> *flag :
       {&flags.report, &flags.saveGradients, &flags.saveState,
        &flags.recordRanges, &flags.profile, &flags.trace})
    if (isGiven(*flag))
      paths.push_back(*flag);
  return paths;
}

static void checkFlags(const Flags &flags, const Team &team) {
  for (const cl::opt<int64_t> *count :
       {&flags.steps, &flags.epochs, &flags.threads})
    if (isGiven(*count) && *count < 1)
      throw storage::Error(llvm::formatv("--{0} must be 1 or more, got {1}",
                                         count->ArgStr, count->getValue()));
  if (flags.threads > kMaxThreads)
    throw storage::Error(
        llvm::formatv("--threads must be at most {0}", kMaxThreads));
  if (isGiven(flags.steps) && isGiven(flags.epochs))
    throw storage::Error("give --steps or --epochs, not both");
  if (isGiven(flags.compare) &&
      (!listOutputs(flags).empty() || flags.steps > 1 || isGiven(flags.epochs)))
    throw storage::Error("--compare runs one step, and writes no files");
  if (team.hasSeveral() && isGiven(flags.compare))
    throw storage::Error("--compare runs all ranks of both programs in one "
                         "process; run it without mpirun or srun");
  if (team.hasSeveral() && flags.input == "-")
    throw storage::Error("several processes cannot all read standard input; "
                         "name the plan's file");
  checkDistinct(listOutputs(flags), {flags.input, flags.data, flags.compare});
  for (const std::string &output : listOutputs(flags))
    if (output != "-" && team.isLeader())
      storage::checkWritable(output);
}

/// Refuses processes that would wait for each other for ever, or train apart.
/// The paths may differ.
static void checkAgreement(const Flags &flags, Team &team) {
  uint64_t hash = 0;
  team.together(
      [&] { hash = llvm::xxh3_64bits(readInput(flags.input)->getBuffer()); });
  team.requireSame("plan", "one with the hash " + llvm::utohexstr(hash));

  auto requireSame = [&](const cl::Option &flag, const std::string &value) {
    team.requireSame(("--" + flag.ArgStr).str(), value);
  };
  for (const auto *count : {&flags.steps, &flags.epochs, &flags.threads})
    requireSame(*count, *count ? std::to_string(*count) : "none");
  requireSame(flags.seed, std::to_string(flags.seed));
  requireSame(flags.isa, flags.isa == InstructionSet::AVX2 ? "avx2" : "native");
  requireSame(flags.noShuffle, flags.noShuffle ? "it" : "none");
  for (const auto *path :
       {&flags.weights, &flags.saveGradients, &flags.saveState,
        &flags.recordRanges, &flags.profile, &flags.trace})
    requireSame(*path, isGiven(*path) ? "one" : "none");
}

static int64_t countSteps(const Flags &flags, const runtime::Trainer &trainer) {
  if (isGiven(flags.steps))
    return flags.steps;
  int64_t steps = 0;
  if (llvm::MulOverflow<int64_t>(flags.epochs, trainer.getStepsPerEpoch(),
                                 steps))
    throw SharedError("--epochs is too large");
  return steps;
}

static void checkLoss(double loss, int64_t step) {
  if (!std::isfinite(loss))
    throw SharedError(llvm::formatv("the loss is {0} at step {1}",
                                    std::isnan(loss) ? "NaN" : "infinite",
                                    step));
}

/// Shows about twenty steps of a short run, and a line a second of a long one.
/// `gradients`, if given, are those of the first step that is not skipped.
static History train(Step &step, int64_t steps, runtime::Gradients *gradients,
                     bool showsProgress) {
  constexpr int64_t kLines = 20;
  History history{.compileSeconds = step.getCompileSeconds()};
  Stopwatch sinceLastLine;
  for (int64_t number = 1; number <= steps; ++number) {
    Stopwatch stopwatch;
    bool hasUpdated = history.skippedSteps < number - 1;
    auto [loss, isSkipped] =
        step.getTrainer().step(hasUpdated ? nullptr : gradients);
    history.stepSeconds.push_back(stopwatch.getSeconds());
    history.losses.push_back(loss);
    history.skippedSteps += int64_t{isSkipped};
    checkLoss(loss, number);
    if (!showsProgress)
      continue;
    if (number != 1 && number != steps && !isSkipped &&
        number % llvm::divideCeilSigned(steps, kLines) != 0 &&
        sinceLastLine.getSeconds() < 1)
      continue;
    sinceLastLine = {};
    llvm::errs() << llvm::formatv(
                        "step {0,6}/{1}  loss {2,9:f5}  {3,8:f1} ms{4}\n",
                        number, steps, loss, 1e3 * history.stepSeconds.back(),
                        isSkipped ? "  overflow, no update" : "")
                        .str();
  }
  if (gradients && history.skippedSteps == steps)
    throw SharedError("every step overflowed, so there are no gradients; run "
                      "more steps, for the loss scale to fall");
  history.peakBytes = step.getTrainer().getPeakBytes();
  return history;
}

/// The gradients of the first step's rows, for which a loss scaler may have to
/// lower its scale first.
static runtime::Gradients computeFirstGradients(Step &step) {
  constexpr int kMaxTries = 256;
  runtime::Gradients gradients;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    auto [loss, isSkipped] = step.getTrainer().step(&gradients);
    checkLoss(loss, 1);
    if (!isSkipped)
      break;
    step.getTrainer().rewind();
  }
  checkFinite(gradients);
  return gradients;
}

static LogicalResult compare(const Flags &flags, Step &step,
                             storage::TensorSource &data,
                             const StepOptions &options, Team &team) {
  std::unique_ptr<Step> other = Step::load(flags.compare, data, options, team);
  if (!other)
    return failure();
  int64_t rows = step.getTrainer().getRowsPerStep();
  int64_t otherRows = other->getTrainer().getRowsPerStep();
  if (rows != otherRows)
    throw storage::Error(llvm::formatv("cannot compare: a step of {0} takes "
                                       "{1} rows, and one of {2} takes {3}",
                                       flags.input.getValue(), rows,
                                       flags.compare.getValue(), otherRows));
  runtime::Gradients reference = computeFirstGradients(*other);
  printComparison(computeFirstGradients(step), reference, llvm::outs());
  return success();
}

/// Writes nothing until all processes have handed in their parts.
static void trainAndSave(const Flags &flags, Step &step, Team &team) {
  runtime::Gradients gradients;
  History history = train(step, countSteps(flags, step.getTrainer()),
                          isGiven(flags.saveGradients) ? &gradients : nullptr,
                          team.isLeader());
  std::map<std::string, runtime::Tensor> state;
  if (isGiven(flags.saveState))
    state = step.collectState();
  Ranges ranges = step.collectRanges();
  std::vector<std::vector<std::array<double, 2>>> times;
  if (timesLaunches(flags))
    times = step.getTrainer().collectLaunchTimes();
  team.together([&] { checkFinite(gradients); });

  team.together([&] {
    if (!team.isLeader())
      return;
    if (isGiven(flags.saveGradients))
      writeOutput(flags.saveGradients, encodeGradients(gradients));
    if (isGiven(flags.saveState))
      writeOutput(flags.saveState, encodeState(state));
    if (isGiven(flags.recordRanges))
      writeOutput(flags.recordRanges, encodeRanges(ranges));
    if (isGiven(flags.profile))
      writeOutput(flags.profile, step.getLaunches().encodeProfile(times));
    if (isGiven(flags.trace))
      writeOutput(flags.trace, step.getLaunches().encodeTrace(times));
    if (isGiven(flags.report))
      writeOutput(flags.report, encodeReport(history));
  });
}

static LogicalResult run(const Flags &flags, Team &team) {
  std::unique_ptr<storage::TensorSource> data;
  team.together([&] {
    checkFlags(flags, team);
    data = storage::openSafetensors(flags.data.getValue());
  });
  if (team.hasSeveral())
    checkAgreement(flags, team);

  StepOptions options{
      {flags.isa == InstructionSet::AVX2},
      {flags.seed, !flags.noShuffle, team.getProcesses(), timesLaunches(flags)},
      flags.weights,
      listOutputs(flags),
      isGiven(flags.recordRanges)};
  if (options.compile.restrictToAVX2)
    runtime::restrictToAVX2();
  if (isGiven(flags.threads))
    runtime::setThreadCount(static_cast<int>(flags.threads));
  std::unique_ptr<Step> step = Step::load(flags.input, *data, options, team);
  if (!step)
    return failure();
  if (isGiven(flags.compare))
    return compare(flags, *step, *data, options, team);
  team.abortOnError([&] { trainAndSave(flags, *step, team); });
  return success();
}

int main(int argc, char **argv) {
  return runTool("tuner-run", argc, argv, [&] {
    dropLibraryFlags();
    Flags flags;
    cl::ParseCommandLineOptions(argc, argv, kOverview);
    Team team;
    return team.run([&] { return run(flags, team); });
  });
}
