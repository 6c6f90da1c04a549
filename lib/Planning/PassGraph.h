// A problem with its chunks placed, in the form that the searches work on.
//
// Micro-batches are alike, so nothing is lost if each pass takes them in order.
// A stage's order then needs to name only passes.

#ifndef TUNER_PLANNING_PASSGRAPH_H
#define TUNER_PLANNING_PASSGRAPH_H

#include "tuner/Planning/Solver.h"

#include <span>

namespace tuner::planning {

/// The stage of each chunk.
using Placement = std::vector<int32_t>;

/// The time of what never happens.
inline constexpr int64_t kNever = INT64_MAX;

/// One kind of work on one chunk.
struct Pass {
  int32_t chunk = 0;
  Work work = Work::Forward;
  int32_t stage = 0;
  /// The pass that it waits for, if any, and the transfer from there.
  int32_t input = -1;
  int64_t delay = 0;
  int64_t time = 0;
  /// What it adds to the memory of its stage.
  int64_t growth = 0;
  /// When it starts for a micro-batch that waits for no other.
  int64_t head = 0;
};

struct PassGraph {
  PassGraph(const Problem &problem, Placement placement);

  static int32_t getForward(int32_t chunk) { return 3 * chunk; }
  static int32_t getBackwardInput(int32_t chunk) { return 3 * chunk + 1; }
  static int32_t getBackwardWeight(int32_t chunk) { return 3 * chunk + 2; }

  int32_t countStages() const { return static_cast<int32_t>(limits.size()); }
  int64_t countTasks() const { return std::ssize(passes) * microBatches; }

  /// In the model's order.
  std::span<const int32_t> getChunks(int32_t stage) const {
    size_t each = placement.size() / limits.size();
    return std::span(hosted).subspan(stage * each, each);
  }

  /// The least time for which a micro-batch holds the chunk's activation.
  int64_t getLife(int32_t chunk) const;

  /// The mean time of a pass, or 1 if that is more.
  int64_t getMeanTime() const;

  /// The memory that the stages lack for one micro-batch at a time.
  int64_t getShortage() const;

  Placement placement;
  std::vector<Pass> passes;
  /// The memory of each stage.
  std::vector<int64_t> limits;
  int32_t microBatches;

private:
  /// The chunks, sorted by stage.
  std::vector<int32_t> hosted;
};

/// A schedule for a `PassGraph`.
struct Ordering {
  /// The passes that each stage runs.
  std::vector<std::vector<int32_t>> stages;
  int64_t makespan = kNever;
};

Schedule toSchedule(const PassGraph &graph, const Ordering &ordering);

/// The time that a pass takes on a stage with this `timePercent`.
inline int64_t slowDown(int64_t time, int64_t percent) {
  if (percent == 100)
    return time;
  return time / 100 * percent + (time % 100 * percent + 99) / 100;
}

} // namespace tuner::planning

#endif // TUNER_PLANNING_PASSGRAPH_H
