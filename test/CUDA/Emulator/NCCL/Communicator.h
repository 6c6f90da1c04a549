// The processes of a communicator share one mapped file, with a mailbox for
// each direction between each two. It loses its name once all have it open.

#ifndef TUNER_TEST_CUDA_EMULATOR_NCCL_COMMUNICATOR_H
#define TUNER_TEST_CUDA_EMULATOR_NCCL_COMMUNICATOR_H

#include "CUDA/Emulator/Process.h"

#include <array>
#include <atomic>
#include <nccl.h>

namespace tuner::emulator::nccl {

/// Ends the API call in progress with a status.
struct Error {
  ncclResult_t status;
  std::string detail;
};

/// What all who take part in an operation must agree on.
struct Signature {
  enum class Kind : uint8_t { Message, AllReduce, AllGather, ReduceScatter };

  Kind kind;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t reduction = ncclSum;

  bool operator==(const Signature &) const = default;
};

/// Carries data a piece at a time. It starts as zeros.
struct Mailbox {
  std::atomic<bool> hasSender, hasReceiver, isFull;
  Signature signature;
  std::array<std::byte, 1 << 20> piece;
};

class Communicator {
public:
  /// Blocks until all ranks have joined.
  Communicator(const ncclUniqueId &identity, int size, int rank);

  /// Messages and collectives do not share mailboxes.
  Mailbox &getMailbox(int from, int to, bool isMessage) const;

  const int size, rank;
  bool isAborted = false;
  /// The group of operations that is under way.
  const void *running = nullptr;

  /// These follow the last operation outside of any capture, and the last one
  /// in `capture`.
  std::shared_ptr<CUevent_st> lastDirect, lastCaptured;
  std::weak_ptr<const void> capture;

private:
  struct Roster;

  void join(Roster &roster) const;

  std::shared_ptr<void> mapping;
};

ncclUniqueId createIdentity();

/// Throws for any status but success.
void checkCuda(CUresult status);
std::shared_ptr<CUevent_st> createEvent();

} // namespace tuner::emulator::nccl

#endif // TUNER_TEST_CUDA_EMULATOR_NCCL_COMMUNICATOR_H
