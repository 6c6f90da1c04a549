#include "Driver/Driver.h"

#include "Driver/Text.h"
#include "Driver/Timing.h"
#include "Driver/Training.h"
#include "tuner/Storage/Files.h"

using namespace tuner;
using storage::Error;

static std::string resolve(const std::string &path) {
  return path == "-" ? "/dev/stdout" : path;
}

static void write(const std::string &path, const std::string &content) {
  if (path != "-")
    return storage::writeFile(path, content);
  if (std::fwrite(content.data(), 1, content.size(), stdout) !=
          content.size() ||
      std::fflush(stdout) != 0)
    throw Error("cannot write to standard output: " +
                std::generic_category().message(errno));
}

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

static int compare(Step &step, const Sources &sources) {
  const Flags &flags = sources.flags;
  std::unique_ptr<Step> other = Step::load(flags.compare, sources);
  if (!other)
    return EXIT_FAILURE;
  int64_t rows = step.getTrainer().getRowsPerStep();
  int64_t otherRows = other->getTrainer().getRowsPerStep();
  if (rows != otherRows)
    throw Error(concat("cannot compare: a step of ", flags.input, " takes ",
                       rows, " rows, and one of ", flags.compare, " takes ",
                       otherRows));
  runtime::Gradients reference = computeFirstGradients(*other);
  write("-", describeDifferences(computeFirstGradients(step), reference));
  return EXIT_SUCCESS;
}

namespace {

/// What all processes hand in before any file is written.
struct Outcome {
  History history;
  runtime::Gradients gradients;
  std::optional<runtime::Tensors> weights;
  runtime::Tensors state;
  std::string ranges;
};

} // namespace

static void writeOutputs(const Outcome &outcome, const Timing &timing,
                         const Step &step, const Sources &sources) {
  const Flags &flags = sources.flags;
  if (outcome.weights && savesOnnx(flags))
    sources.frontend.saveOnnx(
        step.getModel(), runtime::viewTensors(*outcome.weights), flags.save);
  else if (outcome.weights)
    storage::writeSafetensors(flags.save,
                              runtime::viewTensors(*outcome.weights));
  if (!flags.saveGradients.empty())
    write(flags.saveGradients, encodeGradients(outcome.gradients));
  if (!flags.saveState.empty())
    storage::writeSafetensors(resolve(flags.saveState),
                              runtime::viewTensors(outcome.state));
  if (!flags.recordRanges.empty())
    write(flags.recordRanges, outcome.ranges);
  // Without a step there is nothing to replace earlier times with.
  const bool hasTimes = outcome.history.lastStepSeconds > 0;
  if (!hasTimes && (!flags.profile.empty() || !flags.trace.empty()))
    printMessage("warning", "no step is left, so no times are written");
  if (!flags.profile.empty() && hasTimes)
    write(flags.profile, timing.encodeProfile());
  if (!flags.trace.empty() && hasTimes)
    write(flags.trace, timing.encodeTrace());
  if (!flags.report.empty())
    write(flags.report, encodeReport(outcome.history));
}

static int trainAndSave(Step &step, const Sources &sources) {
  const Flags &flags = sources.flags;
  Team &team = sources.team;
  runtime::Trainer &trainer = step.getTrainer();
  const runtime::Executable &executable = step.getExecutable();
  Outcome outcome;
  const History &history = outcome.history =
      train(flags, step, team,
            flags.saveGradients.empty() ? nullptr : &outcome.gradients);
  if (!flags.save.empty() && history.signal == 0)
    outcome.weights = runtime::collectParameters(trainer, executable);
  if (!flags.saveState.empty())
    outcome.state = runtime::collectState(trainer, executable);
  if (!flags.recordRanges.empty())
    outcome.ranges =
        sources.frontend.takeRanges(trainer, executable, outcome.state);
  const bool hasTimes = history.lastStepSeconds > 0 && step.timesLaunches();
  const Timing timing = hasTimes ? Timing(trainer, executable) : Timing();
  team.together([&] {
    checkFinite(outcome.gradients);
    if (outcome.weights)
      runtime::checkWorthSaving(*outcome.weights, flags.save);
  });

  team.together([&] {
    if (team.isLeader())
      writeOutputs(outcome, timing, step, sources);
  });
  if (team.isLeader() && hasTimes && history.signal == 0)
    printLine(timing.describe(history.lastStepSeconds, team.getSize(),
                              flags.breakdown.value_or(0)));
  // As a shell reports a process that the signal has ended.
  return history.signal == 0 ? EXIT_SUCCESS : 128 + history.signal;
}

/// Returns null if the run starts from the beginning.
static std::unique_ptr<storage::TensorSource> openCheckpoint(const Flags &flags,
                                                             const Team &team) {
  std::filesystem::path path = getCheckpointPath(flags);
  storage::checkDistinct(listOutputs(flags), {path});
  if (team.isLeader())
    storage::checkWritable(path);
  if (!std::filesystem::exists(path))
    return nullptr;
  if (!flags.resume)
    throw Error("'" + path.string() +
                "' exists; give --resume to go on from it, or another folder");
  return storage::openSafetensors(path);
}

static int run(Sources &sources) {
  const Flags &flags = sources.flags;
  Team &team = sources.team;
  std::optional<storage::FolderLock> lock;
  team.together([&] {
    checkFlags(flags, team);
    sources.data.open(flags.data, listOutputs(flags));
    sources.evalData.open(flags.evalData, listOutputs(flags));
    if (!flags.checkpoint.empty() && team.isLeader())
      lock.emplace(flags.checkpoint);
    if (!flags.checkpoint.empty())
      sources.checkpoint = openCheckpoint(flags, team);
  });
  if (team.hasSeveral()) {
    checkAgreement(flags, team);
    team.requireSame("checkpoint", sources.checkpoint ? "one" : "none");
  }

  if (flags.isa)
    runtime::restrictToAVX2();
  if (flags.threads)
    runtime::setThreadCount(static_cast<int>(*flags.threads));
  std::unique_ptr<Step> step = Step::load(flags.input, sources);
  if (!step)
    return EXIT_FAILURE;
  // The mapping would keep the file's space after it has been replaced.
  sources.checkpoint.reset();
  if (!flags.compare.empty())
    return compare(*step, sources);
  int status = EXIT_FAILURE;
  team.abortOnError([&] { status = trainAndSave(*step, sources); });
  return status;
}

int tuner::drive(std::span<char *const> arguments,
                 const Introduction &introduction, Frontend &frontend) {
  try {
    const Flags flags = parseFlags(arguments);
    if (flags.help || flags.version) {
      write("-", flags.help
                     ? introduction.overview + "\nOPTIONS:\n" + describeFlags()
                     : introduction.version + '\n');
      return EXIT_SUCCESS;
    }
    Team team;
    return team.run([&] {
      Sources sources{flags, team, frontend};
      return run(sources);
    });
  } catch (const std::exception &error) {
    printMessage("error", describe(error));
    return EXIT_FAILURE;
  }
}
