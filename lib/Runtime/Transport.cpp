#include "Runtime/Transport.h"

#include "Runtime/Memory.h"

#include <algorithm>
#include <map>

namespace tuner::runtime {

static int64_t countBytes(const Transfer &transfer) {
  int64_t bytes = 0;
  for (const Region &region : transfer.regions)
    bytes += region.bytes;
  return bytes;
}

namespace {

class InProcessTransport final : public Transport {
public:
  explicit InProcessTransport(size_t ranks) : outboxes(ranks) {}

  void send(size_t rank, const Send &send, const std::byte *arena) override {
    Outbox &outbox = outboxes[rank];
    const int64_t bytes = countBytes(send);
    std::byte *next = outbox.takeBuffer(bytes);
    outbox.messages[{send.peer, send.tag}] = {.data = next, .bytes = bytes};
    for (const Region &region : send.regions)
      next = std::copy_n(arena + region.offset, region.bytes, next);
  }

  bool tryReceive(size_t rank, const Receive &receive,
                  std::byte *arena) override {
    Outbox &outbox = outboxes[receive.peer];
    Message &message = outbox.messages[{rank, receive.tag}];
    if (!message.data)
      return false;
    if (message.bytes != countBytes(receive))
      throw storage::Error("rank " + std::to_string(rank) + " expects " +
                           std::to_string(countBytes(receive)) +
                           " bytes, but rank " + std::to_string(receive.peer) +
                           " sent " + std::to_string(message.bytes));
    const std::byte *next = message.data;
    for (const Region &region : receive.regions) {
      std::copy_n(next, region.bytes, arena + region.offset);
      next += region.bytes;
    }
    outbox.spares[message.bytes].push_back(message.data);
    message = {};
    return true;
  }

  int64_t getPeakBytes(size_t rank) const override {
    return outboxes[rank].totalBytes;
  }

private:
  struct Message {
    /// Null unless the message is on its way.
    std::byte *data = nullptr;
    int64_t bytes = 0;
  };

  struct Outbox {
    /// By receiver and tag.
    std::map<std::pair<size_t, int64_t>, Message> messages;
    std::vector<PageBuffer> buffers;
    int64_t totalBytes = 0;
    /// The buffers that hold no message, by size.
    std::map<int64_t, std::vector<std::byte *>> spares;

    std::byte *takeBuffer(int64_t bytes) {
      std::vector<std::byte *> &fitting = spares[bytes];
      if (fitting.empty()) {
        totalBytes += bytes;
        return buffers.emplace_back(bytes, "a message between ranks").data();
      }
      std::byte *buffer = fitting.back();
      fitting.pop_back();
      return buffer;
    }
  };

  std::vector<Outbox> outboxes;
};

} // namespace

std::unique_ptr<Transport> createInProcessTransport(size_t ranks) {
  return std::make_unique<InProcessTransport>(ranks);
}

} // namespace tuner::runtime
