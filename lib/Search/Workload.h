// What the parts of a model ask of one rank for one micro-batch, on any device.

#ifndef TUNER_LIB_SEARCH_WORKLOAD_H
#define TUNER_LIB_SEARCH_WORKLOAD_H

#include "Analysis/Work.h"
#include "Search/Sample.h"
#include "tuner/Device/Device.h"
#include "tuner/Search/Layout.h"

namespace tuner::search {

/// The launches of a job, and the collectives of the tensor ranks between them.
struct Trace {
  struct Exchange : Collective {
    /// It starts before the first of these launches and ends before the last.
    size_t start = 0, finish = 0;
  };

  struct Launch : Work {
    /// Those of an attention that is spelled out.
    bool movesScores = false;
  };

  std::vector<Launch> launches;
  /// In the order of their starts.
  std::vector<Exchange> exchanges;
  /// Without fusion: the ops that do work, and the traffic that they would add.
  double ops = 0, unfusedBytes = 0;
  /// The inputs of its RMS norms and its softmaxes, and of their gradients.
  double normBytes = 0, softmaxBytes = 0;
  /// The rows times heads of such a softmax.
  int64_t softmaxBatch = 0;
};

struct PartWork : Sample::Part {
  /// Unless backward is split, `weights` is empty.
  Trace forward, backward, weights;
  /// Kept for backward, kept between its halves, needed while a job runs, and
  /// taken from the part before.
  double savedBytes = 0, stashBytes = 0, workspaceBytes = 0, inputBytes = 0;
  /// Elements. Those that are borrowed also belong to an earlier part.
  double trainable = 0, borrowed = 0, frozen = 0;
  /// Of its contractions, without recompute, and with all that a mask skips.
  double flops = 0;
};

/// What a workload depends on, beside the sample.
struct Variant {
  auto operator<=>(const Variant &) const = default;

  int64_t tensor = 1;
  bool isSequenceParallel = false, splitsBackward = false;
  Recompute recompute = Recompute::None;
  Precision precision = Precision::F32;
  bool isNarrowThroughout = false;
  /// As a framework does that casts the whole model, which O2 does not.
  bool narrowsEmbedding = false;
};

struct Workload {
  /// Reads it off a plan in which each part is a chunk.
  static FailureOr<Workload> measure(const Sample &sample,
                                     const Variant &variant);

  std::vector<PartWork> parts;
  /// For each trainable element: the bytes of the optimizer's state, and those
  /// that the jobs outside the schedule move.
  double stateBytes = 0, updateBytes = 0;
};

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_WORKLOAD_H
