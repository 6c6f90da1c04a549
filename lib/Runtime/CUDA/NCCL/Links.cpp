#include "Runtime/CUDA/NCCL/Links.h"

#include "Runtime/Transport.h"

namespace tuner::runtime::cuda {

template <typename Kind>
static const Kind *getTransfer(const Instruction &instruction, size_t peer) {
  const auto *transfer = std::get_if<Kind>(&instruction);
  return transfer && transfer->peer == peer ? transfer : nullptr;
}

Links::Links(const Executable &executable, size_t stage, size_t peer,
             const Channel *out, const Channel *in, const Gpu &gpu,
             Memory &memory)
    : out(out), in(in), gpu(gpu), memory(memory), outPool(memory),
      inPool(memory) {
  for (const Send *send : listInstructions<Send>(executable.stages[stage]))
    if (send->peer == peer) {
      outgoingByTag[send->tag] = outgoing.size();
      outgoing.push_back({.bytes = countBytes(*send)});
    }
  readPeer(executable.stages[peer], stage);
  assignBuffers(executable.stages[stage], peer);
}

void Links::readPeer(const Stage &peer, size_t stage) {
  size_t received = 0;
  for (const Instruction &instruction : peer.instructions) {
    if (const auto *receive = getTransfer<Receive>(instruction, stage))
      received = std::max(received, outgoingByTag.at(receive->tag) + 1);
    if (const auto *send = getTransfer<Send>(instruction, stage)) {
      incomingByTag[send->tag] = incoming.size();
      incoming.push_back(
          {.bytes = countBytes(*send), .acknowledges = received});
    }
  }
}

/// Goes through a step as `send` and `receive` will.
void Links::assignBuffers(const Stage &stage, size_t peer) {
  size_t filled = 0;
  size_t released = 0;
  for (const Instruction &instruction : stage.instructions) {
    if (const auto *send = getTransfer<Send>(instruction, peer)) {
      Message &message = outgoing[outgoingByTag.at(send->tag)];
      message.buffer = outPool.take(message.bytes);
    }
    const auto *receive = getTransfer<Receive>(instruction, peer);
    if (!receive)
      continue;
    const size_t index = incomingByTag.at(receive->tag);
    for (; filled <= index; ++filled)
      incoming[filled].buffer = inPool.take(incoming[filled].bytes);
    inPool.giveBack(incoming[index].buffer);
    for (; released < incoming[index].acknowledges; ++released)
      outPool.giveBack(outgoing[released].buffer);
  }
}

void Links::beginStep() {
  posted = 0;
  hasUnpacked.raise(gpu.getStream());
}

void Links::send(const Send &send, const std::byte *arena) {
  const Message &message = outgoing[outgoingByTag.at(send.tag)];
  pack(memory, send, arena, message.buffer.data());
  out->follow(gpu.getStream());
  TUNER_NCCL(ncclSend, message.buffer.data(), message.buffer.size(), ncclUint8,
             /*peer=*/1, out->getCommunicator(), out->getStream());
  message.isDone.raise(out->getStream());
}

/// The receives wait only for their buffers, and so run beside the launches
/// that come before this point.
void Links::receive(const Receive &receive, std::byte *arena) {
  const size_t index = incomingByTag.at(receive.tag);
  for (; posted <= index; ++posted) {
    const Message &next = incoming[posted];
    hasUnpacked.await(in->getStream());
    TUNER_NCCL(ncclRecv, next.buffer.data(), next.buffer.size(), ncclUint8,
               /*peer=*/0, in->getCommunicator(), in->getStream());
    next.isDone.raise(in->getStream());
  }
  const Message &message = incoming[index];
  message.isDone.await(gpu.getStream());
  unpack(memory, receive, message.buffer.data(), arena);
  hasUnpacked.raise(gpu.getStream());
  if (message.acknowledges > 0)
    outgoing[message.acknowledges - 1].isDone.await(gpu.getStream());
}

void Links::endStep() {
  if (!outgoing.empty())
    outgoing.back().isDone.await(gpu.getStream());
}

} // namespace tuner::runtime::cuda
