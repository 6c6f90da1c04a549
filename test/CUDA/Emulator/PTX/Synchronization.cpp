// The instructions at which threads wait for each other: shuffles, votes and
// barriers. Their `mode` is the `Meeting`, and their `count` the mask's slot.

#include "CUDA/Emulator/PTX/Decode.h"

namespace tuner::emulator::ptx {

namespace {
/// Each group is in the order of its modifiers.
enum class Meeting : uint8_t {
  Up,
  Down,
  Butterfly,
  Index,

  All,
  Any,
  Uniform,
  Ballot,

  Add,
  Min,
  Max,
  And,
  Or,
  Xor,

  Match,
  WarpBarrier,

  Barrier,
  BarrierCount,
  BarrierAll,
  BarrierAny
};
} // namespace

static Meeting getMeeting(const Thread &thread) {
  return static_cast<Meeting>(thread.next->mode);
}

template <typename T>
static T getOperand(const Thread &thread, int i) {
  return thread.get<T>(thread.next->slots[i]);
}

template <typename Visit>
static void forEachLane(uint32_t mask, Visit visit) {
  for (; mask; mask &= mask - 1)
    visit(std::countr_zero(mask));
}

static const Instruction *waitInWarp(Thread &thread, const Instruction *at) {
  thread.mask = thread.get<uint32_t>(at->slots[at->count]);
  if (!((thread.mask >> (thread.index % kWarpSize)) & 1))
    thread.fail(at, "the thread is not in its own mask");
  thread.next = at;
  thread.state = Thread::State::InWarp;
  return nullptr;
}

static const Instruction *waitAtBarrier(Thread &thread, const Instruction *at) {
  thread.next = at;
  thread.state = Thread::State::AtBarrier;
  return nullptr;
}

static uint32_t shuffle(std::span<Thread> warp, int lane) {
  const Thread &thread = warp[lane];
  const int b = getOperand<int>(thread, 3) & 31;
  const int c = getOperand<int>(thread, 4);
  const int segment = (c >> 8) & 31;
  const int limit = (lane & segment) | (c & 31 & ~segment);
  const std::array sources = {lane - b, lane + b, lane ^ b,
                              (lane & segment) | (b & ~segment)};
  int source = sources[thread.next->mode];
  const bool isInRange =
      getMeeting(thread) == Meeting::Up ? source >= limit : source <= limit;
  thread.set(thread.next->slots[1], isInRange);
  if (!isInRange)
    source = lane;
  return (thread.mask >> source) & 1 ? getOperand<uint32_t>(warp[source], 2)
                                     : UINT32_MAX;
}

static uint32_t reduce(std::span<Thread> warp, uint32_t lanes) {
  const Thread &first = warp[std::countr_zero(lanes)];
  const auto read = [&](const Thread &thread) -> int64_t {
    if (first.next->type.isSigned())
      return getOperand<int32_t>(thread, 1);
    return getOperand<uint32_t>(thread, 1);
  };
  int64_t a = read(first);
  forEachLane(lanes & (lanes - 1), [&](int lane) {
    const int64_t b = read(warp[lane]);
    const std::array results = {a + b, std::min(a, b), std::max(a, b),
                                a & b, a | b,          a ^ b};
    a = results[first.next->mode - static_cast<int>(Meeting::Add)];
  });
  return a;
}

/// What `lane` gets when `lanes` meet.
static uint32_t getResult(std::span<Thread> warp, uint32_t lanes, int lane) {
  const Meeting meeting = getMeeting(warp[lane]);
  if (meeting <= Meeting::Index)
    return shuffle(warp, lane);
  if (meeting >= Meeting::Add && meeting <= Meeting::Xor)
    return reduce(warp, lanes);
  const uint64_t bits = warp[lane].next->type.bytes == 8 ? -1ULL : UINT32_MAX;
  uint32_t ballot = 0;
  forEachLane(lanes, [&](int other) {
    const auto value = getOperand<uint64_t>(warp[other], 1);
    if (meeting == Meeting::Match
            ? ((value ^ getOperand<uint64_t>(warp[lane], 1)) & bits) == 0
            : (value & 1) != 0)
      ballot |= 1U << other;
  });
  if (meeting == Meeting::All)
    return ballot == lanes;
  if (meeting == Meeting::Any)
    return ballot != 0;
  return meeting == Meeting::Uniform ? ballot == lanes || ballot == 0 : ballot;
}

static void resume(Thread &thread) {
  ++thread.next;
  thread.state = Thread::State::Ready;
}

static void meet(std::span<Thread> warp, uint32_t lanes) {
  const Thread &first = warp[std::countr_zero(lanes)];
  if (getMeeting(first) == Meeting::WarpBarrier) {
    const uint64_t time = ++first.block->time;
    forEachLane(lanes, [&](int lane) { warp[lane].lastWarpBarrier = time; });
  } else {
    std::array<uint32_t, kWarpSize> results{};
    forEachLane(
        lanes, [&](int lane) { results[lane] = getResult(warp, lanes, lane); });
    forEachLane(lanes, [&](int lane) {
      warp[lane].set(warp[lane].next->slots[0], results[lane]);
    });
  }
  forEachLane(lanes, [&](int lane) { resume(warp[lane]); });
}

/// The lanes that `thread` still waits for, and those that are there. Lanes
/// that have ended are excused from all but a shuffle, which would read them.
static std::pair<uint32_t, uint32_t> callRoll(std::span<Thread> warp,
                                              const Thread &thread) {
  uint32_t missing = 0;
  uint32_t present = 0;
  forEachLane(thread.mask, [&](size_t lane) {
    if (lane >= warp.size() || warp[lane].state == Thread::State::Ended)
      missing |= uint32_t{getMeeting(thread) <= Meeting::Index} << lane;
    else if (warp[lane].state == Thread::State::InWarp &&
             warp[lane].mask == thread.mask &&
             getMeeting(warp[lane]) == getMeeting(thread))
      present |= 1U << lane;
    else
      missing |= 1U << lane;
  });
  return {missing, present};
}

void releaseLanes(std::span<Thread> warp) {
  const Thread *stuck = nullptr;
  for (const Thread &thread : warp) {
    if (thread.state != Thread::State::InWarp)
      continue;
    const auto [missing, present] = callRoll(warp, thread);
    if (!missing)
      return meet(warp, present);
    stuck = &thread;
  }
  if (stuck)
    stuck->fail(
        stuck->next,
        "lane " +
            std::to_string(std::countr_zero(callRoll(warp, *stuck).first)) +
            " is in the mask of a shuffle or vote, and does not arrive");
}

bool releaseBarrier(std::span<Thread> threads) {
  const Thread *first = nullptr;
  uint32_t arrived = 0;
  uint32_t votes = 0;
  for (const Thread &thread : threads) {
    if (thread.state == Thread::State::Ended)
      continue;
    if (!first)
      first = &thread;
    if (thread.next != first->next)
      thread.fail(thread.next, "a divergent barrier: thread " +
                                   std::to_string(first->index) +
                                   " waits at line " +
                                   std::to_string(first->next->line));
    ++arrived;
    votes += getOperand<bool>(thread, 2);
  }
  if (!first)
    return false;
  const Meeting meeting = getMeeting(*first);
  if (meeting != Meeting::BarrierCount)
    votes = meeting == Meeting::BarrierAll ? votes == arrived : votes > 0;
  first->block->lastBarrier = ++first->block->time;
  for (Thread &thread : threads)
    if (thread.state != Thread::State::Ended) {
      if (meeting != Meeting::Barrier)
        thread.set(thread.next->slots[0], votes);
      resume(thread);
    }
  return true;
}

static Handler meetInWarp(Statement &statement, Meeting group,
                          std::optional<int> member, int maskSlot) {
  if (!member || !statement.take("sync"))
    return nullptr;
  statement.mode = static_cast<int>(group) + *member;
  statement.count = maskSlot;
  return waitInWarp;
}

/// Only barriers for the whole block are known.
static Handler decodeBarrier(Statement &s) {
  if (s.take("warp"))
    return meetInWarp(s, Meeting::WarpBarrier, 0, 0);
  s.take("cta");
  s.take("aligned");
  s.mode = static_cast<int>(Meeting::Barrier);
  if (s.take("sync"))
    return s.widths.size() == 1 ? waitAtBarrier : nullptr;
  const std::optional<int> operation = s.takeOneOf({"popc", "and", "or"});
  if (!s.take("red") || !operation || s.widths.size() != 3)
    return nullptr;
  s.mode += 1 + *operation;
  return waitAtBarrier;
}

Handler decodeSynchronization(Statement &s) {
  if (s.opcode == "bar" || s.opcode == "barrier")
    return decodeBarrier(s);
  if (s.opcode == "shfl") {
    s.addSecondResult();
    return meetInWarp(s, Meeting::Up,
                      s.takeOneOf({"up", "down", "bfly", "idx"}), 5);
  }
  if (s.opcode == "vote")
    return meetInWarp(s, Meeting::All,
                      s.takeOneOf({"all", "any", "uni", "ballot"}), 2);
  if (s.opcode == "redux")
    return meetInWarp(s, Meeting::Add,
                      s.takeOneOf({"add", "min", "max", "and", "or", "xor"}),
                      2);
  if (s.opcode == "match")
    return meetInWarp(s, Meeting::Match, s.takeOneOf({"any"}), 2);
  if (s.opcode == "membar" || s.opcode == "fence") {
    s.modifiers.clear();
    return [](Thread &, const Instruction *at) { return at + 1; };
  }
  if (s.opcode == "trap")
    return [](Thread &thread, const Instruction *at) -> const Instruction * {
      thread.fail(at, "the kernel traps");
    };
  return nullptr;
}

} // namespace tuner::emulator::ptx
