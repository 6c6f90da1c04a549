#include "tuner/Runtime/Trainer.h"

#include "Runtime/Assembly.h"
#include "Runtime/Dataset.h"
#include "Runtime/Launcher.h"
#include "Runtime/RankRunner.h"
#include "tuner/Runtime/Processes.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tuner::runtime {

static std::vector<RankRunner> createRunners(const Executable &executable,
                                             storage::TensorSource *weights,
                                             const Processes *processes,
                                             Memory &memory, Dataset &dataset) {
  const auto [first, count] = getLocalRanks(executable, processes);
  std::vector<RankRunner> runners;
  runners.reserve(count);
  for (size_t rank = first; rank < first + count; ++rank)
    runners.emplace_back(executable, rank, weights, memory, dataset);
  return runners;
}

static std::span<const Stage> getLocalStages(const Executable &executable,
                                             const Processes *processes) {
  if (!processes)
    return executable.stages;
  return std::span(executable.stages)
      .subspan(locate(executable.mesh, processes->getRank()).stage, 1);
}

/// Whether what a stage does in a step depends on values.
static bool hasCondition(const Stage &stage) {
  return std::ranges::any_of(listInstructions<StartCollective>(stage),
                             [](const StartCollective *collective) {
                               return collective->condition.has_value();
                             });
}

class Trainer::Impl {
public:
  Impl(const Executable &executable, storage::TensorSource *weights,
       const Shards &data, TrainerOptions options)
      : executable(executable),
        connection(connect(executable, options.processes)),
        device(*connection.device), transport(*connection.transport),
        dataset(executable, data, options),
        runners(createRunners(executable, weights, options.processes,
                              device.getMemory(), dataset)),
        stages(getLocalStages(executable, options.processes)),
        launcher(executable, stages, device),
        scratch(device.getMemory().allocate(launcher.getScratchBytes(stages),
                                            "scratch")),
        assembler(executable.mesh, transport, findRunner(0) != nullptr),
        reports(countRanks(executable)), timesLaunches(options.timesLaunches),
        hasConditions(std::ranges::any_of(executable.stages, hasCondition)),
        stepper(device.createStepper(transport)) {}

  const Dataset &getDataset() const { return dataset; }

  const Device &getDevice() const { return device; }

  Position getPosition() const { return position; }
  void setPosition(const Position &wanted) {
    position = dataset.settle(wanted);
  }
  void request(uint8_t bits) { requests |= bits; }

  StepResult step(Gradients *gradients) {
    StepReport total;
    try {
      total = run(position, gradients != nullptr);
    } catch (const storage::Error &error) {
      throw storage::Error("step " + std::to_string(position.steps + 1) + ": " +
                           error.what());
    }
    setPosition({position.steps + 1, position.epoch,
                 position.rows + dataset.getRowsPerStep()});
    if (gradients)
      *gradients = collectGradients();
    return {total.lossSum / total.lossCount, total.hasOverflowed,
            total.requests, total.lossCount == 0};
  }

  /// Copies of the first row fill the last step. One more step, of such copies
  /// alone, shows how much they have added.
  Evaluation evaluate(const Impl &trained) {
    for (size_t index = 0; index < runners.size(); ++index)
      runners[index].follow(trained.runners.at(index));
    const int64_t stepRows = dataset.getRowsPerStep();
    StepReport total;
    int64_t rows = 0;
    auto add = [&](double weight) {
      const StepReport report = run({.rows = rows}, /*keepsGradients=*/false);
      total.lossSum += weight * report.lossSum;
      total.lossCount += weight * report.lossCount;
    };
    for (; rows < dataset.getRows(); rows += stepRows)
      add(1);
    std::map<std::string, double> totals = collectTotals();
    if (rows > dataset.getRows()) {
      const double excess = static_cast<double>(rows - dataset.getRows()) /
                            static_cast<double>(stepRows);
      add(-excess);
      for (const auto &[name, value] : collectTotals())
        totals[name] -= excess * (value - totals[name]);
    }
    return {total.lossSum / total.lossCount, totals};
  }

  void restore(size_t stage, const PlacedTensor &tensor,
               storage::TensorSource &source, const std::string &name) {
    for (RankRunner &runner : runners)
      if (&runner.getStage() == &executable.stages[stage])
        runner.load(tensor, source, name);
  }

  Tensor collectParameter(size_t stage, const PlacedTensor &tensor) {
    return {tensor.type,
            assembler.add(stage, tensor, findInArenas(tensor),
                          static_cast<double>(executable.mesh.data))};
  }

