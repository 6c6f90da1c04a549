// Searches for the cuts, the placement and the recompute with which a chain of
// work has the fastest schedule.

#ifndef TUNER_PLANNING_CUTS_H
#define TUNER_PLANNING_CUTS_H

#include "tuner/Planning/Solver.h"

namespace tuner::planning {

/// A piece of a model that stays together.
struct LinkCost : ChunkCost {
  /// A whole backward pass, which may take less than its two parts.
  int64_t backward = 0;
  /// What it holds throughout a step, and what it needs only while it runs.
  int64_t resident = 0, workspace = 0;
  /// Its time outside the schedule, such as that of the optimizer.
  int64_t once = 0;
  /// The size of what it hands on. A stage keeps a copy of what it has sent.
  int64_t sent = 0;
};

/// The links `[begin, end)`, which can recompute if they are in one chunk.
struct BlockCost {
  /// What recompute adds to the links' sums, and the workspace that it needs.
  struct Level {
    int64_t backward = 0, activation = 0, stash = 0, workspace = 0;
  };

  size_t begin = 0, end = 0;
  /// From a little recompute to the most. All blocks have as many.
  std::vector<Level> levels;
};

struct Chain {
  std::vector<LinkCost> links;
  /// In order, and without overlaps.
  std::vector<BlockCost> blocks;
};

struct Cutting {
  /// For each chunk: its first link, its stage, and whether its backward passes
  /// run whole.
  std::vector<size_t> starts;
  std::vector<int32_t> placement;
  std::vector<bool> isWhole;
  /// For each block, 0 for no recompute and otherwise its level, from 1.
  std::vector<size_t> levels;
  /// A quick schedule, in which every backward is split, and its time. If the
  /// cutting does not fit, it takes one micro-batch at a time.
  Schedule schedule;
  int64_t time = 0;
  /// The most that a stage lacks.
  int64_t shortage = 0;
};

struct CutOptions {
  /// The most chunks on a stage.
  PipelineShape shape;
  /// With 0, the search is for the least memory.
  int64_t memoryLimit = INT64_MAX;
  double effort = 1;
  /// Whether each link must be a chunk.
  bool keepsLinks = false;
  /// Whether to leave out the V.
  bool isLooped = false;
};

/// The best cutting found for each number of chunks, looped and in a V, with
/// the best of those first. Equal arguments give equal results.
std::vector<Cutting> searchCuts(const Chain &chain, const CutOptions &options);

/// The schedule that needs the least memory: each micro-batch finishes, with
/// split backward passes, before the next starts.
Schedule orderOneAtATime(const std::vector<int32_t> &placement,
                         int32_t microBatches);

/// Turns the input parts of these chunks into whole backward passes, and drops
/// their weight parts.
Schedule joinBackward(Schedule schedule, const std::vector<bool> &isWhole);

} // namespace tuner::planning

#endif // TUNER_PLANNING_CUTS_H
