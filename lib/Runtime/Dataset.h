// What a step takes from outside: rows of the data, and random keys.

#ifndef TUNER_LIB_RUNTIME_DATASET_H
#define TUNER_LIB_RUNTIME_DATASET_H

#include "tuner/Runtime/Trainer.h"

namespace tuner::runtime {

class Dataset {
public:
  /// Checks the data against the inputs. The data must outlive the dataset.
  Dataset(const Executable &executable, storage::TensorSource &data,
          TrainerOptions options);

  int64_t getRowsPerStep() const { return stepRows; }
  int64_t getStepsPerEpoch() const { return stepsPerEpoch; }

  /// Selects the step, counted from 0, that later loads are for.
  void seek(int64_t newStep);

  void load(const LoadInput &load, int64_t replica, std::byte *arena) const;
  void load(const LoadRandomKey &load, int64_t replica, std::byte *arena) const;

private:
  struct Column {
    storage::TensorView view;
    ElementType inputElement;
    int64_t rowElements;
  };

  void shuffle(int64_t epoch);

  TrainerOptions options;
  /// For each replica.
  int64_t microBatches;
  std::vector<Column> columns;
  int64_t microBatchRows = 0, stepRows = 0, stepsPerEpoch = 1;
  int64_t step = 0;
  /// The rows in the order of `shuffledEpoch`. Empty without shuffling.
  std::vector<int64_t> order;
  std::optional<int64_t> shuffledEpoch;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_DATASET_H
