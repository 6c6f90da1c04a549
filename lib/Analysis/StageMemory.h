// When a stage needs each of its buffers, and where in its arena they go.

#ifndef TUNER_LIB_ANALYSIS_STAGEMEMORY_H
#define TUNER_LIB_ANALYSIS_STAGEMEMORY_H

#include "Analysis/Routine.h"
#include "tuner/Planning/Arena.h"
#include "llvm/ADT/MapVector.h"

namespace tuner {

/// Follows a stage through one step. Time passes with each launch, so that a
/// saved activation is free again in the middle of its backward job.
class StageMemory {
public:
  /// Numbers a piece of memory.
  using Id = size_t;

  /// Notes that something uses an instance of `slot` now.
  Id useSlot(SlotOp slot, std::optional<int64_t> microBatch);

  /// Notes a job that starts now, and returns the memory of each buffer.
  SmallVector<Id> run(const Routine &routine,
                      std::optional<int64_t> microBatch);

  /// Whether anything has used this instance so far.
  bool isInUse(SlotOp slot, std::optional<int64_t> microBatch) const {
    return instances.contains(getInstance(slot, microBatch));
  }

  void advance() { ++now; }

  const llvm::MapVector<Attribute, Id> &getConstants() const {
    return constants;
  }

  /// Returns the offset of each `Id`, or nothing if the sizes overflow.
  std::optional<planning::ArenaLayout> layOut(int64_t alignment) const;

private:
  using Instance = std::pair<Operation *, int64_t>;
  static Instance getInstance(SlotOp slot, std::optional<int64_t> microBatch);

  Id useSlot(SlotOp slot, std::optional<int64_t> microBatch, int64_t first,
             int64_t last);
  Id add(planning::Allocation allocation);

  int64_t now = 0;
  std::vector<planning::Allocation> allocations;
  DenseMap<Instance, Id> instances;
  llvm::MapVector<Attribute, Id> constants;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_STAGEMEMORY_H
