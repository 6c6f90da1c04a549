#include "tuner/Runtime/Trainer.h"

#include "Runtime/Dataset.h"
#include "Runtime/Launcher.h"
#include "Runtime/RankRunner.h"
#include "Runtime/Transport.h"

#include <algorithm>

namespace tuner::runtime {

static std::vector<RankRunner> createRunners(const Executable &executable,
                                             storage::TensorSource &weights) {
  std::vector<RankRunner> runners;
  runners.reserve(executable.ranks.size());
  for (const Rank &rank : executable.ranks)
    runners.emplace_back(rank, runners.size(), weights);
  return runners;
}

static int64_t findScratchBytes(const Launcher &launcher,
                                std::span<const Rank> ranks) {
  int64_t bytes = 0;
  for (const Rank &rank : ranks)
    for (const Instruction &instruction : rank.instructions)
      if (const auto *job = std::get_if<RunJob>(&instruction))
        bytes = std::max(bytes, launcher.getScratchBytes(*job));
  return bytes;
}

static Gradients createZeroGradients(const Executable &executable) {
  Gradients gradients;
  for (const auto &[name, type] : executable.trainable)
    gradients[name] = {.type = type,
                       .values = std::vector<float>(type.countElements())};
  return gradients;
}

class Trainer::Impl {
public:
  Impl(const Executable &executable, storage::TensorSource &weights,
       storage::TensorSource &data, TrainerOptions options)
      : executable(executable), dataset(executable, data, options),
        runners(createRunners(executable, weights)), launcher(executable),
        scratch(findScratchBytes(launcher, executable.ranks), "scratch"),
        transport(createInProcessTransport(executable.ranks.size())) {}

  int64_t getStepsPerEpoch() const { return dataset.getStepsPerEpoch(); }

  StepResult step(Gradients *gradients) {
    if (gradients)
      *gradients = createZeroGradients(executable);
    dataset.seek(startedSteps++);
    StepContext context{.dataset = dataset,
                        .launcher = launcher,
                        .transport = *transport,
                        .scratch = scratch.data(),
                        .gradients = gradients};
    try {
      runRanks(context);
    } catch (const storage::Error &error) {
      throw storage::Error("step " + std::to_string(startedSteps) + ": " +
                           error.what());
    }
    return {context.lossSum / context.lossCount, context.hasOverflowed};
  }

  void rewind() { startedSteps = 0; }

  storage::TensorView view(size_t rank, const PlacedTensor &tensor) const {
    return runners.at(rank).view(tensor);
  }

  std::vector<int64_t> getPeakBytes() const {
    // The ranks share their scratch, but each counts what it would need alone.
    std::vector<int64_t> peaks;
    peaks.reserve(executable.ranks.size());
    for (const Rank &rank : executable.ranks)
      peaks.push_back(rank.arenaBytes + findScratchBytes(launcher, {&rank, 1}) +
                      transport->getPeakBytes(peaks.size()));
    return peaks;
  }

private:
  /// Gives the ranks turns until all are done.
  void runRanks(StepContext &context) {
    for (RankRunner &runner : runners)
      runner.startStep();
    while (!std::ranges::all_of(runners, &RankRunner::isDone)) {
      bool hasAdvanced = false;
      for (RankRunner &runner : runners)
        hasAdvanced |= runner.advance(context);
      if (!hasAdvanced)
        failDeadlocked();
    }
  }

  [[noreturn]] void failDeadlocked() const {
    std::string message = "no rank can make progress";
    for (const RankRunner &runner : runners)
      if (!runner.isDone())
        message += "; " + runner.describeWait();
    throw storage::Error(message);
  }

  const Executable &executable;
  Dataset dataset;
  std::vector<RankRunner> runners;
  Launcher launcher;
  PageBuffer scratch;
  std::unique_ptr<Transport> transport;
  int64_t startedSteps = 0;
};

Trainer::Trainer(const Executable &executable, storage::TensorSource &weights,
                 storage::TensorSource &data, TrainerOptions options)
    : impl(std::make_unique<Impl>(executable, weights, data, options)) {}

Trainer::~Trainer() = default;

int64_t Trainer::getStepsPerEpoch() const { return impl->getStepsPerEpoch(); }

StepResult Trainer::step(Gradients *gradients) { return impl->step(gradients); }

void Trainer::rewind() { impl->rewind(); }

storage::TensorView Trainer::view(size_t rank,
                                  const PlacedTensor &tensor) const {
  return impl->view(rank, tensor);
}

std::vector<int64_t> Trainer::getPeakBytes() const {
  return impl->getPeakBytes();
}

} // namespace tuner::runtime
