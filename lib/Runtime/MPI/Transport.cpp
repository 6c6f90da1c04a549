#include "Runtime/MPI/Transport.h"

#include "Runtime/MPI/CollectiveQueue.h"
#include "Runtime/Mesh.h"
#include "Runtime/Messages.h"

#include <list>
#include <utility>

namespace tuner::runtime {

static void checkTags(const Executable &executable) {
  int *largest = nullptr;
  int isKnown = 0;
  TUNER_MPI(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB,
            static_cast<void *>(&largest), &isKnown);
  constexpr int kGuaranteed = 32767;
  const int limit = isKnown ? *largest : kGuaranteed;
  for (const Stage &stage : executable.stages)
    for (const Send *send : listInstructions<Send>(stage))
      if (send->tag < 0 || send->tag > limit)
        throw storage::Error(
            "the plan has a message with the tag " + std::to_string(send->tag) +
            ", but this MPI's tags end at " + std::to_string(limit) +
            "; use fewer micro-batches");
}

/// Returns a queue for each set of axes along which the rank has collectives.
static std::map<MeshAxes, CollectiveQueue>
createQueues(const Executable &executable, size_t rank) {
  // All processes take part in each split, whichever stage needs it.
  std::map<MeshAxes, std::vector<const StartCollective *>> collectives;
  const Stage &own = executable.stages[locate(executable.mesh, rank).stage];
  for (const Stage &stage : executable.stages)
    for (const auto *collective : listInstructions<StartCollective>(stage)) {
      auto &alike = collectives[collective->axes];
      if (&stage == &own)
        alike.push_back(collective);
    }
  std::map<MeshAxes, Communicator> groups;
  for (const auto &[axes, alike] : collectives) {
    const size_t first = Group(executable.mesh, axes, rank).getRank(0);
    groups.emplace(
        axes, Communicator::splitWorld(
                  alike.empty() ? MPI_UNDEFINED : static_cast<int>(first)));
  }

  std::map<MeshAxes, CollectiveQueue> queues;
  for (const auto &[axes, alike] : collectives)
    if (!alike.empty())
      queues.try_emplace(axes, std::move(groups.at(axes)), alike);
  return queues;
}

namespace {

class MPITransport final : public Transport {
public:
  MPITransport(const Executable &executable, Patience patience)
      : mesh(executable.mesh), patience(patience),
        world(Communicator::splitWorld(0)), ownRank(world.getRank()),
        queues(createQueues(executable, ownRank)),
        tickets(listInstructions<StartCollective>(
                    executable.stages[locate(mesh, ownRank).stage])
                    .size()) {}

  void send(size_t rank, const Send &send, const std::byte *arena) override {
    pollSends();
    if (spareSends.empty())
      spareSends.emplace_back();
    sends.splice(sends.end(), spareSends, spareSends.begin());
    auto &[buffer, message] = sends.back();
    buffer = pool.take(countBytes(send));
    pack(getHostMemory(), send, arena, buffer.data());
    message.send(buffer, findPeer(mesh, rank, send.peer), send.tag, world);
  }

  bool tryReceive(size_t rank, const Receive &receive,
                  std::byte *arena) override {
    const bool isDirect = receive.regions.size() == 1;
    auto &[buffer, message] = incoming;
    if (!buffer.data()) {
      const int64_t bytes = countBytes(receive);
      buffer = isDirect ? std::span(arena + receive.regions[0].offset, bytes)
                        : pool.take(bytes);
      message.receive(buffer, findPeer(mesh, rank, receive.peer), receive.tag,
                      world);
    }
    if (!message.poll())
      return false;
    if (!isDirect) {
      unpack(getHostMemory(), receive, buffer.data(), arena);
      pool.giveBack(buffer);
    }
    buffer = {};
    return true;
  }

  void start(size_t /*rank*/, size_t number, const StartCollective &collective,
             std::byte *arena) override {
    CollectiveQueue &queue = queues.at(collective.axes);
    tickets[number] = {&queue, queue.push(collective, arena)};
    queue.poll();
  }

  bool tryFinish(size_t /*rank*/, size_t number) override {
    const auto [queue, ticket] = tickets[number];
    queue->poll();
    return queue->isDone(ticket);
  }

  void poll() override {
    pollSends();
    for (auto &[axes, queue] : queues)
      queue.poll();
  }

  bool wait() override {
    patience.pause();
    poll();
    return true;
  }

  int64_t getPeakBytes(size_t /*rank*/) const override {
    int64_t bytes = pool.getTotalBytes();
    for (const auto &[axes, queue] : queues)
      bytes += queue.getStagingBytes();
    return bytes;
  }

  void share(std::span<std::byte> table) override {
    // All that was sent has been received once all processes are here.
    world.share(table, patience);
    for (pollSends(); !sends.empty(); pollSends())
      patience.pause();
  }

  /// No other message is under way between steps, so any tag will do.
  const std::byte *fetch(size_t holder, const std::byte *data,
                         int64_t bytes) override {
    if (holder == 0)
      return data;
    Message message;
    if (ownRank == holder) {
      message.send(std::span(data, bytes), /*peer=*/0, /*tag=*/0, world);
    } else if (ownRank == 0) {
      fetched.resize(bytes);
      message.receive(fetched, holder, /*tag=*/0, world);
    }
    while (!message.poll())
      patience.pause();
    return fetched.data();
  }

private:
  struct BufferedMessage {
    /// Null unless the message is under way.
    std::span<std::byte> buffer;
    Message message;
  };

  /// Takes back the buffers of those that have left.
  void pollSends() {
    for (auto next = sends.begin(); next != sends.end();) {
      const auto send = next++;
      if (!send->message.poll())
        continue;
      pool.giveBack(std::exchange(send->buffer, {}));
      spareSends.splice(spareSends.end(), sends, send);
    }
  }

  Mesh mesh;
  Patience patience;
  Communicator world;
  size_t ownRank;

  std::map<MeshAxes, CollectiveQueue> queues;
  /// By the number of the collective.
  std::vector<std::pair<CollectiveQueue *, uint64_t>> tickets;

  MessagePool pool{getHostMemory()};
  std::list<BufferedMessage> sends, spareSends;
  BufferedMessage incoming;
  std::vector<std::byte> fetched;
};

} // namespace

std::unique_ptr<Transport> createMPITransport(const Executable &executable,
                                              Patience patience) {
  checkTags(executable);
  return std::make_unique<MPITransport>(executable, patience);
}

} // namespace tuner::runtime
