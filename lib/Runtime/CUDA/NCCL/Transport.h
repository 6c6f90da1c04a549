// The transport between ranks that each have a process and a GPU.

#ifndef TUNER_LIB_RUNTIME_CUDA_NCCL_TRANSPORT_H
#define TUNER_LIB_RUNTIME_CUDA_NCCL_TRANSPORT_H

#include "Runtime/CUDA/Gpu.h"
#include "Runtime/Transport.h"
#include "tuner/Runtime/Processes.h"

namespace tuner::runtime::cuda {

/// All processes call this together. `hosts` carries what goes between them
/// outside of steps. Messages and each group's collectives run on streams of
/// their own, which events tie to the GPU's. NCCL connects, and buffers are
/// allocated, during the first step.
std::unique_ptr<Transport>
createNcclTransport(const Executable &executable, Processes &processes,
                    Gpu &gpu, Memory &memory, std::unique_ptr<Transport> hosts);

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_NCCL_TRANSPORT_H
