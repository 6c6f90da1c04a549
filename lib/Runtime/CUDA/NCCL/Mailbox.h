// The messages between a rank and its peers in the other stages.

#ifndef TUNER_LIB_RUNTIME_CUDA_NCCL_MAILBOX_H
#define TUNER_LIB_RUNTIME_CUDA_NCCL_MAILBOX_H

#include "Runtime/CUDA/NCCL/Channel.h"
#include "Runtime/Messages.h"

#include <deque>

namespace tuner::runtime::cuda {

/// A plan's sends do not wait, and are matched by tag. NCCL's wait for their
/// receive and are matched by order, and CUDA does not promise that one stream
/// goes on while another waits. So all ranks post their messages in the order
/// of `orderMessages`, and receive early, into buffers, where that asks for it.
///
/// The first message that is not done then has both of its ends posted. That
/// holds even if a GPU runs all of its work one piece at a time, as it was
/// issued, and so the host too may wait at any point for what it has issued.
class Mailbox {
public:
  /// The channel's members are the rank's peers, by stage.
  Mailbox(const Executable &executable, size_t stage, const Channel &channel,
          const Gpu &gpu, Memory &memory);

  void beginStep();
  void send(const Send &send, const std::byte *arena);
  void receive(const Receive &receive, std::byte *arena);
  void endStep();

  int64_t getBytes() const { return pool.getTotalBytes(); }

private:
  struct Message {
    size_t peer = 0;
    bool isOutgoing = false;
    int64_t bytes = 0;
    std::span<std::byte> buffer;
    Signal isDone;
  };

  void postNext();
  void receiveAhead();
  /// Waits for the oldest sends, and takes their buffers back.
  void keepSends(size_t count);

  const Channel &channel;
  const Gpu &gpu;
  Memory &memory;
  MessagePool pool;

  /// In the order of posting.
  std::vector<Message> messages;
  /// By peer, tag, and whether it is outgoing.
  std::map<std::tuple<size_t, int64_t, bool>, size_t> numbers;
  size_t posted = 0;
  /// The receives that are posted and not unpacked.
  size_t unread = 0;
  std::deque<const Message *> sends;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_NCCL_MAILBOX_H
