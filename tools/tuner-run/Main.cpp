// Compiles a program or plan for this CPU, and trains with it.

#include "tuner-run/Results.h"
#include "tuner-run/Step.h"
#include "tuner/Storage/Files.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace tuner;
namespace cl = llvm::cl;

constexpr StringLiteral kOverview =
    R"(tuner-run: trains with a program or a plan, all ranks in this process.

Example:
  tuner-run plan.mlir --data=batch.safetensors --steps=10 --report=run.json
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
      cl::desc("ONNX or safetensors file (default: the imported model)"), file,
      listed};
  cl::opt<int64_t> steps{"steps", cl::desc("Optimizer updates to make"), number,
                         listed};
  cl::opt<int64_t> epochs{"epochs",
                          cl::desc("Passes over the data instead (default: 1)"),
                          cl::init(1), number, listed};
  cl::opt<uint64_t> seed{"seed",
                         cl::desc("Decides shuffling and dropout (default: 0)"),
                         number, listed};
  cl::opt<bool> noShuffle{
      "no-shuffle", cl::desc("Take the rows in the file's order"), listed};
  cl::opt<int64_t> threads{"threads", cl::desc("Threads (default: one a core)"),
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

static std::vector<std::string> listOutputs(const Flags &flags) {
  std::vector<std::string> paths;
  for (const cl::opt<std::string> *flag :
       {&flags.report, &flags.saveGradients, &flags.saveState,
        &flags.recordRanges})
    if (isGiven(*flag))
      paths.push_back(*flag);
  return paths;
}

static void checkFlags(const Flags &flags) {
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
  checkDistinct(listOutputs(flags), {flags.input, flags.data, flags.compare});
  for (const std::string &output : listOutputs(flags))
    if (output != "-")
      storage::checkWritable(output);
}

static int64_t countSteps(const Flags &flags, const runtime::Trainer &trainer) {
  if (isGiven(flags.steps))
    return flags.steps;
  int64_t steps = 0;
  if (llvm::MulOverflow<int64_t>(flags.epochs, trainer.getStepsPerEpoch(),
                                 steps))
    throw storage::Error("--epochs is too large");
  return steps;
}

static void checkLoss(double loss, int64_t step) {
  if (!std::isfinite(loss))
    throw storage::Error(llvm::formatv("the loss is {0} at step {1}",
                                       std::isnan(loss) ? "NaN" : "infinite",
                                       step));
}

/// Shows about twenty steps of a short run, and a line a second of a long one.
/// `gradients`, if given, are those of the first step that is not skipped.
static History train(Step &step, int64_t steps, runtime::Gradients *gradients) {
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
    throw storage::Error(
        "every step overflowed, so there are no gradients; run "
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
                             const StepOptions &options) {
  std::unique_ptr<Step> other = Step::load(flags.compare, data, options);
  if (!other)
    return failure();
  if (other->countRows() != step.countRows())
    throw storage::Error(llvm::formatv("cannot compare: a step of {0} takes "
                                       "{1} rows, and one of {2} takes {3}",
                                       flags.input.getValue(), step.countRows(),
                                       flags.compare.getValue(),
                                       other->countRows()));
  runtime::Gradients reference = computeFirstGradients(*other);
  printComparison(computeFirstGradients(step), reference, llvm::outs());
  return success();
}

static LogicalResult run(const Flags &flags) {
  checkFlags(flags);
  StepOptions options{{flags.isa == InstructionSet::AVX2},
                      {flags.seed, !flags.noShuffle},
                      flags.weights,
                      listOutputs(flags),
                      isGiven(flags.recordRanges)};
  if (options.compile.restrictToAVX2)
    runtime::restrictToAVX2();
  if (isGiven(flags.threads))
    runtime::setThreadCount(static_cast<int>(flags.threads));
  std::unique_ptr<storage::TensorSource> data =
      storage::openSafetensors(flags.data.getValue());
  std::unique_ptr<Step> step = Step::load(flags.input, *data, options);
  if (!step)
    return failure();
  if (isGiven(flags.compare))
    return compare(flags, *step, *data, options);

  runtime::Gradients gradients;
  History history = train(*step, countSteps(flags, step->getTrainer()),
                          isGiven(flags.saveGradients) ? &gradients : nullptr);
  checkFinite(gradients);
  if (isGiven(flags.saveGradients))
    writeOutput(flags.saveGradients, encodeGradients(gradients));
  if (isGiven(flags.saveState))
    writeOutput(flags.saveState, storage::encodeSafetensors(step->getState()));
  if (isGiven(flags.recordRanges))
    writeOutput(flags.recordRanges, encodeRanges(step->getRanges()));
  if (isGiven(flags.report))
    writeOutput(flags.report, encodeReport(history));
  return success();
}

int main(int argc, char **argv) {
  return runTool("tuner-run", argc, argv, [&] {
    dropLibraryFlags();
    Flags flags;
    cl::ParseCommandLineOptions(argc, argv, kOverview);
    return run(flags);
  });
}
