#include "Runtime/CUDA/NCCL/Transport.h"

#include "Runtime/CUDA/NCCL/Collectives.h"
#include "Runtime/CUDA/NCCL/Links.h"
#include "Runtime/Mesh.h"

namespace tuner::runtime::cuda {
namespace {

class NcclTransport final : public Transport {
public:
  NcclTransport(const Executable &executable, Processes &processes, Gpu &gpu,
                Memory &memory, std::unique_ptr<Transport> hosts)
      : hosts(std::move(hosts)), mesh(executable.mesh),
        ownRank(processes.getRank()), ownStage(locate(mesh, ownRank).stage),
        channels(Channel::open(processes, listKeys(executable.stages[ownStage]),
                               gpu)),
        collectives(
            executable.stages[ownStage],
            [&](MeshAxes axes) {
              const Channel::Key key = nameGroup(axes);
              return Collectives::Members{find(key), std::ssize(key.members)};
            },
            gpu, memory) {
    for (size_t peer = 0; peer < executable.stages.size(); ++peer) {
      const Channel *out = find(nameLink(ownStage, peer));
      const Channel *in = find(nameLink(peer, ownStage));
      if (out || in)
        links.try_emplace(peer, executable, ownStage, peer, out, in, gpu,
                          memory);
    }
  }

  void beginStep() override {
    for (auto &[peer, link] : links)
      link.beginStep();
  }

  void endStep() override {
    for (auto &[peer, link] : links)
      link.endStep();
  }

  void send(size_t /*rank*/, const Send &send,
            const std::byte *arena) override {
    links.at(send.peer).send(send, arena);
  }

  bool tryReceive(size_t /*rank*/, const Receive &receive,
                  std::byte *arena) override {
    links.at(receive.peer).receive(receive, arena);
    return true;
  }

  void start(size_t /*rank*/, size_t number,
             const StartCollective & /*collective*/,
             std::byte *arena) override {
    ownArena = arena;
    collectives.start(number, arena);
  }

  bool tryFinish(size_t /*rank*/, size_t number) override {
    collectives.finish(number, ownArena);
    return true;
  }

  void poll() override {
    for (const auto &[key, channel] : channels)
      channel.poll();
  }

  bool wait() override { return false; }

  int64_t getPeakBytes(size_t /*rank*/) const override {
    int64_t bytes = collectives.getBytes();
    for (const auto &[peer, link] : links)
      bytes += link.getBytes();
    return bytes;
  }

  void share(std::span<std::byte> table) override { hosts->share(table); }

  const std::byte *fetch(size_t holder, const std::byte *data,
                         int64_t bytes) override {
    return hosts->fetch(holder, data, bytes);
  }

private:
  Channel::Key nameLink(size_t sender, size_t receiver) const {
    return {
        {findPeer(mesh, ownRank, sender), findPeer(mesh, ownRank, receiver)},
        /*isLink=*/true};
  }

  Channel::Key nameGroup(MeshAxes axes) const {
    const Group group(mesh, axes, ownRank);
    Channel::Key key;
    for (int64_t member = 0; member < group.getSize(); ++member)
      key.members.push_back(group.getRank(member));
    return key;
  }

  std::vector<Channel::Key> listKeys(const Stage &stage) const {
    std::vector<Channel::Key> keys;
    for (const Instruction &instruction : stage.instructions) {
      if (const auto *send = std::get_if<Send>(&instruction))
        keys.push_back(nameLink(ownStage, send->peer));
      if (const auto *receive = std::get_if<Receive>(&instruction))
        keys.push_back(nameLink(receive->peer, ownStage));
      if (const auto *start = std::get_if<StartCollective>(&instruction))
        keys.push_back(nameGroup(start->axes));
    }
    return keys;
  }

  const Channel *find(const Channel::Key &key) const {
    const auto found = channels.find(key);
    return found == channels.end() ? nullptr : &found->second;
  }

  std::unique_ptr<Transport> hosts;
  Mesh mesh;
  size_t ownRank, ownStage;
  std::map<Channel::Key, Channel> channels;
  Collectives collectives;
  /// By the other stage.
  std::map<size_t, Links> links;
  std::byte *ownArena = nullptr;
};

} // namespace

std::unique_ptr<Transport>
createNcclTransport(const Executable &executable, Processes &processes,
                    Gpu &gpu, Memory &memory,
                    std::unique_ptr<Transport> hosts) {
  return std::make_unique<NcclTransport>(executable, processes, gpu, memory,
                                         std::move(hosts));
}

} // namespace tuner::runtime::cuda
