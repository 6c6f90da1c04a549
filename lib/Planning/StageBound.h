// The least makespan that one stage allows, if no other stage is ever busy.

#ifndef TUNER_PLANNING_STAGEBOUND_H
#define TUNER_PLANNING_STAGEBOUND_H

#include "Planning/PassGraph.h"

namespace tuner::planning {

/// A chunk's costs on its stage, and the least time that a micro-batch spends
/// away from it.
struct Visit : ChunkCost {
  /// Before its forward, from there to its input gradient, and after that.
  int64_t head = 0, loop = 0, tail = 0;
  /// What the chunks before it let through: the least mean time between two
  /// micro-batches, and the most that can be past its forward at once.
  int64_t pace = 0, supply = INT32_MAX;
};

/// Takes some or all of a stage's chunks, in the model's order. Gives `kNever`
/// if their activations do not fit.
int64_t boundStage(std::span<const Visit> visits, int64_t memory,
                   int64_t microBatches);

/// For each stage.
std::vector<int64_t> boundStages(const PassGraph &graph);

} // namespace tuner::planning

#endif // TUNER_PLANNING_STAGEBOUND_H
