// How ranks talk to each other.

#ifndef TUNER_LIB_RUNTIME_TRANSPORT_H
#define TUNER_LIB_RUNTIME_TRANSPORT_H

#include "Runtime/Memory.h"

namespace tuner::runtime {

/// Where a call has a `rank`, that is one of this process's, and offsets are
/// into its `arena`.
class Transport {
public:
  virtual ~Transport() = default;

  /// These come before and after all else of a step.
  virtual void beginStep() {}
  virtual void endStep() {}

  /// Does not wait, and is done with the regions when it returns.
  virtual void send(size_t rank, const Send &send, const std::byte *arena) = 0;

  /// Fills the regions and returns true if the message has arrived. Otherwise
  /// the rank calls this again before it does anything else.
  virtual bool tryReceive(size_t rank, const Receive &receive,
                          std::byte *arena) = 0;

  /// Starts the `number`th collective of the step, whose condition holds.
  virtual void start(size_t rank, size_t number,
                     const StartCollective &collective, std::byte *arena) = 0;

  /// Returns true, once, when the collective has filled its destinations.
  virtual bool tryFinish(size_t rank, size_t number) = 0;

  /// Moves along what is under way, without waiting.
  virtual void poll() = 0;

  /// Gives other processes time, when no rank of this one can go on. Returns
  /// false if there are none.
  virtual bool wait() = 0;

  /// The most memory that a rank's messages and collectives have held.
  virtual int64_t getPeakBytes(size_t rank) const = 0;

  // All processes make the same calls of the following, between steps, with
  // memory of the host.

  /// Completes a table with an equal row for each rank, of which each process
  /// has filled those of its own.
  virtual void share(std::span<std::byte> table) = 0;

  /// Brings `bytes` that the process of `holder` has at `data` to the process
  /// of rank 0, and there returns where they are until the next call.
  virtual const std::byte *fetch(size_t holder, const std::byte *data,
                                 int64_t bytes) = 0;
};

/// For ranks that take turns on one thread. It reuses its buffers, and so
/// allocates during the first step only.
std::unique_ptr<Transport>
createInProcessTransport(const Executable &executable, Memory &memory);

/// Returns the instructions of one kind, in order.
template <typename Kind>
std::vector<const Kind *> listInstructions(const Stage &stage) {
  std::vector<const Kind *> found;
  for (const Instruction &instruction : stage.instructions)
    if (const auto *match = std::get_if<Kind>(&instruction))
      found.push_back(match);
  return found;
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_TRANSPORT_H
