// One order for all messages of a step, in which every stage posts its own.

#ifndef TUNER_LIB_RUNTIME_CUDA_NCCL_MESSAGEORDER_H
#define TUNER_LIB_RUNTIME_CUDA_NCCL_MESSAGEORDER_H

#include "tuner/Runtime/Executable.h"

namespace tuner::runtime::cuda {

struct OrderedMessage {
  size_t sender = 0;
  const Send *send = nullptr;
};

/// Sorts them by when they would be sent, if launches took a time in proportion
/// to their work. Each comes after all that its sender has sent or received
/// before it. Throws if the stages deadlock.
std::vector<OrderedMessage> orderMessages(const Executable &executable);

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_NCCL_MESSAGEORDER_H
