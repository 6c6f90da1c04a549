#include "Runtime/CUDA/NCCL/Mailbox.h"

#include "Runtime/CUDA/NCCL/MessageOrder.h"

namespace tuner::runtime::cuda {

/// With more sends under way than this, a rank waits for its receiver.
constexpr size_t kMaxSends = 4;

Mailbox::Mailbox(const Executable &executable, size_t stage,
                 const Channel &channel, const Gpu &gpu, Memory &memory)
    : channel(channel), gpu(gpu), memory(memory), pool(memory) {
  for (const auto &[sender, send] : orderMessages(executable)) {
    const bool isOutgoing = sender == stage;
    if (!isOutgoing && send->peer != stage)
      continue;
    const size_t peer = isOutgoing ? send->peer : sender;
    numbers[{peer, send->tag, isOutgoing}] = messages.size();
    messages.push_back({peer, isOutgoing, countBytes(*send)});
  }
}

/// An outgoing message must have been packed.
void Mailbox::postNext() {
  auto &[peer, isOutgoing, bytes, buffer, isDone] = messages[posted++];
  if (!isOutgoing) {
    buffer = pool.take(bytes);
    ++unread;
  }
  channel.follow(gpu.getStream());
  if (isOutgoing)
    TUNER_NCCL(ncclSend, buffer.data(), bytes, ncclUint8, peer,
               channel.getCommunicator(), channel.getStream());
  else
    TUNER_NCCL(ncclRecv, buffer.data(), bytes, ncclUint8, peer,
               channel.getCommunicator(), channel.getStream());
  isDone.raise(channel.getStream());
}

/// Lets the next message arrive beside the launches that come before its use.
void Mailbox::receiveAhead() {
  if (unread == 0 && posted < messages.size() && !messages[posted].isOutgoing)
    postNext();
}

void Mailbox::keepSends(size_t count) {
  for (; sends.size() > count; sends.pop_front()) {
    sends.front()->isDone.await(gpu.getStream());
    pool.giveBack(sends.front()->buffer);
  }
}

void Mailbox::beginStep() {
  posted = 0;
  receiveAhead();
}

void Mailbox::send(const Send &send, const std::byte *arena) {
  const size_t number = numbers.at({send.peer, send.tag, true});
  while (posted < number)
    postNext();
  keepSends(kMaxSends - 1);
  Message &message = messages[number];
  message.buffer = pool.take(message.bytes);
  pack(memory, send, arena, message.buffer.data());
  postNext();
  sends.push_back(&message);
  receiveAhead();
}

void Mailbox::receive(const Receive &receive, std::byte *arena) {
  const size_t number = numbers.at({receive.peer, receive.tag, false});
  while (posted <= number)
    postNext();
  const Message &message = messages[number];
  message.isDone.await(gpu.getStream());
  unpack(memory, receive, message.buffer.data(), arena);
  pool.giveBack(message.buffer);
  --unread;
  receiveAhead();
}

void Mailbox::endStep() { keepSends(0); }

} // namespace tuner::runtime::cuda
