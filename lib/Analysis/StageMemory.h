// When a stage needs each of its buffers, and where in its arena they go.

#ifndef TUNER_LIB_ANALYSIS_STAGEMEMORY_H
#define TUNER_LIB_ANALYSIS_STAGEMEMORY_H

#include "Analysis/Routine.h"
#include "tuner/Planning/Arena.h"
#include "llvm/ADT/MapVector.h"

namespace tuner {

/// Each piece of memory is held from its first use in a step to its last, so
/// that a saved activation is free again in the middle of its backward job.
class StageMemory {
public:
  /// Numbers a piece of memory.
  using Id = size_t;

  struct Piece {
    planning::Allocation use;
    bool isPersistent = false;
    /// The slot that it is an instance of, if any.
    SlotOp slot;
  };

  Id getSlot(SlotOp slot, std::optional<int64_t> microBatch);

  /// The memory of a buffer in one job.
  Id getBuffer(const Buffer &buffer, std::optional<int64_t> microBatch);

  /// Whether this instance of a slot has been asked for so far.
  bool isInUse(SlotOp slot, std::optional<int64_t> microBatch) const {
    return instances.contains(getInstance(slot, microBatch));
  }

  void use(Id id, int64_t time);
  /// The time of the last use so far, or -1.
  int64_t getLastUse(Id id) const { return pieces[id].use.last; }

  /// By `Buffer::content`.
  const llvm::MapVector<Attribute, Id> &getPreloaded() const {
    return preloaded;
  }

  /// Returns the offset of each `Id`, or nothing if the sizes overflow.
  std::optional<planning::ArenaLayout> layOut(int64_t alignment) const;

  std::vector<Piece> takePieces() && { return std::move(pieces); }

private:
  using Instance = std::pair<Operation *, int64_t>;

  static Instance getInstance(SlotOp slot, std::optional<int64_t> microBatch);
  Id add(int64_t bytes, bool isPersistent, SlotOp slot = {});

  std::vector<Piece> pieces;
  DenseMap<Instance, Id> instances;
  llvm::MapVector<Attribute, Id> preloaded;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_STAGEMEMORY_H
