#include "Runtime/Messages.h"

namespace tuner::runtime {

int64_t countBytes(const Transfer &transfer) {
  int64_t bytes = 0;
  for (const Region &region : transfer.regions)
    bytes += region.bytes;
  return bytes;
}

void pack(Memory &memory, const Send &send, const std::byte *arena,
          std::byte *message) {
  for (const Region &region : send.regions) {
    memory.copy(arena + region.offset, message, region.bytes);
    message += region.bytes;
  }
}

void unpack(Memory &memory, const Receive &receive, const std::byte *message,
            std::byte *arena) {
  for (const Region &region : receive.regions) {
    memory.copy(message, arena + region.offset, region.bytes);
    message += region.bytes;
  }
}

std::span<std::byte> MessagePool::take(int64_t bytes) {
  std::vector<std::byte *> &fitting = spares[bytes];
  if (fitting.empty()) {
    buffers.push_back(memory->allocate(bytes, "a message between ranks"));
    fitting.push_back(buffers.back().get());
    totalBytes += bytes;
  }
  std::byte *buffer = fitting.back();
  fitting.pop_back();
  return {buffer, static_cast<size_t>(bytes)};
}

} // namespace tuner::runtime
