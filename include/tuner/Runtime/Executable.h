// A compiled training step, as plain data.

#ifndef TUNER_RUNTIME_EXECUTABLE_H
#define TUNER_RUNTIME_EXECUTABLE_H

#include "tuner/Runtime/Launch.h"

#include <memory>

namespace tuner::runtime {

/// A position in a rank's arena, in bytes. It is a multiple of `kAlignment`.
using Offset = int64_t;
constexpr int64_t kAlignment = 64;

struct Region {
  Offset offset = 0;
  int64_t bytes = 0;
};

struct NamedTensor {
  std::string name;
  TensorType type;
};

struct PlacedTensor : NamedTensor {
  Offset offset = 0;
};

/// A compiled sub-program. Its launches name buffers, which each job places.
struct Routine {
  std::vector<Launch> launches;
};

struct RunJob {
  /// An index into `Executable::routines`.
  size_t routine = 0;
  std::vector<Offset> buffers;
};

/// Copies a micro-batch's rows of one of `Executable::inputs` from the data.
struct LoadInput {
  size_t input = 0;
  int64_t microBatch = 0;
  Offset offset = 0;
};

/// Writes the two i64 of a `tuner.random_key`.
struct LoadRandomKey {
  int64_t stream = 0;
  int64_t microBatch = 0;
  Offset offset = 0;
};

/// A send and a receive match if they name each other's rank and one tag, which
/// no other message between the two in that direction has.
struct Transfer {
  size_t peer = 0;
  int64_t tag = 0;
  std::vector<Region> regions;
};

/// Does not wait. The regions may be overwritten right afterwards.
struct Send : Transfer {};
struct Receive : Transfer {};

/// The point at which two f32 hold the step's sum of losses and their count.
struct ReportLoss {
  Offset sum = 0, count = 0;
};

/// The point at which an f32 says, by not being zero, that the step is skipped.
struct ReportOverflow {
  Offset offset = 0;
};

/// The point at which these f32 gradients, named as their parameters, are
/// whole.
struct ReportGradients {
  std::vector<PlacedTensor> gradients;
};

using Instruction =
    std::variant<RunJob, LoadInput, LoadRandomKey, Send, Receive, ReportLoss,
                 ReportOverflow, ReportGradients>;

struct Constant {
  Offset offset = 0;
  std::vector<std::byte> bytes;
};

struct Rank {
  /// The size of the arena, which is all zeros before anything is loaded.
  int64_t arenaBytes = 0;
  /// Loaded from the weights once. Several ranks may hold a frozen one.
  std::vector<PlacedTensor> parameters;
  /// What else lasts from step to step.
  std::vector<PlacedTensor> state;
  /// Copied into the arena once.
  std::vector<Constant> constants;
  /// What the rank does in each step.
  std::vector<Instruction> instructions;
};

struct Executable {
  /// The tensors of the data, each with the rows of one micro-batch.
  std::vector<NamedTensor> inputs;
  int64_t microBatches = 1;
  /// All trainable parameters. One that no rank reports has a gradient of zero.
  std::vector<NamedTensor> trainable;
  std::vector<Routine> routines;
  std::vector<Rank> ranks;
  std::vector<KernelFunction> kernels;
  /// Keeps the kernels' code in memory.
  std::shared_ptr<void> code;
};

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_EXECUTABLE_H
