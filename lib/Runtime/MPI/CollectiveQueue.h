// Runs the collectives of one group over MPI, one after another.

#ifndef TUNER_LIB_RUNTIME_MPI_COLLECTIVEQUEUE_H
#define TUNER_LIB_RUNTIME_MPI_COLLECTIVEQUEUE_H

#include "Runtime/MPI/Communicator.h"
#include "Runtime/Memory.h"

namespace tuner::runtime {

/// MPI's own reductions may add in any order, so this has MPI only move bytes.
/// Each member owns an equal share of each part. It gets all terms of its
/// shares, reduces them, and hands the results to all. A member's shares lie in
/// a row, and each round of these phases does a window of that row, which
/// bounds the staging memory and keeps MPI's counts small.
class CollectiveQueue {
public:
  /// Has room for any of `collectives`.
  CollectiveQueue(Communicator communicator,
                  std::span<const StartCollective *const> collectives);

  /// Returns a ticket for `isDone`. All members push in the same order.
  uint64_t push(const StartCollective &collective, std::byte *rankArena);
  bool isDone(uint64_t ticket) const { return ticket < completed; }

  /// Does all that needs no waiting.
  void poll();

  int64_t getStagingBytes() const { return 2 * members * maxWindow; }

private:
  enum class Phase : uint8_t { Idle, Scattering, Gathering };
  struct Slice;

  const StartCollective &getHead() const {
    return *waiting[completed % waiting.size()];
  }

  template <typename Visit>
  void forEachSlice(const Visit &visit) const;

  void startRound();
  void reduceShares();
  void startGathering();
  void finishRound();

  Communicator communicator;
  int64_t members, maxWindow;
  /// Each has a window for each member.
  PageBuffer outgoing, incoming;
  /// The windows of `incoming`.
  std::vector<std::byte *> terms;

  /// A ring with room for a whole step.
  std::vector<const StartCollective *> waiting;
  uint64_t pushed = 0, completed = 0;
  std::byte *arena = nullptr;

  Phase phase = Phase::Idle;
  /// The bytes of the head's row that the current round does.
  int64_t windowStart = 0, window = 0;
  MPI_Request request = MPI_REQUEST_NULL;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_MPI_COLLECTIVEQUEUE_H
