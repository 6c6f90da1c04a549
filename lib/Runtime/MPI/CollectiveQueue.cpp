#include "Runtime/MPI/CollectiveQueue.h"

#include "Runtime/Conversion.h"
#include "Runtime/Parallel.h"
#include "Runtime/Reduction.h"

#include <cstring>

namespace tuner::runtime {

using Kind = StartCollective::Kind;
using Part = StartCollective::Part;

/// The most that a member sends in one phase of a round.
constexpr int64_t kRoundBytes = int64_t{8} << 20;
/// Shares and windows start at multiples of this, so no element straddles two.
constexpr int64_t kGrain = 8;

static ElementType getWireElement(const StartCollective &collective,
                                  const Part &part) {
  return describeReduction(collective, part).roundsToF16 ? ElementType::F16
                                                         : part.element;
}

static int64_t countShareBytes(const StartCollective &collective,
                               const Part &part, int64_t members) {
  return divideUp(part.elements, members) *
         sizeOf(getWireElement(collective, part));
}

static int64_t countRowBytes(const StartCollective &collective,
                             int64_t members) {
  int64_t bytes = 0;
  for (const Part &part : collective.parts)
    bytes += roundUp(countShareBytes(collective, part, members), kGrain);
  return bytes;
}

static int64_t chooseWindow(std::span<const StartCollective *const> collectives,
                            int64_t members) {
  int64_t longest = 0;
  for (const StartCollective *collective : collectives)
    longest = std::max(longest, countRowBytes(*collective, members));
  return std::min(longest, roundUp(divideUp(kRoundBytes, members), kGrain));
}

/// What the current window has of each share of a part.
struct CollectiveQueue::Slice {
  /// The position in the whole part at which a member's slice starts.
  int64_t locate(int64_t member) const {
    return std::min((member * share) + first, part.elements);
  }

  /// The elements of a member's slice that are not padding.
  int64_t countReal(int64_t member) const {
    return std::min(count, part.elements - locate(member));
  }

  /// Copies elements of the source into a window, and pads them with zeros.
  void pack(const std::byte *arena, int64_t position, int64_t elements,
            std::byte *window) const {
    const std::byte *source =
        arena + part.source + (position * sizeOf(part.element));
    const int64_t bytes = elements * sizeOf(wire);
    if (wire == part.element)
      copyInParallel(source, window + offset, bytes);
    else
      roundToF16(reinterpret_cast<const float *>(source),
                 reinterpret_cast<uint16_t *>(window + offset), elements);
    std::memset(window + offset + bytes, 0, (count * sizeOf(wire)) - bytes);
  }

  /// Copies elements from a window into the destination.
  void unpack(const std::byte *window, std::byte *arena, int64_t position,
              int64_t elements) const {
    std::byte *destination =
        arena + part.destination + (position * sizeOf(part.element));
    if (wire == part.element)
      copyInParallel(window + offset, destination, elements * sizeOf(wire));
    else
      widenF16(reinterpret_cast<const uint16_t *>(window + offset),
               reinterpret_cast<float *>(destination), elements);
  }

  const Part &part;
  ElementType wire;
  /// The elements of a share, and which of them the slice has.
  int64_t share, first, count;
  /// Within the window, in bytes.
  int64_t offset;
};

CollectiveQueue::CollectiveQueue(
    Communicator communicator,
    std::span<const StartCollective *const> collectives)
    : communicator(std::move(communicator)),
      members(this->communicator.getSize()),
      maxWindow(chooseWindow(collectives, members)),
      outgoing(members * maxWindow, "collectives"),
      incoming(members * maxWindow, "collectives"), terms(members),
      waiting(collectives.size()) {}

template <typename Visit>
void CollectiveQueue::forEachSlice(const Visit &visit) const {
  int64_t start = 0;
  for (const Part &part : getHead().parts) {
    const ElementType wire = getWireElement(getHead(), part);
    const int64_t bytes = countShareBytes(getHead(), part, members);
    const int64_t begin = std::max(start, windowStart);
    const int64_t end = std::min(start + bytes, windowStart + window);
    if (begin < end)
      visit(Slice{.part = part,
                  .wire = wire,
                  .share = bytes / sizeOf(wire),
                  .first = (begin - start) / sizeOf(wire),
                  .count = (end - begin) / sizeOf(wire),
                  .offset = begin - windowStart});
    start += roundUp(bytes, kGrain);
  }
}

uint64_t CollectiveQueue::push(const StartCollective &collective,
                               std::byte *rankArena) {
  arena = rankArena;
  waiting[pushed % waiting.size()] = &collective;
  return pushed++;
}

void CollectiveQueue::poll() {
  while (completed < pushed && isComplete(request)) {
    if (phase == Phase::Idle) {
      startRound();
      continue;
    }
    if (phase == Phase::Scattering)
      reduceShares();
    if (phase == Phase::Scattering && getHead().kind != Kind::ScatterSum)
      startGathering();
    else
      finishRound();
  }
}

void CollectiveQueue::startRound() {
  window = std::min(maxWindow, countRowBytes(getHead(), members) - windowStart);
  if (getHead().kind == Kind::Gather) {
    forEachSlice([&](const Slice &slice) {
      slice.pack(arena, slice.first, slice.count, outgoing.data());
    });
    return startGathering();
  }
  forEachSlice([&](const Slice &slice) {
    for (int64_t member = 0; member < members; ++member)
      slice.pack(arena, slice.locate(member), slice.countReal(member),
                 outgoing.data() + (member * window));
  });
  const auto bytes = static_cast<int>(window);
  TUNER_MPI(MPI_Ialltoall, outgoing.data(), bytes, MPI_BYTE, incoming.data(),
            bytes, MPI_BYTE, communicator.get(), &request);
  phase = Phase::Scattering;
}

/// Leaves the results in the first window of `outgoing`.
void CollectiveQueue::reduceShares() {
  for (int64_t member = 0; member < members; ++member)
    terms[member] = incoming.data() + (member * window);
  std::byte *const results = outgoing.data();
  forEachSlice([&](const Slice &slice) {
    reduce({.isMax = getHead().kind == Kind::Max, .element = slice.wire},
           {terms, slice.offset}, {{&results, 1}, slice.offset}, slice.count);
  });
}

void CollectiveQueue::startGathering() {
  const auto bytes = static_cast<int>(window);
  TUNER_MPI(MPI_Iallgather, outgoing.data(), bytes, MPI_BYTE, incoming.data(),
            bytes, MPI_BYTE, communicator.get(), &request);
  phase = Phase::Gathering;
}

void CollectiveQueue::finishRound() {
  forEachSlice([&](const Slice &slice) {
    if (getHead().kind == Kind::ScatterSum)
      return slice.unpack(outgoing.data(), arena, slice.first, slice.count);
    for (int64_t member = 0; member < members; ++member)
      slice.unpack(incoming.data() + (member * window), arena,
                   slice.locate(member), slice.countReal(member));
  });
  phase = Phase::Idle;
  windowStart += window;
  if (windowStart == countRowBytes(getHead(), members)) {
    windowStart = 0;
    ++completed;
  }
}

} // namespace tuner::runtime
