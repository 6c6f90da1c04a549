// A training job and a way to lay it out on a cluster, as plain data.

#ifndef TUNER_SEARCH_LAYOUT_H
#define TUNER_SEARCH_LAYOUT_H

#include <cstdint>
#include <string>
#include <vector>

namespace tuner::search {

/// GPT has layer norms, biases, dropout and learned positions. Llama has RMS
/// norms and rotary positions.
enum class Family : uint8_t { GPT, Llama };

/// The sizes of a decoder.
struct ModelShape {
  auto operator<=>(const ModelShape &) const = default;

  Family family = Family::GPT;
  int64_t layers = 0, hidden = 0, ffnHidden = 0;
  int64_t heads = 0, kvHeads = 0, headSize = 0;
  int64_t vocabulary = 0, tokens = 0;
  bool hasGatedMlp = false, hasFlashAttention = true, hasTiedHead = false;
};

/// `Selective` repeats the core of attention, and `Full` each whole block.
enum class Recompute : uint8_t { None, Selective, Full };

/// That of the contractions. FP8 is costed as a faster BF16.
enum class Precision : uint8_t { F32, BF16, FP16, FP8 };

/// How the blocks are shared among the chunks.
enum class Split : uint8_t {
  /// Equal numbers, with the remainder in the earlier chunks.
  Even,
  /// Whole blocks, with fewer beside a heavy embedding or head.
  Balanced,
  /// The same, but a cut may fall inside a block.
  Anywhere
};

struct Layout {
  int64_t countRanks() const { return data * tensor * pipeline; }

  /// In rows, on one replica.
  int64_t microBatch = 1;
  /// `data` counts all replicas.
  int64_t data = 1, tensor = 1, pipeline = 1;
  /// On each stage.
  int64_t chunks = 1;
  /// From 0 for none to 3.
  int64_t shardingStage = 0;
  /// The replicas that share one copy of the state, or 0 for all of them.
  int64_t shardingDegree = 0;
  Recompute recompute = Recompute::None;
  bool isSequenceParallel = false;
  /// A name that `planning::findSchedule` knows. By default `1f1b` or, with
  /// several chunks, `vpp`.
  std::string schedule;
  Split split = Split::Even;
  Precision precision = Precision::BF16;
  /// Level O2 in tuner. In a framework, whether the residual stream has 16
  /// bits.
  bool isNarrowThroughout = true;
};

/// In bytes, when a rank is at its fullest.
struct RankMemory {
  double getTotal() const {
    return weights + optimizerState + gradients + activations + overhead;
  }

  double weights = 0, optimizerState = 0, gradients = 0, activations = 0;
  /// What the driver, the libraries and the allocator take.
  double overhead = 0;
};

struct Estimate {
  double getPeakBytes() const;

  double stepSeconds = 0;
  /// The model's FLOPs, without recompute, over what the devices could do.
  double utilization = 0;
  /// For a rank of each stage.
  std::vector<RankMemory> stages;
  /// Whether all of them are within the device's memory.
  bool fits = true;
  /// The peak if a framework keeps its gradients in 16 bits alone.
  double leanBytes = 0;
  /// For each chunk, in the model's order. They are whole numbers unless the
  /// split is `Anywhere`.
  std::vector<double> blocks;
};

} // namespace tuner::search

#endif // TUNER_SEARCH_LAYOUT_H
