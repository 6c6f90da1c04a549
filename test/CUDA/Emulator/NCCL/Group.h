// Operations that are issued together, and run as one piece of a stream's work.

#ifndef TUNER_TEST_CUDA_EMULATOR_NCCL_GROUP_H
#define TUNER_TEST_CUDA_EMULATOR_NCCL_GROUP_H

#include "CUDA/Emulator/NCCL/Communicator.h"

#include <vector>

namespace tuner::emulator::nccl {

struct Operation {
  std::shared_ptr<Communicator> communicator;
  CUstream stream;
  Signature signature;
  const void *source;
  void *destination;
  /// For a message.
  int peer = 0;
  bool isSend = false;
};

/// Throws if NCCL or the emulator would not take it.
void validate(const Operation &operation);

/// Blocks the host until each mailbox that is needed has someone at both ends.
void connect(const std::vector<Operation> &operations);

/// The work for `enqueuePolled`. Each copy of it runs once.
std::function<bool()> createWork(std::vector<Operation> operations);

} // namespace tuner::emulator::nccl

#endif // TUNER_TEST_CUDA_EMULATOR_NCCL_GROUP_H
