#include "CUDA/Emulator/Queue.h"

#include <chrono>
#include <cstdlib>
#include <optional>
#include <set>
#include <thread>
#include <vector>

namespace tuner::emulator {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

namespace {
struct Scheduler {
  /// All queues that have items, and some that no longer do.
  std::vector<std::shared_ptr<Queue>> busy;
  /// Since when the host has waited without any item ending.
  std::optional<Clock::time_point> stalledSince;
  std::set<std::string> waiting;
  std::shared_ptr<Queue> onlyQueue = std::make_shared<Queue>();
  Clock::time_point lastPush;
  bool runsOthersFirst = false;
  bool isExiting = false;
};
} // namespace

static Scheduler &getScheduler() { return getSingleton<Scheduler>(); }

bool Marker::isReached() const { return !queue || queue->done >= position; }

std::shared_ptr<Queue> createQueue() {
  return isSerial() ? getScheduler().onlyQueue : std::make_shared<Queue>();
}

static bool advanceTo(const Marker &marker) {
  while (!marker.isReached()) {
    Queue &queue = *marker.queue;
    const auto &[work, after] = queue.items.front();
    if (!advanceTo(after) || (work.advance && !work.advance()))
      return false;
    queue.items.pop_front();
    ++queue.done;
    noteProgress();
  }
  return true;
}

static std::vector<Marker> getEnds() {
  auto &busy = getScheduler().busy;
  std::erase_if(busy, [](const auto &queue) { return queue->items.empty(); });
  std::vector<Marker> ends;
  ends.reserve(busy.size());
  for (const auto &queue : busy)
    ends.push_back(queue->getEnd());
  return ends;
}

/// A host may block outside of CUDA, on a process that needs this GPU to go on.
/// So once the host is quiet, polled work runs without being asked for.
static void serveOtherProcesses() {
  constexpr auto kQuiet = 20ms;
  for (bool isBlocked = false;;) {
    std::this_thread::sleep_for(isBlocked ? 1ms : kQuiet);
    const auto lock = lockEmulator();
    if (getScheduler().isExiting)
      return;
    isBlocked = false;
    if (Clock::now() - getScheduler().lastPush < kQuiet)
      continue;
    for (Marker end : getEnds()) {
      const Queue &queue = *end.queue;
      while (!end.isReached() &&
             !queue.items[end.position - queue.done - 1].work.isPolled)
        --end.position;
      isBlocked |= !advanceTo(end);
    }
  }
}

static void startServing() {
  std::thread(serveOtherProcesses).detach();
  std::atexit([] {
    const auto lock = lockEmulator();
    getScheduler().isExiting = true;
  });
}

void Queue::push(Work work, Marker after) {
  if (work.isPolled) {
    static std::once_flag once;
    std::call_once(once, startServing);
  }
  Scheduler &scheduler = getScheduler();
  if (items.empty()) {
    std::erase_if(scheduler.busy,
                  [](const auto &queue) { return queue->items.empty(); });
    scheduler.busy.push_back(shared_from_this());
  }
  items.push_back({std::move(work), std::move(after)});
  scheduler.lastPush = Clock::now();
}

/// Lets all queues go on while the host cannot.
static void stall(const std::string &what) {
  Scheduler &scheduler = getScheduler();
  scheduler.waiting.clear();
  if (!scheduler.stalledSince)
    scheduler.stalledSince = Clock::now();
  for (const Marker &end : getEnds())
    advanceTo(end);

  const std::chrono::seconds patience(
      getSetting("TUNER_EMULATOR_PATIENCE", 60));
  if (!scheduler.stalledSince ||
      Clock::now() - *scheduler.stalledSince < patience)
    return;
  std::string message = "deadlock: the host waits for " + what;
  for (const std::string &reason : scheduler.waiting)
    message += "; " + reason;
  fail(message);
}

/// Where one stream joins another, either may run first, and each order hides
/// the lack of a wait in one direction. So they take turns.
static void varyOrder(const Marker &marker) {
  std::vector<Marker> others;
  for (uint64_t i = marker.queue->done; i < marker.position; ++i)
    if (const Marker &after = marker.queue->items[i - marker.queue->done].after;
        !after.isReached())
      others.push_back(after);
  bool &runsOthersFirst = getScheduler().runsOthersFirst;
  if (others.empty())
    return;
  if (runsOthersFirst)
    for (const Marker &other : others)
      advanceTo(other);
  runsOthersFirst = !runsOthersFirst;
}

/// Polls quickly at first, and then leaves the cores to the other processes.
static void backOff() {
  const auto &since = getScheduler().stalledSince;
  std::this_thread::sleep_for(since && Clock::now() - *since > 10ms ? 1000us
                                                                    : 100us);
}

bool tryToReach(const Marker &marker) {
  if (marker.isReached())
    return true;
  varyOrder(marker);
  if (!advanceTo(marker))
    stall("a stream");
  if (!marker.isReached())
    backOff();
  return marker.isReached();
}

void waitFor(const Marker &marker) {
  while (!tryToReach(marker))
    ;
}

void waitForAll() {
  for (const Marker &end : getEnds())
    waitFor(end);
}

void waitOnHost(const std::function<bool()> &isDone, const std::string &what) {
  noteProgress();
  while (!isDone()) {
    stall(what);
    backOff();
  }
  noteProgress();
}

void noteWaiting(std::string what) {
  getScheduler().waiting.insert(std::move(what));
}

void noteProgress() { getScheduler().stalledSince.reset(); }

} // namespace tuner::emulator
