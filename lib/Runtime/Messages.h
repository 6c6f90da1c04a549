// The memory of messages between stages.

#ifndef TUNER_LIB_RUNTIME_MESSAGES_H
#define TUNER_LIB_RUNTIME_MESSAGES_H

#include "Runtime/Memory.h"

#include <map>

namespace tuner::runtime {

int64_t countBytes(const Transfer &transfer);

/// Copies the regions into a row, or back.
void pack(Memory &memory, const Send &send, const std::byte *arena,
          std::byte *message);
void unpack(Memory &memory, const Receive &receive, const std::byte *message,
            std::byte *arena);

/// Lends buffers, and allocates only when none of the size is free.
class MessagePool {
public:
  explicit MessagePool(Memory &memory) : memory(&memory) {}

  std::span<std::byte> take(int64_t bytes);
  void giveBack(std::span<std::byte> buffer) {
    spares[std::ssize(buffer)].push_back(buffer.data());
  }

  int64_t getTotalBytes() const { return totalBytes; }

private:
  Memory *memory;
  std::vector<std::shared_ptr<std::byte>> buffers;
  int64_t totalBytes = 0;
  /// By size.
  std::map<int64_t, std::vector<std::byte *>> spares;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_MESSAGES_H
