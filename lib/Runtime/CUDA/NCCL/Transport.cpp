#include "Runtime/CUDA/NCCL/Transport.h"

#include "Runtime/CUDA/NCCL/Collectives.h"
#include "Runtime/CUDA/NCCL/Mailbox.h"
#include "Runtime/Mesh.h"

namespace tuner::runtime::cuda {
namespace {

class NcclTransport final : public Transport {
public:
  NcclTransport(const Executable &executable, Processes &processes, Gpu &gpu,
                Memory &memory, std::unique_ptr<Transport> hosts)
      : hosts(std::move(hosts)), mesh(executable.mesh),
        ownRank(processes.getRank()), ownStage(locate(mesh, ownRank).stage),
        channels(Channel::open(processes, listKeys(executable))),
        collectives(
            executable.stages[ownStage],
            [&](MeshAxes axes) {
              const Channel::Key key = nameGroup(axes);
              return Collectives::Members{&channels.at(key), std::ssize(key)};
            },
            gpu, memory) {
    if (executable.stages.size() > 1)
      mailbox.emplace(executable, ownStage, channels.at(namePeers(executable)),
                      gpu, memory);
  }

  void beginStep() override {
    if (mailbox)
      mailbox->beginStep();
  }

  void endStep() override {
    if (mailbox)
      mailbox->endStep();
  }

  void send(size_t /*rank*/, const Send &send,
            const std::byte *arena) override {
    mailbox->send(send, arena);
  }

  bool tryReceive(size_t /*rank*/, const Receive &receive,
                  std::byte *arena) override {
    mailbox->receive(receive, arena);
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
    return collectives.getBytes() + (mailbox ? mailbox->getBytes() : 0);
  }

  void share(std::span<std::byte> table) override { hosts->share(table); }

  const std::byte *fetch(size_t holder, const std::byte *data,
                         int64_t bytes) override {
    return hosts->fetch(holder, data, bytes);
  }

private:
  Channel::Key namePeers(const Executable &executable) const {
    Channel::Key key;
    for (size_t stage = 0; stage < executable.stages.size(); ++stage)
      key.push_back(findPeer(mesh, ownRank, stage));
    return key;
  }

  Channel::Key nameGroup(MeshAxes axes) const {
    const Group group(mesh, axes, ownRank);
    Channel::Key key;
    for (int64_t member = 0; member < group.getSize(); ++member)
      key.push_back(group.getRank(member));
    return key;
  }

  std::vector<Channel::Key> listKeys(const Executable &executable) const {
    std::vector<Channel::Key> keys;
    if (executable.stages.size() > 1)
      keys.push_back(namePeers(executable));
    for (const auto *start :
         listInstructions<StartCollective>(executable.stages[ownStage]))
      keys.push_back(nameGroup(start->axes));
    return keys;
  }

  std::unique_ptr<Transport> hosts;
  Mesh mesh;
  size_t ownRank, ownStage;
  std::map<Channel::Key, Channel> channels;
  Collectives collectives;
  std::optional<Mailbox> mailbox;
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
