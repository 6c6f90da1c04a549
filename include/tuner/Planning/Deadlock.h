// Finds stages that wait for each other.

#ifndef TUNER_PLANNING_DEADLOCK_H
#define TUNER_PLANNING_DEADLOCK_H

#include <cstddef>
#include <span>
#include <vector>

namespace tuner::planning {

/// A send, which never waits, or the receive that waits for it.
struct Transfer {
  bool isSend = false;
  /// Numbers the message. Each has one send and one receive.
  size_t message = 0;
};

/// A transfer by its stage and its position there.
struct TransferRef {
  size_t stage = 0;
  size_t position = 0;

  bool operator==(const TransferRef &) const = default;
};

/// Runs each stage's transfers in order. If they cannot all finish, returns
/// receives that each wait for the stage of the next, and the last for that of
/// the first. Takes time linear in the number of transfers.
std::vector<TransferRef>
findWaitCycle(std::span<const std::vector<Transfer>> stages);

} // namespace tuner::planning

#endif // TUNER_PLANNING_DEADLOCK_H
