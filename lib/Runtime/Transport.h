// How ranks talk to each other.

#ifndef TUNER_LIB_RUNTIME_TRANSPORT_H
#define TUNER_LIB_RUNTIME_TRANSPORT_H

#include "tuner/Runtime/Executable.h"

namespace tuner::runtime {

/// In each call, `rank` is the caller, and the regions lie in its `arena`.
class Transport {
public:
  virtual ~Transport() = default;

  /// Does not wait, and is done with the regions when it returns.
  virtual void send(size_t rank, const Send &send, const std::byte *arena) = 0;

  /// Fills the regions and returns true if the message has arrived.
  virtual bool tryReceive(size_t rank, const Receive &receive,
                          std::byte *arena) = 0;

  /// The most memory that the messages from a rank have held.
  virtual int64_t getPeakBytes(size_t rank) const = 0;
};

/// For ranks that take turns on one thread. It reuses its buffers, and so
/// allocates during the first step only.
std::unique_ptr<Transport> createInProcessTransport(size_t ranks);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_TRANSPORT_H