  Tensor collectState(size_t stage, const PlacedTensor &tensor) {
    TensorType type = tensor.type;
    if (tensor.layout.isPerReplica)
      type.shape.insert(type.shape.begin(), executable.mesh.data);
    return {type, assembler.stack(stage, tensor, findInArenas(tensor))};
  }

  std::vector<int64_t> getPeakBytes() const {
    // Ranks in one process share their scratch, but each counts what it would
    // need alone.
    std::vector<int64_t> peaks(countRanks(executable));
    for (const RankRunner &runner : runners)
      peaks[runner.getRank()] =
          runner.getStage().arenaBytes +
          launcher.getScratchBytes({&runner.getStage(), 1}) +
          transport.getPeakBytes(runner.getRank());
    transport.share(std::as_writable_bytes(std::span(peaks)));
    return peaks;
  }

  std::vector<std::vector<std::array<double, 2>>> collectLaunchTimes() {
    std::vector<std::vector<std::array<double, 2>>> times(
        countRanks(executable));
    for (size_t rank = 0; rank < times.size(); ++rank) {
      times[rank].resize(countLaunches(
          executable.stages[locate(executable.mesh, rank).stage]));
      const std::span own = std::as_writable_bytes(std::span(times[rank]));
      const RankRunner *runner = findRunner(rank);
      const std::byte *arrived = transport.fetch(
          rank,
          runner ? std::as_bytes(runner->getLaunchTimes()).data() : nullptr,
          std::ssize(own));
      if (findRunner(0))
        std::copy_n(arrived, own.size(), own.begin());
    }
    return times;
  }

private:
  struct Connection {
    std::unique_ptr<Device> device;
    std::unique_ptr<Transport> transport;
  };

  static Connection connect(const Executable &executable,
                            Processes *processes) {
    std::unique_ptr<Transport> hosts;
    if (processes) {
      processes->checkFit(executable);
      hosts = processes->createTransport(executable);
    }
    std::unique_ptr<Device> device =
        executable.backend == Backend::CUDA
            ? createCudaDevice(executable, processes)
            : createCpuDevice(executable);
    std::unique_ptr<Transport> transport =
        hosts ? device->connect(std::move(hosts))
              : createInProcessTransport(executable, device->getMemory());
    return {std::move(device), std::move(transport)};
  }

  /// Returns null for a rank of another process.
  RankRunner *findRunner(size_t rank) {
    const auto found =
        std::ranges::lower_bound(runners, rank, {}, &RankRunner::getRank);
    return found != runners.end() && found->getRank() == rank ? &*found
                                                              : nullptr;
  }

  Assembler::PartFinder findInArenas(const PlacedTensor &tensor) {
    return [this, &tensor](size_t rank) {
      const RankRunner *runner = findRunner(rank);
      return runner ? runner->read(tensor) : nullptr;
    };
  }

  StepReport run(const Position &where, bool keepsGradients) {
    dataset.seek(where);
    StepContext context{.launcher = launcher,
                        .transport = transport,
                        .stepper = *stepper,
                        .scratch = scratch.get(),
                        .keepsGradients = keepsGradients,
                        .timesLaunches = timesLaunches};
    for (RankRunner &runner : runners)
      runner.startStep();
    stepper->run([&] { runRanks(context); },
                 /*isUsual=*/!keepsGradients && !timesLaunches &&
                     !hasConditions);
    dataset.release();
    return combineReports();
  }

  std::map<std::string, double> collectTotals() {
    std::map<std::string, double> totals;
    for (size_t stage = 0; stage < executable.stages.size(); ++stage)
      for (const PlacedTensor &state : executable.stages[stage].state)
        if (const Tensor tensor = collectState(stage, state);
            tensor.type.element == ElementType::F64 &&
            tensor.bytes.size() == sizeof(double))
          std::memcpy(&totals[state.name], tensor.bytes.data(), sizeof(double));
    return totals;
  }

  /// Gives the ranks turns until all are done.
  void runRanks(StepContext &context) {
    transport.beginStep();
    while (!std::ranges::all_of(runners, &RankRunner::isDone)) {
      bool hasAdvanced = false;
      for (RankRunner &runner : runners)
        hasAdvanced |= runner.advance(context);
      if (!hasAdvanced && !transport.wait())
        failDeadlocked();
    }
    transport.endStep();
  }

  [[noreturn]] void failDeadlocked() const {
    std::string message = "no rank can make progress";
    for (const RankRunner &runner : runners)
      if (!runner.isDone())
        message += "; " + runner.describeWait();
    throw storage::Error(message);
  }

