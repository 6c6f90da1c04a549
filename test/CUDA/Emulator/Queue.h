// Runs the work of streams, as late as possible.

#ifndef TUNER_TEST_CUDA_EMULATOR_QUEUE_H
#define TUNER_TEST_CUDA_EMULATOR_QUEUE_H

#include "CUDA/Emulator/Process.h"

#include <deque>

namespace tuner::emulator {

struct Queue;

/// Is reached when the first `position` items of a queue are done.
struct Marker {
  std::shared_ptr<Queue> queue;
  uint64_t position = 0;

  bool isReached() const;
};

struct Work {
  /// Returns whether it is done. There may be none.
  std::function<bool()> advance;
  /// Whether another process may be waiting for it.
  bool isPolled = false;
};

struct Queue : std::enable_shared_from_this<Queue> {
  struct Item {
    Work work;
    Marker after;
  };

  void push(Work work, Marker after = {});
  Marker getEnd() { return {shared_from_this(), done + items.size()}; }

  std::deque<Item> items;
  uint64_t done = 0;
};

/// CUDA may run the work of all streams one piece at a time. With
/// TUNER_EMULATOR_SERIAL=1 we do, in the order in which it was issued.
inline bool isSerial() { return getSetting("TUNER_EMULATOR_SERIAL", 0) != 0; }

/// For a stream. If that holds, all share one.
std::shared_ptr<Queue> createQueue();

/// Runs what `marker` depends on. If that has to wait for another process, runs
/// all else that is ready, pauses briefly, and returns false.
bool tryToReach(const Marker &marker);

void waitFor(const Marker &marker);
void waitForAll();

/// Blocks the host, while the GPU goes on, until another process has made
/// `isDone` true. `what` completes "the host waits for ...".
void waitOnHost(const std::function<bool()> &isDone, const std::string &what);

/// Polled work that is not done says what it lacks, in case it is a deadlock.
void noteWaiting(std::string what);
/// It has got further, although it is not done.
void noteProgress();

} // namespace tuner::emulator

#endif // TUNER_TEST_CUDA_EMULATOR_QUEUE_H
