#include "Driver/Training.h"

#include "Driver/Text.h"

#include <atomic>
#include <cmath>
#include <csignal>
#include <iomanip>

using namespace tuner;

std::filesystem::path tuner::getCheckpointPath(const Flags &flags) {
  return std::filesystem::path(flags.checkpoint) / "checkpoint.safetensors";
}

void tuner::checkLoss(const runtime::StepResult &result, int64_t step) {
  if (result.isEmpty)
    throw SharedError(concat("the loss is NaN at step ", step,
                             ", since all of its labels are ignored; leave "
                             "such rows out of the data"));
  if (!std::isfinite(result.loss))
    throw SharedError(concat("the loss is ",
                             std::isnan(result.loss) ? "NaN" : "infinite",
                             " at step ", step));
}

// What a process asks of all, since their clocks and signals differ.
constexpr uint8_t kCheckpoint = 1, kInterrupted = 2, kTerminated = 4;

static std::atomic<uint8_t> signalled = 0;

/// A second signal of the same kind ends the process at once.
static void catchSignals() {
  struct sigaction action{};
  action.sa_handler = [](int number) {
    signalled |= number == SIGINT ? kInterrupted : kTerminated;
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (int number : {SIGINT, SIGTERM})
    ::sigaction(number, &action, nullptr);
}

static int64_t findLastStep(const Flags &flags,
                            const runtime::Trainer &trainer) {
  if (flags.steps)
    return *flags.steps;
  int64_t epochs = flags.epochs.value_or(1);
  runtime::Position at = trainer.getPosition();
  if (at.epoch >= epochs)
    return at.steps;
  int64_t rows = trainer.getRowsPerStep();
  int64_t steps = 0;
  if (__builtin_mul_overflow(epochs - at.epoch - 1, trainer.getStepsPerEpoch(),
                             &steps) ||
      __builtin_add_overflow(
          steps, at.steps + (rows ? (trainer.getRows() - at.rows) / rows : 1),
          &steps))
    throw SharedError("--epochs is too large");
  return steps;
}

static std::string describeDuration(double seconds) {
  auto whole = static_cast<int64_t>(std::min(seconds + 0.5, 1e15));
  return concat(whole / 3600, std::setfill('0'), ":", std::setw(2),
                whole / 60 % 60, ":", std::setw(2), whole % 60);
}

namespace {

class Loop {
public:
  Loop(const Flags &flags, Step &step, Team &team)
      : flags(flags), step(step), trainer(step.getTrainer()), team(team),
        first(trainer.getPosition().steps), last(findLastStep(flags, trainer)),
        history{.firstStep = first + 1,
                .compileSeconds = step.getCompileSeconds()} {}

  History run(runtime::Gradients *gradients) {
    if (!flags.checkpoint.empty())
      catchSignals();
    if (first > 0)
      say(concat("resuming after step ", first,
                 first >= last ? ", with no step left" : ""));
    // At the start, it also finds bad rows before there is work to lose.
    if (!flags.evalData.empty() && (first == 0 || first >= last))
      evaluate();
    bool hasUpdated = false;
    while (trainer.getPosition().steps < last && history.signal == 0)
      hasUpdated |= advance(hasUpdated ? nullptr : gradients);
    if (gradients && !hasUpdated)
      throw SharedError(
          first >= last ? "no step is left, so there are no gradients"
                        : "every step overflowed, so there are no gradients; "
                          "run more steps, for the loss scale to fall");
    history.peakBytes = trainer.getPeakBytes();
    return std::move(history);
  }

private:
  /// Returns whether the step made an update.
  bool advance(runtime::Gradients *gradients) {
    int64_t epoch = trainer.getPosition().epoch;
    trainer.request(signalled | (isTimeToSave() ? kCheckpoint : 0));
    Stopwatch stopwatch;
    runtime::StepResult result = trainer.step(gradients);
    double seconds = stopwatch.getSeconds();
    int64_t number = trainer.getPosition().steps;
    if (!flags.report.empty()) {
      history.stepSeconds.push_back(seconds);
      history.losses.push_back(result.loss);
    }
    history.lastStepSeconds = seconds;
    history.skippedSteps += int64_t{result.isSkipped};
    checkLoss(result, number);
    showProgress(number, result, seconds);

    // One process need not wait a step for the others to learn of its signal.
    uint8_t requests = result.requests | (team.hasSeveral() ? 0 : +signalled);
    if (number < last && (requests & (kInterrupted | kTerminated)))
      history.signal = requests & kInterrupted ? SIGINT : SIGTERM;
    auto isDue = [&](std::optional<int64_t> every, bool byDefault) {
      return number == last || (every ? number % *every == 0 : byDefault);
    };
    if (!flags.checkpoint.empty() &&
        (history.signal != 0 ||
         isDue(flags.checkpointEvery, requests & kCheckpoint)))
      saveCheckpoint();
    if (history.signal != 0)
      say(concat("stopped after step ", number, "; --resume goes on"));
    else if (!flags.evalData.empty() &&
             isDue(flags.evalEvery, trainer.getPosition().epoch != epoch))
      evaluate();
    return !result.isSkipped;
  }

  /// Checkpoints then take at most a twentieth of the time.
  bool isTimeToSave() const {
    constexpr double kLeastSeconds = 10;
    return team.isLeader() &&
           sinceSave.getSeconds() > std::max(kLeastSeconds, 20 * saveSeconds);
  }

  void saveCheckpoint() {
    Stopwatch stopwatch;
    runtime::Tensors tensors = step.collectCheckpoint();
    team.together([&] {
      if (team.isLeader())
        runtime::writeCheckpoint(getCheckpointPath(flags), tensors);
    });
    saveSeconds = stopwatch.getSeconds();
    sinceSave = {};
  }

  void evaluate() {
    const Score &score = history.scores.emplace_back(step.evaluate());
    std::string line = concat(
        "step ", std::setw(6), score.step, "  evaluation loss ",
        std::isnan(score.loss) ? "nan" : formatNumber("%.5f", score.loss));
    if (score.accuracy)
      line += formatNumber("  accuracy %.2f%%", 100 * *score.accuracy);
    say(line);
  }

  /// About twenty steps of a short run, and a line a second of a long one.
  void showProgress(int64_t number, const runtime::StepResult &result,
                    double seconds) {
    constexpr int64_t kLines = 20;
    if (number != first + 1 && number != last && !result.isSkipped &&
        number % (((last - 1) / kLines) + 1) != 0 && sinceLine.getSeconds() < 1)
      return;
    // The first step is slower than the rest.
    double pace =
        number == first + 1
            ? seconds
            : sinceFirst.getSeconds() / static_cast<double>(number - first - 1);
    if (number == first + 1)
      sinceFirst = {};
    sinceLine = {};
    say(concat(
        "step ", std::setw(6), number, "/", last,
        formatNumber("  loss %9.5f", result.loss),
        formatNumber("  %8.1f ms", 1e3 * seconds),
        formatNumber("  %7.1f rows/s  ",
                     static_cast<double>(trainer.getRowsPerStep()) / pace),
        describeDuration(pace * static_cast<double>(last - number)), " left",
        result.isSkipped ? "  overflow, no update" : ""));
  }

  void say(const std::string &line) const {
    if (team.isLeader())
      printLine(line);
  }

  const Flags &flags;
  Step &step;
  runtime::Trainer &trainer;
  Team &team;
  /// The steps before this run, and after it.
  int64_t first, last;
  History history;
  Stopwatch sinceFirst, sinceLine, sinceSave;
  double saveSeconds = 0;
};

} // namespace

History tuner::train(const Flags &flags, Step &step, Team &team,
                     runtime::Gradients *gradients) {
  return Loop(flags, step, team).run(gradients);
}