  StepReport combineReports() {
    for (const RankRunner &runner : runners) {
      reports[runner.getRank()] = runner.getReport();
      reports[runner.getRank()].requests = std::exchange(requests, 0);
    }
    transport.share(std::as_writable_bytes(std::span(reports)));
    StepReport total;
    for (const StepReport &report : reports) {
      total.lossSum += report.lossSum;
      total.lossCount += report.lossCount;
      total.hasOverflowed |= report.hasOverflowed;
      total.requests |= report.requests;
    }
    return total;
  }

  Gradient collectGradient(size_t stage, const PlacedTensor &gradient) {
    std::vector<std::byte> part;
    const auto takePart = [&](size_t rank) -> const std::byte * {
      RankRunner *runner = findRunner(rank);
      if (!runner)
        return nullptr;
      part = runner->takeGradient(gradient);
      return part.data();
    };
    const std::vector<std::byte> whole =
        assembler.add(stage, gradient, takePart, /*divisor=*/1);
    const auto *values = reinterpret_cast<const float *>(whole.data());
    return {gradient.type, {values, values + (whole.size() / sizeof(float))}};
  }

  Gradients collectGradients() {
    Gradients gradients;
    for (size_t stage = 0; stage < executable.stages.size(); ++stage)
      for (const ReportGradients *report :
           listInstructions<ReportGradients>(executable.stages[stage]))
        for (const PlacedTensor &gradient : report->gradients)
          gradients[gradient.name] = collectGradient(stage, gradient);
    if (!findRunner(0))
      return {};
    for (const auto &[name, type] : executable.trainable)
      if (!gradients.contains(name))
        gradients[name] = {type, std::vector<float>(type.countElements())};
    return gradients;
  }

  const Executable &executable;
  /// Processes make this together, so it comes before all that may fail in just
  /// one of them.
  Connection connection;
  Device &device;
  Transport &transport;
  Dataset dataset;
  /// The ranks of this process, in order, and their stages.
  std::vector<RankRunner> runners;
  std::span<const Stage> stages;
  Launcher launcher;
  std::shared_ptr<std::byte> scratch;
  Assembler assembler;
  /// For all ranks.
  std::vector<StepReport> reports;
  bool timesLaunches, hasConditions;
  Position position;
  uint8_t requests = 0;
  /// What it has recorded refers to all of the above.
  std::unique_ptr<Stepper> stepper;
};

Trainer::Trainer(const Executable &executable, storage::TensorSource &weights,
                 const Shards &data, TrainerOptions options)
    : impl(std::make_unique<Impl>(executable, &weights, data, options)) {
  impl->getDataset().checkEnoughRows();
}

Trainer::Trainer(const Executable &executable, const Shards &data,
                 Processes *processes)
    : impl(std::make_unique<Impl>(
          executable, nullptr, data,
          TrainerOptions{.shuffle = false, .processes = processes})) {
  if (getRows() == 0)
    throw storage::Error("there are no rows to evaluate on");
}

Trainer::~Trainer() = default;

int64_t Trainer::getRowsPerStep() const {
  return impl->getDataset().getRowsPerStep();
}

int64_t Trainer::getStepsPerEpoch() const {
  return impl->getDataset().getStepsPerEpoch();
}

StepResult Trainer::step(Gradients *gradients) { return impl->step(gradients); }

int64_t Trainer::getRows() const { return impl->getDataset().getRows(); }

Position Trainer::getPosition() const { return impl->getPosition(); }

void Trainer::setPosition(const Position &position) {
  impl->setPosition(position);
}

void Trainer::request(uint8_t bits) { impl->request(bits); }

Evaluation Trainer::evaluate(const Trainer &trained) {
  return impl->evaluate(*trained.impl);
}

void Trainer::restore(size_t stage, const PlacedTensor &tensor,
                      storage::TensorSource &source, const std::string &name) {
  impl->restore(stage, tensor, source, name);
}

Tensor Trainer::collectParameter(size_t stage, const PlacedTensor &tensor) {
  return impl->collectParameter(stage, tensor);
}

Tensor Trainer::collectState(size_t stage, const PlacedTensor &tensor) {
  return impl->collectState(stage, tensor);
}

std::vector<std::string> Trainer::getWarnings() const {
  return impl->getDevice().getWarnings();
}

std::vector<int64_t> Trainer::getPeakBytes() const {
  return impl->getPeakBytes();
}

std::vector<std::vector<std::array<double, 2>>> Trainer::collectLaunchTimes() {
  return impl->collectLaunchTimes();
}

} // namespace tuner::runtime
