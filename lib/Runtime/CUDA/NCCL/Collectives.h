// The collectives of a rank's step, through NCCL.

#ifndef TUNER_LIB_RUNTIME_CUDA_NCCL_COLLECTIVES_H
#define TUNER_LIB_RUNTIME_CUDA_NCCL_COLLECTIVES_H

#include "Runtime/CUDA/NCCL/Channel.h"
#include "Runtime/Messages.h"

namespace tuner::runtime::cuda {

/// Parts travel straight between arenas, unless they need padding or rounding.
class Collectives {
public:
  struct Members {
    const Channel *channel = nullptr;
    int64_t count = 1;
  };

  /// Allocates all buffers.
  Collectives(const Stage &stage,
              const std::function<Members(MeshAxes)> &findMembers, Gpu &gpu,
              Memory &memory);

  void start(size_t number, std::byte *arena);
  void finish(size_t number, std::byte *arena);

  int64_t getBytes() const { return pool.getTotalBytes(); }

private:
  /// What NCCL reads or writes for one part.
  struct Side {
    Offset offset = 0;
    /// In the arena, and with NCCL's padding.
    int64_t elements = 0, padded = 0;
    /// Takes the place of the arena, if it is not null.
    std::span<std::byte> buffer;

    std::byte *locate(std::byte *arena) const {
      return buffer.data() ? buffer.data() : arena + offset;
    }
  };

  struct Part {
    /// In the arena, and on the way.
    ElementType element = ElementType::F32, travelling = ElementType::F32;
    Side source, destination;
  };

  struct Collective {
    StartCollective::Kind kind = StartCollective::Kind::Sum;
    const Channel *channel = nullptr;
    std::vector<Part> parts;
    Signal isDone;
  };

  Part planPart(const StartCollective &collective,
                const StartCollective::Part &part, int64_t members);
  void prepareSource(const Part &part, std::byte *arena);

  Gpu &gpu;
  MessagePool pool;
  std::vector<Collective> collectives;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_NCCL_COLLECTIVES_H
