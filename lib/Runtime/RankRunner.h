// The memory of one rank, and its progress through a step.

#ifndef TUNER_LIB_RUNTIME_RANKRUNNER_H
#define TUNER_LIB_RUNTIME_RANKRUNNER_H

#include "Runtime/Memory.h"
#include "Runtime/Mesh.h"

#include <array>
#include <map>

namespace tuner::runtime {

class Dataset;
class Launcher;
class Stepper;
class Transport;

/// What the ranks of a process share during a step.
struct StepContext {
  Launcher &launcher;
  Transport &transport;
  Stepper &stepper;
  std::byte *scratch = nullptr;
  bool keepsGradients = false, timesLaunches = false;
};

/// What a rank has reported in a step.
struct StepReport {
  double lossSum = 0, lossCount = 0;
  bool hasOverflowed = false;
  uint8_t requests = 0;
};

/// Those of one step.
size_t countLaunches(const Stage &stage);

class RankRunner {
public:
  /// Allocates the arena, and loads constants and the rank's parts of the
  /// `weights`, if given, into it.
  RankRunner(const Executable &executable, size_t rank,
             storage::TensorSource *weights, Memory &memory, Dataset &dataset);

  void load(const PlacedTensor &tensor, storage::TensorSource &source,
            const std::string &name);
  /// Takes the parameters of the same rank of another executable, and sets the
  /// state to zero.
  void follow(const RankRunner &other);

  size_t getRank() const { return rank; }
  const Stage &getStage() const { return stage; }
  /// The result lasts until the next read of the same memory.
  const std::byte *read(const PlacedTensor &tensor) const;

  void startStep();
  bool isDone() const { return next == stage.instructions.size(); }

  /// Runs until the step ends or the rank must wait for another. Returns
  /// whether it got any further.
  bool advance(StepContext &context);

  /// Says what a rank that is not done waits for.
  std::string describeWait() const;

  const StepReport &getReport() const { return report; }
  std::span<const std::array<double, 2>> getLaunchTimes() const {
    return launchTimes;
  }

  /// Hands over the rank's part of a reported gradient, if the step kept it.
  std::vector<std::byte> takeGradient(const PlacedTensor &gradient) {
    return std::move(gradients[&gradient]);
  }

private:
  // Each returns whether the instruction is complete.
  bool execute(const RunLaunches &run, StepContext &context);
  bool execute(const LoadInput &load, StepContext &context) const;
  bool execute(const LoadRandomKey &load, StepContext &context) const;
  bool execute(const Send &send, StepContext &context) const;
  bool execute(const Receive &receive, StepContext &context) const;
  bool execute(const StartCollective &collective, StepContext &context);
  bool execute(const FinishCollective &finish, StepContext &context) const;
  bool execute(const ReportLoss &loss, StepContext &context);
  bool execute(const ReportOverflow &overflow, StepContext &context);
  bool execute(const ReportGradients &reported, StepContext &context);

  int64_t getReplica() const {
    return (place.data * mesh.sharding) + place.sharding;
  }

  Mesh mesh;
  size_t rank;
  Place place;
  const Stage &stage;
  Memory &memory;
  Dataset &dataset;
  std::shared_ptr<std::byte> arena;

  size_t next = 0;
  /// For each collective that the step has started, whether its condition held.
  std::vector<bool> travels;
  StepReport report;
  std::vector<std::array<double, 2>> launchTimes;
  std::map<const PlacedTensor *, std::vector<std::byte>> gradients;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_RANKRUNNER_H
