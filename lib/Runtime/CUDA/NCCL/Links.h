// The messages between a rank and its peer in one other stage.

#ifndef TUNER_LIB_RUNTIME_CUDA_NCCL_LINKS_H
#define TUNER_LIB_RUNTIME_CUDA_NCCL_LINKS_H

#include "Runtime/CUDA/NCCL/Channel.h"
#include "Runtime/Messages.h"

namespace tuner::runtime::cuda {

/// A plan's sends do not wait and are matched by tag. NCCL's wait for their
/// receive, and are matched by order. So each direction has a channel, messages
/// pass through buffers, and receives are posted in the order of the sends.
///
/// Waiting for a send to leave could deadlock. Its buffer is used again only
/// after a message has come back that the peer sent once it had received it.
class Links {
public:
  /// Allocates all buffers. A direction without messages has no channel.
  Links(const Executable &executable, size_t stage, size_t peer,
        const Channel *out, const Channel *in, const Gpu &gpu, Memory &memory);

  void beginStep();
  void send(const Send &send, const std::byte *arena);
  void receive(const Receive &receive, std::byte *arena);
  void endStep();

  int64_t getBytes() const {
    return outPool.getTotalBytes() + inPool.getTotalBytes();
  }

private:
  struct Message {
    int64_t bytes = 0;
    std::span<std::byte> buffer;
    /// Raised on the channel when it is done with the message.
    Signal isDone;
    /// How many of ours the peer had received when it sent this one.
    size_t acknowledges = 0;
  };

  void readPeer(const Stage &peer, size_t stage);
  void assignBuffers(const Stage &stage, size_t peer);

  const Channel *out, *in;
  const Gpu &gpu;
  Memory &memory;
  /// A buffer keeps to one direction, and so to one stream beside the GPU's.
  MessagePool outPool, inPool;

  /// In the order of their sends.
  std::vector<Message> outgoing, incoming;
  std::map<int64_t, size_t> outgoingByTag, incomingByTag;
  size_t posted = 0;
  /// Raised when the buffers that are free have been unpacked.
  Signal hasUnpacked;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_NCCL_LINKS_H
