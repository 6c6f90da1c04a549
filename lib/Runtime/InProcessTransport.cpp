// The transport between ranks that share a process.

#include "Runtime/Mesh.h"
#include "Runtime/Messages.h"
#include "Runtime/Transport.h"

#include <utility>

namespace tuner::runtime {

/// Does one part of a collective for all members, straight between their
/// arenas.
static void exchange(Memory &memory, const StartCollective &collective,
                     const StartCollective::Part &part,
                     std::span<std::byte *const> arenas) {
  using enum StartCollective::Kind;
  const Reduction reduction = describeReduction(collective, part);
  if (collective.kind == Sum || collective.kind == Max)
    return memory.reduce(reduction, {arenas, part.source},
                         {arenas, part.destination}, part.elements);

  const int64_t size = sizeOf(part.element);
  const int64_t share = divideUp(part.elements, std::ssize(arenas));
  for (int64_t member = 0; member < std::ssize(arenas); ++member) {
    const int64_t first = std::min(member * share, part.elements);
    const int64_t count = std::min(share, part.elements - first);
    if (collective.kind == Gather) {
      for (std::byte *arena : arenas)
        memory.copy(arenas[member] + part.source,
                    arena + part.destination + (first * size), count * size);
      continue;
    }
    memory.reduce(reduction, {arenas, part.source + (first * size)},
                  {arenas.subspan(member, 1), part.destination}, count);
    memory.zero(arenas[member] + part.destination + (count * size),
                (share - count) * size);
  }
}

namespace {

class InProcessTransport final : public Transport {
public:
  InProcessTransport(const Executable &executable, Memory &memory)
      : memory(memory), mesh(executable.mesh),
        ranks(countRanks(executable), RankState{.pool = MessagePool(memory)}) {
    for (size_t rank = 0; rank < ranks.size(); ++rank)
      ranks[rank].collectives.resize(
          listInstructions<StartCollective>(
              executable.stages[locate(mesh, rank).stage])
              .size());
  }

  void send(size_t rank, const Send &send, const std::byte *arena) override {
    const std::span<std::byte> message =
        ranks[rank].pool.take(countBytes(send));
    pack(memory, send, arena, message.data());
    ranks[rank].outbox[{findPeer(mesh, rank, send.peer), send.tag}] = message;
  }

  bool tryReceive(size_t rank, const Receive &receive,
                  std::byte *arena) override {
    const size_t sender = findPeer(mesh, rank, receive.peer);
    std::span<std::byte> &message = ranks[sender].outbox[{rank, receive.tag}];
    if (!message.data())
      return false;
    if (std::ssize(message) != countBytes(receive))
      throw storage::Error("rank " + std::to_string(rank) + " expects " +
                           std::to_string(countBytes(receive)) +
                           " bytes, but rank " + std::to_string(sender) +
                           " sent " + std::to_string(message.size()));
    unpack(memory, receive, message.data(), arena);
    ranks[sender].pool.giveBack(std::exchange(message, {}));
    return true;
  }

  /// The last member to arrive does the work of all.
  void start(size_t rank, size_t number, const StartCollective &collective,
             std::byte *arena) override {
    ranks[rank].arena = arena;
    const Group group(mesh, collective.axes, rank);
    int64_t &arrivals = ranks[group.getRank(0)].collectives[number].arrivals;
    if (++arrivals < group.getSize())
      return;
    arrivals = 0;
    arenas.clear();
    for (int64_t member = 0; member < group.getSize(); ++member)
      arenas.push_back(ranks[group.getRank(member)].arena);
    for (const StartCollective::Part &part : collective.parts)
      exchange(memory, collective, part, arenas);
    for (int64_t member = 0; member < group.getSize(); ++member)
      ranks[group.getRank(member)].collectives[number].isDone = true;
  }

  bool tryFinish(size_t rank, size_t number) override {
    return std::exchange(ranks[rank].collectives[number].isDone, false);
  }

  void poll() override {}
  bool wait() override { return false; }

  int64_t getPeakBytes(size_t rank) const override {
    return ranks[rank].pool.getTotalBytes();
  }

  void share(std::span<std::byte> /*table*/) override {}

  const std::byte *fetch(size_t /*holder*/, const std::byte *data,
                         int64_t /*bytes*/) override {
    return data;
  }

private:
  struct Progress {
    /// Counted at the first member of the group.
    int64_t arrivals = 0;
    bool isDone = false;
  };

  struct RankState {
    /// By receiver and tag. A message is null unless it is on its way.
    std::map<std::pair<size_t, int64_t>, std::span<std::byte>> outbox;
    MessagePool pool;
    std::vector<Progress> collectives;
    std::byte *arena = nullptr;
  };

  Memory &memory;
  Mesh mesh;
  std::vector<RankState> ranks;
  /// Room for those of a group.
  std::vector<std::byte *> arenas;
};

} // namespace

std::unique_ptr<Transport>
createInProcessTransport(const Executable &executable, Memory &memory) {
  return std::make_unique<InProcessTransport>(executable, memory);
}

} // namespace tuner::runtime
