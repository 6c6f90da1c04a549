// What a step takes from outside: rows of the data, and random keys.

#ifndef TUNER_LIB_RUNTIME_DATASET_H
#define TUNER_LIB_RUNTIME_DATASET_H

#include "tuner/Runtime/Trainer.h"

#include <set>

namespace tuner::runtime {

constexpr int64_t kRandomKeyBytes = 2 * sizeof(uint64_t);

class Dataset {
public:
  /// Checks the data against the inputs. The data must outlive the dataset.
  Dataset(const Executable &executable, const Shards &data,
          TrainerOptions options);

  /// Throws unless the rows fill a step.
  void checkEnoughRows() const;

  int64_t getRows() const { return ends.empty() ? 0 : ends.back(); }
  int64_t getRowsPerStep() const { return stepRows; }
  int64_t getStepsPerEpoch() const {
    return stepRows == 0 ? 1 : getRows() / stepRows;
  }

  /// Selects the step that later loads are for. The first row stands in for any
  /// past the end.
  void seek(const Position &newPosition) { position = newPosition; }
  /// That position, or the start of the next epoch if no whole step is left.
  Position settle(Position wanted) const;

  int64_t countBytes(const LoadInput &load) const {
    return inputs[load.input].type.countBytes();
  }
  void load(const LoadInput &load, int64_t replica, std::byte *destination);
  void load(const LoadRandomKey &load, int64_t replica,
            std::byte *destination) const;

  /// Gives back the memory of the rows that have been loaded.
  void release();

private:
  struct Shard {
    storage::TensorSource *source = nullptr;
    /// For each input.
    std::vector<storage::TensorView> columns;
  };

  void addShard(storage::TensorSource &source);

  const std::vector<NamedTensor> &inputs;
  TrainerOptions options;
  /// For each replica.
  int64_t microBatches;
  int64_t microBatchRows = 0, stepRows = 0;
  std::vector<Shard> shards;
  /// The rows up to and including each shard.
  std::vector<int64_t> ends;
  std::set<storage::TensorSource *> touched;
  Position position;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_DATASET_H
