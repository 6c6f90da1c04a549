// What the tests of the emulator itself share. They link it, and so never run
// on a real GPU.

#ifndef TUNER_TEST_CUDA_EMULATORTESTSUPPORT_H
#define TUNER_TEST_CUDA_EMULATORTESTSUPPORT_H

#include <gmock/gmock.h>

#include <bit>
#include <cuda.h>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(call, 0)

namespace tuner::emulator {

inline void useDevice(CUdevice device) {
  CUcontext context = nullptr;
  EXPECT_OK(cuInit(0));
  EXPECT_OK(cuDevicePrimaryCtxRetain(&context, device));
  EXPECT_OK(cuCtxSetCurrent(context));
}

inline CUstream createStream() {
  CUstream stream = nullptr;
  EXPECT_OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

/// Makes the later work of one stream wait for the earlier work of another.
inline CUresult order(CUstream earlier, CUstream later) {
  CUevent event = nullptr;
  EXPECT_OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  EXPECT_OK(cuEventRecord(event, earlier));
  return cuStreamWaitEvent(later, event, 0);
}

inline CUgraphExec endCapture(CUstream stream) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  EXPECT_OK(cuStreamEndCapture(stream, &graph));
  EXPECT_OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  EXPECT_OK(cuGraphDestroy(graph));
  return executable;
}

/// Memory of the GPU, which is never freed, since that would run all work.
template <typename T>
struct Buffer {
  explicit Buffer(const std::vector<T> &values) : size(values.size()) {
    EXPECT_OK(cuMemAlloc(&address, size * sizeof(T)));
    EXPECT_OK(cuMemcpyAsync(address, std::bit_cast<CUdeviceptr>(values.data()),
                            size * sizeof(T), nullptr));
    EXPECT_OK(cuStreamSynchronize(nullptr));
  }

  std::vector<T> read(CUstream stream = nullptr) const {
    std::vector<T> values(size);
    EXPECT_OK(cuMemcpyAsync(std::bit_cast<CUdeviceptr>(values.data()), address,
                            size * sizeof(T), stream));
    return values;
  }

  T *data() const { return std::bit_cast<T *>(address); }

  size_t size;
  CUdeviceptr address = 0;
};

} // namespace tuner::emulator

#endif // TUNER_TEST_CUDA_EMULATORTESTSUPPORT_H
