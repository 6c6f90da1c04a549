// The part of CUDA's driver API that the runtime uses.

#ifndef TUNER_LIB_RUNTIME_CUDA_DRIVER_H
#define TUNER_LIB_RUNTIME_CUDA_DRIVER_H

#include "Runtime/CUDA/Library.h"

#include <cuda.h>
#include <memory>

namespace tuner::runtime::cuda {

// NOLINTBEGIN(readability-identifier-naming)
struct Driver : Library {
  Driver() : Library("libcuda.so.1", "NVIDIA's driver") {}

  TUNER_IMPORT(cuCtxSetCurrent);
  TUNER_IMPORT(cuDeviceGet);
  TUNER_IMPORT(cuDeviceGetAttribute);
  TUNER_IMPORT(cuDeviceGetCount);
  TUNER_IMPORT(cuDeviceGetName);
  TUNER_IMPORT(cuDeviceGetUuid);
  TUNER_IMPORT(cuDevicePrimaryCtxRelease);
  TUNER_IMPORT(cuDevicePrimaryCtxRetain);
  TUNER_IMPORT(cuEventCreate);
  TUNER_IMPORT(cuEventDestroy);
  TUNER_IMPORT(cuEventElapsedTime);
  TUNER_IMPORT(cuEventRecord);
  TUNER_IMPORT(cuGetErrorName);
  TUNER_IMPORT(cuGetErrorString);
  TUNER_IMPORT(cuGraphDestroy);
  TUNER_IMPORT(cuGraphExecDestroy);
  TUNER_IMPORT(cuGraphInstantiateWithFlags);
  TUNER_IMPORT(cuGraphLaunch);
  TUNER_IMPORT(cuInit);
  TUNER_IMPORT(cuLaunchKernel);
  TUNER_IMPORT(cuMemAlloc);
  TUNER_IMPORT(cuMemFree);
  TUNER_IMPORT(cuMemFreeHost);
  TUNER_IMPORT(cuMemGetInfo);
  TUNER_IMPORT(cuMemHostAlloc);
  TUNER_IMPORT(cuMemcpyAsync);
  TUNER_IMPORT(cuMemsetD8Async);
  TUNER_IMPORT(cuModuleGetFunction);
  TUNER_IMPORT(cuModuleLoadDataEx);
  TUNER_IMPORT(cuModuleUnload);
  TUNER_IMPORT(cuStreamBeginCapture);
  TUNER_IMPORT(cuStreamCreate);
  TUNER_IMPORT(cuStreamDestroy);
  TUNER_IMPORT(cuStreamEndCapture);
  TUNER_IMPORT(cuStreamQuery);
  TUNER_IMPORT(cuStreamSynchronize);
  TUNER_IMPORT(cuStreamWaitEvent);
};
// NOLINTEND(readability-identifier-naming)

/// Loads the driver the first time, or throws.
const Driver &getDriver();

/// Throws for any status but success.
void check(CUresult status, const char *function);

/// With unified addresses, the runtime holds the GPU's as plain pointers.
inline CUdeviceptr toAddress(const void *pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

/// Gives the driver's objects back. It can fail only with an error that an
/// earlier call has thrown, so the status is dropped.
struct Release {
  void operator()(CUevent event) const;
  void operator()(CUgraph graph) const;
  void operator()(CUgraphExec graph) const;
  void operator()(CUmodule module) const;
  void operator()(CUstream stream) const;
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// A stream that does not wait for the default one.
Owned<CUstream> createStream();
Owned<CUevent> createEvent(bool isTimed);

} // namespace tuner::runtime::cuda

#define TUNER_CUDA(function, ...)                                              \
  ::tuner::runtime::cuda::check(                                               \
      ::tuner::runtime::cuda::getDriver().function(__VA_ARGS__), #function)

#endif // TUNER_LIB_RUNTIME_CUDA_DRIVER_H
