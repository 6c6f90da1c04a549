// All that a stage does in a step, launch by launch, and the memory that takes.

#ifndef TUNER_LIB_ANALYSIS_TIMELINE_H
#define TUNER_LIB_ANALYSIS_TIMELINE_H

#include "Analysis/StageMemory.h"

namespace tuner {

/// Collectives run beside the launches. One is finished just before something
/// else touches its memory. In a job that runs for each micro-batch it is also
/// finished when the next of its kind starts, or the job ends, which bounds the
/// memory that they hold. One in a `synchronize` job starts as soon as its
/// operands are final, which is in the middle of the last backward job.
struct Timeline {
  using Id = StageMemory::Id;

  struct Job {
    JobOp op;
    const Routine *routine = nullptr;
    SmallVector<Id> buffers;
  };

  /// The launches `[begin, end)` of one of `jobs`, none of them a collective.
  struct Launches {
    size_t job = 0, begin = 0, end = 0;
  };
  struct Start {
    size_t job = 0, launch = 0;
  };
  struct Finish {
    size_t job = 0, launch = 0;
  };
  /// The runtime fills an input or a random key.
  struct Load {
    SlotOp slot;
    int64_t microBatch = 0;
    Id id = 0;
  };
  /// A send or a receive, with the memory of each slot.
  struct Transfer {
    Operation *op = nullptr;
    SmallVector<Id> ids;
  };
  /// The runtime may look at a gradient, an overflow, or the loss and its
  /// count.
  struct Report {
    SlotOp slot;
    SmallVector<Id, 2> ids;
  };
  using Event = std::variant<Launches, Start, Finish, Load, Transfer, Report>;

  /// `symbols` are those of the plan's module.
  static FailureOr<Timeline> build(StageOp stage, const SymbolTable &symbols,
                                   Libraries libraries = Libraries::BF16Only);

  std::vector<std::unique_ptr<Routine>> routines;
  std::vector<Job> jobs;
  std::vector<Event> events;
  /// The persistent slots.
  SmallVector<std::pair<SlotOp, Id>> residents;
  llvm::MapVector<Attribute, Id> preloaded;
  planning::ArenaLayout arena;
  /// By `Id`. Their times count launches, and the events other than starts.
  std::vector<StageMemory::Piece> pieces;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_TIMELINE_H
