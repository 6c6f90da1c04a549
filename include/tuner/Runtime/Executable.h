// A compiled training step, as plain data. Bundles store it by the names of the
// members and the numbers of enumerators and alternatives, so add at the end.

#ifndef TUNER_RUNTIME_EXECUTABLE_H
#define TUNER_RUNTIME_EXECUTABLE_H

#include "tuner/Planning/Schedule.h"
#include "tuner/Runtime/GpuCode.h"
#include "tuner/Runtime/Launch.h"
#include "tuner/Runtime/Layout.h"
#include "tuner/Runtime/MachineCode.h"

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

/// The type is that of the whole tensor, of which a rank holds its part.
struct PlacedTensor : NamedTensor {
  Offset offset = 0;
  Layout layout;
};

/// A compiled sub-program. Its launches name buffers, which each job places.
struct Routine {
  std::vector<Launch> launches;
};

/// A routine, and where its buffers are.
struct Job {
  /// An index into `Executable::routines`.
  size_t routine = 0;
  std::vector<Offset> buffers;
  /// What is not a task of the schedule has a name, such as `optimizer`.
  std::optional<planning::Task> task;
  std::string name;
};

/// Runs the launches `[begin, end)` of one of `Stage::jobs`.
struct RunLaunches {
  size_t job = 0;
  size_t begin = 0, end = 0;
};

/// Copies a micro-batch's rows of one of `Executable::inputs` from the data.
/// Here and in a random key, replica `r` of the data and sharding axes adds
/// `r * Executable::microBatches` to the number of the micro-batch.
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

/// Goes to the rank with the same place in the mesh of the stage `peer`. A send
/// and a receive match if they name each other's stage and one tag, which no
/// other message between the two in that direction has.
struct Transfer {
  size_t peer = 0;
  int64_t tag = 0;
  std::vector<Region> regions;
};

/// Does not wait. The regions may be overwritten right afterwards.
struct Send : Transfer {};
struct Receive : Transfer {};

/// Starts an exchange within the rank's group along `axes`, and does not wait.
/// Until it is finished, nothing else writes its sources or its condition, or
/// touches its destinations. Sums are made in the order of the members, in f32
/// or for f64 in f64, and round once, so that every transport gives every
/// member the same bits. NCCL has its own order, on which members still agree.
struct StartCollective {
  enum class Kind : uint8_t {
    /// Source and destination hold `elements` floats, and may be the same.
    Sum,
    /// The same, for the maximum. A NaN wins, except with NCCL.
    Max,
    /// The source holds a member's `ceil(elements / members)`, of any type. The
    /// destination gets the first `elements` of all of them in a row.
    Gather,
    /// The source holds `elements` floats, and counts as padded with zeros.
    /// The destination gets the member's `ceil(elements / members)` of the sum.
    ScatterSum
  };
  struct Part {
    Offset source = 0, destination = 0;
    int64_t elements = 0;
    ElementType element = ElementType::F32;
  };

  Kind kind = Kind::Sum;
  MeshAxes axes;
  /// They travel together, as one message to each member.
  std::vector<Part> parts;
  /// For a sum or a scattered sum of f32: whether each member's terms, its own
  /// too, and then the result are rounded to f16, in which they travel.
  bool travelsAsF16 = false;
  /// A boolean that all members agree on. If it is false nothing travels, and
  /// the destinations get zeros. Such a collective is never in place.
  std::optional<Offset> condition;
};

/// Waits for the collective that was the `number`th, from 0, that the rank
/// started in this step. Each collective is finished once within the step.
struct FinishCollective {
  size_t number = 0;
};

/// The point at which two f32 hold the sum of the losses of this replica's rows
/// and their count.
struct ReportLoss {
  Offset sum = 0, count = 0;
};

/// The point at which an f32 says, by not being zero, that the step is skipped.
struct ReportOverflow {
  Offset offset = 0;
};

/// The point at which these f32 gradients, named as their parameters, are
/// final. One that is per replica counts as the sum over the replicas.
struct ReportGradients {
  std::vector<PlacedTensor> gradients;
};

using Instruction = std::variant<RunLaunches, LoadInput, LoadRandomKey, Send,
                                 Receive, StartCollective, FinishCollective,
                                 ReportLoss, ReportOverflow, ReportGradients>;

struct Constant {
  Offset offset = 0;
  std::vector<std::byte> bytes;
};

/// An i64 that holds the rank's number within its group along `axes`.
struct MeshIndex {
  Offset offset = 0;
  MeshAxes axes;
};

/// What each rank of a stage's mesh holds and does.
struct Stage {
  /// The size of the arena, which is all zeros before anything is loaded.
  int64_t arenaBytes = 0;
  /// Loaded from the weights once. Several stages may hold a frozen one.
  std::vector<PlacedTensor> parameters;
  /// What else lasts from step to step.
  std::vector<PlacedTensor> state;
  /// Copied into the arena once.
  std::vector<Constant> constants;
  std::vector<MeshIndex> meshIndices;
  std::vector<Job> jobs;
  /// What the rank does in each step.
  std::vector<Instruction> instructions;
};

/// The f64 state in which a step that evaluates a cross entropy counts.
inline constexpr const char *kCorrectLabels = "correct";
inline constexpr const char *kCountedLabels = "counted";

enum class Backend : uint8_t { CPU, CUDA };

/// As `--backend` takes it.
inline std::string getName(Backend backend) {
  return backend == Backend::CUDA ? "cuda" : "cpu";
}

struct Executable {
  /// Makes `kernels` from `machineCode`, or throws.
  void loadKernels();

  /// The tensors of the data, each with the rows of one micro-batch.
  std::vector<NamedTensor> inputs;
  /// For each replica.
  int64_t microBatches = 1;
  Mesh mesh;
  /// All trainable parameters. One that no rank reports has a gradient of zero.
  std::vector<NamedTensor> trainable;
  std::vector<Routine> routines;
  std::vector<Stage> stages;
  std::vector<KernelFunction> kernels;
  MachineCode machineCode;
  /// Keeps the kernels in memory.
  std::shared_ptr<void> loadedCode;
  Backend backend = Backend::CPU;
  /// For CUDA, in the place of `machineCode`.
  GpuCode gpuCode;
};

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_EXECUTABLE_H
