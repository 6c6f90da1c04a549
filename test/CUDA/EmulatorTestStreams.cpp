// The emulator's streams, copies and graphs.

#include "CUDA/EmulatorTestSupport.h"

using namespace tuner::emulator;
using testing::ElementsAre;

namespace {
struct Streams : testing::Test {
  static void SetUpTestSuite() { useDevice(0); }

  void fill(uint8_t value, CUstream stream) const {
    EXPECT_OK(cuMemsetD8Async(first.address, value, 1, stream));
  }

  void copy(CUstream stream) const {
    EXPECT_OK(cuMemcpyAsync(second.address, first.address, 1, stream));
  }

  void beginCapture() const {
    EXPECT_OK(cuStreamBeginCapture(main, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  }

  CUresult dropCapture() const {
    CUgraph graph = nullptr;
    return cuStreamEndCapture(main, &graph);
  }

  /// What the copy finds in two launches, each of which starts from zero.
  std::vector<int> launchTwice(CUgraphExec graph) const {
    std::vector<int> results;
    for (int i = 0; i < 2; ++i) {
      fill(0, main);
      EXPECT_OK(cuGraphLaunch(graph, main));
      results.push_back(second.read(main)[0]);
    }
    return results;
  }

  CUstream main = createStream(), side = createStream();
  Buffer<uint8_t> first{{0}}, second{{0}};
};
} // namespace

TEST_F(Streams, AMissingWaitShows) {
  fill(7, side);
  EXPECT_THAT(first.read(main), ElementsAre(0));
  EXPECT_OK(order(side, main));
  EXPECT_THAT(first.read(main), ElementsAre(7));
}

TEST_F(Streams, PinnedMemoryIsReadLateAndPageableAtOnce) {
  void *pinned = nullptr;
  uint8_t pageable = 0;
  ASSERT_EQ(cuMemHostAlloc(&pinned, 1, 0), CUDA_SUCCESS);
  for (uint8_t *host : {static_cast<uint8_t *>(pinned), &pageable}) {
    *host = 1;
    EXPECT_OK(cuMemcpyAsync(first.address, std::bit_cast<CUdeviceptr>(host), 1,
                            main));
    *host = 2;
    EXPECT_THAT(first.read(main), ElementsAre(host == pinned ? 2 : 1));
  }
  EXPECT_OK(cuMemFreeHost(pinned));
}

TEST_F(Streams, AGraphKeepsItsDependencies) {
  beginCapture();
  fill(7, main);
  EXPECT_OK(order(main, side));
  copy(side);
  EXPECT_OK(order(side, main));
  EXPECT_THAT(launchTwice(endCapture(main)), ElementsAre(7, 7));
}

TEST_F(Streams, BranchesOfAGraphRunInEitherOrder) {
  beginCapture();
  EXPECT_OK(order(main, side));
  fill(7, main);
  copy(side);
  EXPECT_OK(order(side, main));
  EXPECT_THAT(launchTwice(endCapture(main)),
              testing::UnorderedElementsAre(0, 7));
}

TEST_F(Streams, ACaptureRefusesWhatCudaRefuses) {
  beginCapture();
  EXPECT_EQ(cuStreamSynchronize(main), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(dropCapture(), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

  beginCapture();
  EXPECT_EQ(cuMemFree(first.address), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(dropCapture(), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

  beginCapture();
  EXPECT_EQ(order(side, main), CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  EXPECT_EQ(dropCapture(), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

  beginCapture();
  EXPECT_OK(order(main, side));
  copy(side);
  EXPECT_EQ(dropCapture(), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

TEST_F(Streams, MisuseHasItsStatus) {
  CUdeviceptr address = 0;
  EXPECT_EQ(cuMemAlloc(&address, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemAlloc(&address, 1ULL << 50), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cuMemcpyAsync(first.address, second.address, 2, main),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuCtxSetCurrent(nullptr));
  EXPECT_EQ(cuMemAlloc(&address, 1), CUDA_ERROR_INVALID_CONTEXT);
  useDevice(0);
}
