// Trains with a compiled step. Everything here reports failure by throwing
// `storage::Error`.

#ifndef TUNER_RUNTIME_TRAINER_H
#define TUNER_RUNTIME_TRAINER_H

#include "tuner/Runtime/Executable.h"

#include <array>
#include <map>

namespace tuner::runtime {

class Processes;

/// Sets the size of the process's pool. By default it has a thread for each
/// core that the process may use.
void setThreadCount(int threads);
int getThreadCount();
constexpr int kMaxThreads = 1024;

/// Keeps the contraction library to AVX2. Call it before creating a `Trainer`.
void restrictToAVX2();

struct TrainerOptions {
  /// Decides the order of the rows and every random number.
  uint64_t seed = 0;
  bool shuffle = true;
  /// If given, this process runs only its own rank.
  Processes *processes = nullptr;
  /// On a GPU, this keeps the steps from being replayed as a graph.
  bool timesLaunches = false;
};

struct Gradient {
  TensorType type;
  std::vector<float> values;
};
using Gradients = std::map<std::string, Gradient>;

struct Tensor {
  TensorType type;
  std::vector<std::byte> bytes;
};

struct StepResult {
  /// From before the update.
  double loss = 0;
  /// Whether a gradient overflowed, so that only the loss scaler changed.
  bool isSkipped = false;
  /// The bits that any process has passed to `Trainer::request`.
  uint8_t requests = 0;
  /// Whether no label counted, so that the loss is 0 / 0.
  bool isEmpty = false;
};

/// The files of a data set, whose rows follow each other.
struct Shards : std::vector<storage::TensorSource *> {
  Shards() = default;
  Shards(storage::TensorSource &only) : vector{&only} {}
};

/// How far training has come.
struct Position {
  int64_t steps = 0, epoch = 0;
  /// The rows of the epoch that are behind it.
  int64_t rows = 0;
};

struct Evaluation {
  double loss = 0;
  /// For the process of rank 0, the sums that the executable keeps as state.
  std::map<std::string, double> totals;
};

/// Runs all ranks of an executable in this process, or one rank in each of
/// several. Those make the same calls in the same order, and all learn each
/// step's result, but only the process of rank 0 gets the values of tensors.
class Trainer {
public:
  /// Checks the data against the inputs, loads the weights, and prepares every
  /// launch. The executable and the data must outlive the trainer.
  Trainer(const Executable &executable, storage::TensorSource &weights,
          const Shards &data, TrainerOptions options);
  /// Without weights, for `evaluate`. The data may have fewer rows than a step.
  Trainer(const Executable &executable, const Shards &data,
          Processes *processes);
  ~Trainer();

  int64_t getRowsPerStep() const;
  int64_t getRows() const;
  /// An epoch leaves out the rows that do not fill a whole step.
  int64_t getStepsPerEpoch() const;

  Position getPosition() const;
  /// Decides the rows and the random numbers of the next step.
  void setPosition(const Position &position);

  /// Has the next step tell all processes of these bits.
  void request(uint8_t bits);

  /// Runs the next step. Fills `gradients`, if given, with those of all
  /// trainable parameters. If it throws in one of several processes, the others
  /// wait, so call `Processes::abort` before the trainer ends.
  StepResult step(Gradients *gradients = nullptr);

  /// Runs an executable that only computes the loss on each row of this
  /// trainer's data once, with the parameters that `trained` has now. The two
  /// must have the same stages and mesh.
  Evaluation evaluate(const Trainer &trained);

  /// Puts one of a stage's parameters together. One that is per replica is the
  /// mean over the replicas.
  Tensor collectParameter(size_t stage, const PlacedTensor &tensor);
  /// The same for state. What is per replica is stacked on a new first axis.
  Tensor collectState(size_t stage, const PlacedTensor &tensor);

  /// The inverse of that, also for a parameter, with the tensor `name` of
  /// `source`.
  void restore(size_t stage, const PlacedTensor &tensor,
               storage::TensorSource &source, const std::string &name);

  /// What will run more slowly than it should, and why.
  std::vector<std::string> getWarnings() const;

  /// For each rank, the most memory that it has held, scratch included.
  std::vector<int64_t> getPeakBytes() const;

  /// With `timesLaunches`, for each rank: when each launch of the last step
  /// started and ended, in seconds from the start of that step.
  std::vector<std::vector<std::array<double, 2>>> collectLaunchTimes();

private:
  class Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_TRAINER_H
