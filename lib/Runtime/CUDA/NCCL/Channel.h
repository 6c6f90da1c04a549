// NCCL's communicators, each with a stream of its own.

#ifndef TUNER_LIB_RUNTIME_CUDA_NCCL_CHANNEL_H
#define TUNER_LIB_RUNTIME_CUDA_NCCL_CHANNEL_H

#include "Runtime/CUDA/Gpu.h"
#include "tuner/Runtime/Processes.h"

#include <nccl.h>

namespace tuner::runtime::cuda {

// NOLINTBEGIN(readability-identifier-naming)
struct Nccl : Library {
  Nccl() : Library("libnccl.so.2", "NCCL, which connects GPUs") {}

  TUNER_IMPORT(ncclAllGather);
  TUNER_IMPORT(ncclAllReduce);
  TUNER_IMPORT(ncclCommAbort);
  TUNER_IMPORT(ncclCommGetAsyncError);
  TUNER_IMPORT(ncclCommInitRank);
  TUNER_IMPORT(ncclGetErrorString);
  TUNER_IMPORT(ncclGetLastError);
  TUNER_IMPORT(ncclGetUniqueId);
  TUNER_IMPORT(ncclGroupEnd);
  TUNER_IMPORT(ncclGroupStart);
  TUNER_IMPORT(ncclRecv);
  TUNER_IMPORT(ncclReduceScatter);
  TUNER_IMPORT(ncclSend);
};
// NOLINTEND(readability-identifier-naming)

/// Loads the library the first time, or throws.
const Nccl &getNccl();
void check(ncclResult_t status, const char *function);

/// Makes the later work of one stream wait for the earlier work of another.
class Signal {
public:
  void raise(CUstream stream) const {
    TUNER_CUDA(cuEventRecord, event.get(), stream);
  }
  /// For the latest `raise` so far.
  void await(CUstream stream) const {
    TUNER_CUDA(cuStreamWaitEvent, stream, event.get(), 0);
  }

private:
  Owned<CUevent> event = createEvent(/*isTimed=*/false);
};

class Channel {
public:
  /// The ranks of the members, in the order that numbers them.
  using Key = std::vector<size_t>;

  /// All processes call this together, each with the channels that it is in.
  static std::map<Key, Channel> open(Processes &processes,
                                     const std::vector<Key> &keys);

  ncclComm_t getCommunicator() const { return communicator.get(); }
  CUstream getStream() const { return stream.get(); }

  /// Makes the channel's stream wait for all that is on another.
  void follow(CUstream other) const {
    signal.raise(other);
    signal.await(getStream());
  }

  /// Throws if something that is under way has failed.
  void poll() const;

private:
  struct Close {
    void operator()(ncclComm_t communicator) const;
  };

  void join(const Key &key, size_t rank, ncclUniqueId identity);

  Owned<CUstream> stream = createStream();
  Signal signal;
  std::unique_ptr<ncclComm, Close> communicator;
};

} // namespace tuner::runtime::cuda

#define TUNER_NCCL(function, ...)                                              \
  ::tuner::runtime::cuda::check(                                               \
      ::tuner::runtime::cuda::getNccl().function(__VA_ARGS__), #function)

#endif // TUNER_LIB_RUNTIME_CUDA_NCCL_CHANNEL_H
