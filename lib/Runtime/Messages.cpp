#include "Runtime/Messages.h"

#include "Runtime/Parallel.h"

namespace tuner::runtime {

int64_t countBytes(const Transfer &transfer) {
  int64_t bytes = 0;
  for (const Region &region : transfer.regions)
    bytes += region.bytes;
  return bytes;
}

void pack(const Send &send, const std::byte *arena, std::byte *message) {
  for (const Region &region : send.regions) {
    copyInParallel(arena + region.offset, message, region.bytes);
    message += region.bytes;
  }
}

void unpack(const Receive &receive, const std::byte *message,
            std::byte *arena) {
  for (const Region &region : receive.regions) {
    copyInParallel(message, arena + region.offset, region.bytes);
    message += region.bytes;
  }
}

std::span<std::byte> MessagePool::take(int64_t bytes) {
  std::vector<std::byte *> &fitting = spares[bytes];
  if (fitting.empty()) {
    fitting.push_back(
        buffers.emplace_back(bytes, "a message between ranks").data());
    totalBytes += bytes;
  }
  std::byte *buffer = fitting.back();
  fitting.pop_back();
  return {buffer, static_cast<size_t>(bytes)};
}

} // namespace tuner::runtime
