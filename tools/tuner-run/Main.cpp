// Compiles a program or plan for this CPU, and trains with it.

#include "tuner-run/Training.h"
#include "tuner/Import/Onnx.h"
#include "tuner/Storage/Files.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

constexpr StringLiteral kOverview =
    R"(tuner-run: trains with a program or a plan. It runs all ranks in this process,
or under mpirun or srun one rank a process.

Example:
  tuner-run plan.mlir --data=batch.safetensors --steps=10 --report=run.json
  tuner-run plan.mlir --data=shards --eval-data=held_out.npz --epochs=3 \
      --checkpoint=run --resume --save=tuned.onnx
  mpirun -n 4 tuner-run plan.mlir --data=batch.safetensors --steps=10
)";

/// The gradients of the first step's rows, for which a loss scaler may have to
/// lower its scale first.
static runtime::Gradients computeFirstGradients(Step &step) {
  constexpr int kMaxTries = 256;
  runtime::Gradients gradients;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    runtime::StepResult result = step.getTrainer().step(&gradients);
    checkLoss(result, 1);
    if (!result.isSkipped)
      break;
    step.getTrainer().setPosition({});
  }
  checkFinite(gradients);
  return gradients;
}

static LogicalResult compare(const Flags &flags, Step &step,
                             const Step::Sources &sources, Team &team) {
  std::unique_ptr<Step> other = Step::load(flags.compare, flags, sources, team);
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

static void writeTensors(const std::string &path,
                         const runtime::Tensors &tensors) {
  storage::writeSafetensors(path == "-" ? "/dev/stdout" : path,
                            runtime::viewTensors(tensors));
}

/// Writes nothing until all processes have handed in their parts. Returns the
/// signal that stopped the run, or 0.
static int trainAndSave(const Flags &flags, Step &step, Team &team) {
  runtime::Gradients gradients;
  History history = train(flags, step, team,
                          isGiven(flags.saveGradients) ? &gradients : nullptr);
  bool saves = isGiven(flags.save) && history.signal == 0;
  runtime::Tensors weights =
      saves ? step.collectParameters() : runtime::Tensors();
  runtime::Tensors state =
      isGiven(flags.saveState) ? step.collectState() : runtime::Tensors();
  Ranges ranges = step.collectRanges();
  std::vector<std::vector<std::array<double, 2>>> times;
  if (timesLaunches(flags))
    times = step.getTrainer().collectLaunchTimes();
  team.together([&] {
    checkFinite(gradients);
    runtime::checkWorthSaving(weights, flags.save.getValue());
  });

  team.together([&] {
    if (!team.isLeader())
      return;
    if (saves && savesOnnx(flags))
      saveOnnx(step.getModel(), runtime::viewTensors(weights),
               flags.save.getValue());
    else if (saves)
      writeTensors(flags.save, weights);
    if (isGiven(flags.saveGradients))
      writeOutput(flags.saveGradients, encodeGradients(gradients));
    if (isGiven(flags.saveState))
      writeTensors(flags.saveState, state);
    if (isGiven(flags.recordRanges))
      writeOutput(flags.recordRanges, encodeRanges(ranges));
    if (isGiven(flags.profile))
      writeOutput(flags.profile, step.getLaunches().encodeProfile(times));
    if (isGiven(flags.trace))
      writeOutput(flags.trace, step.getLaunches().encodeTrace(times));
    if (isGiven(flags.report))
      writeOutput(flags.report, encodeReport(history));
  });
  return history.signal;
}

/// Returns null if the run starts from the beginning.
static std::unique_ptr<storage::TensorSource> openCheckpoint(const Flags &flags,
                                                             const Team &team) {
  std::filesystem::path path = getCheckpointPath(flags);
  checkDistinct(listOutputs(flags), path.string());
  if (team.isLeader())
    storage::checkWritable(path);
  if (!std::filesystem::exists(path))
    return nullptr;
  if (!flags.resume)
    throw storage::Error(llvm::formatv(
        "'{0}' exists; give --resume to go on from it, or another folder",
        path.string()));
  return storage::openSafetensors(path);
}

static LogicalResult run(const Flags &flags, Team &team, int &signal) {
  Step::Sources sources;
  std::optional<storage::FolderLock> lock;
  team.together([&] {
    checkFlags(flags, team);
    sources.data.open(flags.data, listOutputs(flags));
    sources.evalData.open(flags.evalData, listOutputs(flags));
    if (isGiven(flags.checkpoint) && team.isLeader())
      lock.emplace(flags.checkpoint.getValue());
    if (isGiven(flags.checkpoint))
      sources.checkpoint = openCheckpoint(flags, team);
  });
  if (team.hasSeveral()) {
    checkAgreement(flags, team);
    team.requireSame("checkpoint", sources.checkpoint ? "one" : "none");
  }

  if (flags.isa == InstructionSet::AVX2)
    runtime::restrictToAVX2();
  if (isGiven(flags.threads))
    runtime::setThreadCount(static_cast<int>(flags.threads));
  std::unique_ptr<Step> step = Step::load(flags.input, flags, sources, team);
  if (!step)
    return failure();
  // The mapping would keep the file's space after it has been replaced.
  sources.checkpoint.reset();
  if (isGiven(flags.compare))
    return compare(flags, *step, sources, team);
  team.abortOnError([&] { signal = trainAndSave(flags, *step, team); });
  return success();
}

int main(int argc, char **argv) {
  int signal = 0;
  int status = runTool("tuner-run", argc, argv, [&] {
    dropLibraryFlags();
    Flags flags;
    cl::ParseCommandLineOptions(argc, argv, kOverview);
    Team team;
    return team.run([&] { return run(flags, team, signal); });
  });
  // As a shell reports a process that the signal has ended.
  return status == EXIT_SUCCESS && signal != 0 ? 128 + signal : status;
}
