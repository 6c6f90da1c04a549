// All that a run needs to go on, as whole tensors, so under any layout. All
// processes collect together, and that of rank 0 gets the values. Everything
// here reports failure by throwing `storage::Error`.

#ifndef TUNER_RUNTIME_CHECKPOINT_H
#define TUNER_RUNTIME_CHECKPOINT_H

#include "tuner/Runtime/Trainer.h"

namespace tuner::runtime {

using Tensors = std::map<std::string, Tensor>;

storage::TensorViews viewTensors(const Tensors &tensors);

/// By their names in the model.
Tensors collectParameters(Trainer &trainer, const Executable &executable);

/// Those, and the state of the optimizer and the scaler as `state.NAME`.
Tensors collectState(Trainer &trainer, const Executable &executable);

/// What decides the rows and the random numbers of the steps to come.
struct Progress {
  /// Checks the version too.
  static Progress read(storage::TensorSource &checkpoint);

  Position position;
  uint64_t seed = 0;
  bool shuffle = true;
  int64_t dataRows = 0;
};

/// `options` are the trainer's.
Tensors collectCheckpoint(Trainer &trainer, const Executable &executable,
                          const TrainerOptions &options);

/// Throws, naming `path` as left alone, if a value is NaN or a state infinite.
void checkWorthSaving(const Tensors &tensors,
                      const std::filesystem::path &path);

/// Replaces the file in one step, after that check.
void writeCheckpoint(const std::filesystem::path &path,
                     const Tensors &checkpoint);

/// Gives the rest of a checkpoint to a trainer that was made with it as its
/// weights, and with its seed and order of rows.
void restoreCheckpoint(Trainer &trainer, const Executable &executable,
                       storage::TensorSource &checkpoint);

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_CHECKPOINT_H
