// The emulator's NCCL. Each rank is a child process, with a GPU of its own.

#include "CUDA/EmulatorTestSupport.h"

#include <nccl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tuner::emulator;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char *kSuccess = "both ranks succeed";

/// The children take over the emulator's state, with the number of GPUs.
[[maybe_unused]] static const int kSetUp =
    ::setenv("TUNER_EMULATOR_GPUS", "2", /*replace=*/1);

namespace {
struct Rank {
  int index;
  ncclComm_t communicator;
  CUstream stream;

  /// From rank 0 to rank 1.
  ncclResult_t pass(const Buffer<float> &buffer, CUstream on) const {
    if (index == 0)
      return ncclSend(buffer.data(), buffer.size, ncclFloat, 1, communicator,
                      on);
    return ncclRecv(buffer.data(), buffer.size, ncclFloat, 0, communicator, on);
  }
};
} // namespace

/// Returns what the ranks print as errors.
static std::string runRanks(const std::function<void(const Rank &)> &body,
                            bool sharesGpu = false) {
  ncclUniqueId identity;
  EXPECT_OK(ncclGetUniqueId(&identity));
  std::fflush(nullptr);
  testing::internal::CaptureStderr();
  std::array<pid_t, 2> children{};
  for (int index = 0; index < 2; ++index) {
    children[index] = ::fork();
    if (children[index] != 0)
      continue;
    useDevice(sharesGpu ? 0 : index);
    Rank rank{index, nullptr, createStream()};
    if (ncclCommInitRank(&rank.communicator, 2, identity, index) == ncclSuccess)
      body(rank);
    else
      std::fputs(ncclGetLastError(nullptr), stderr);
    std::fflush(nullptr);
    ::_exit(testing::Test::HasFailure() || !rank.communicator);
  }
  bool hasFailed = false;
  for (const pid_t child : children) {
    int status = 0;
    hasFailed |= ::waitpid(child, &status, 0) != child || status != 0;
  }
  const std::string errors = testing::internal::GetCapturedStderr();
  return hasFailed ? errors : kSuccess;
}

static void loseAllPatience() { ::setenv("TUNER_EMULATOR_PATIENCE", "1", 1); }

TEST(Nccl, RunsCollectivesInAGraph) {
  const auto body = [](const Rank &rank) {
    const float own = rank.index == 0 ? 1 : 10;
    const Buffer<float> source({own, -2 * own});
    const Buffer<float> sum({own, own});
    const Buffer<float> max({0, 0});
    const Buffer<float> share({0});
    const Buffer<float> all({0, 0, 0, 0});
    auto [index, communicator, stream] = rank;
    EXPECT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    EXPECT_OK(ncclAllReduce(sum.data(), sum.data(), 2, ncclFloat, ncclSum,
                            communicator, stream));
    EXPECT_OK(ncclGroupStart());
    EXPECT_OK(ncclAllReduce(source.data(), max.data(), 2, ncclFloat, ncclMax,
                            communicator, stream));
    EXPECT_OK(ncclReduceScatter(source.data(), share.data(), 1, ncclFloat,
                                ncclSum, communicator, stream));
    EXPECT_OK(ncclAllGather(source.data(), all.data(), 2, ncclFloat,
                            communicator, stream));
    EXPECT_OK(ncclGroupEnd());
    CUgraphExec graph = endCapture(stream);
    EXPECT_OK(cuGraphLaunch(graph, stream));
    EXPECT_OK(cuGraphLaunch(graph, stream));
    EXPECT_THAT(sum.read(stream), ElementsAre(22, 22));
    EXPECT_THAT(max.read(stream), ElementsAre(10, -2));
    EXPECT_THAT(share.read(stream), ElementsAre(index == 0 ? 11 : -22));
    EXPECT_THAT(all.read(stream), ElementsAre(1, -2, 10, -20));
    EXPECT_OK(ncclCommDestroy(communicator));
  };
  EXPECT_EQ(runRanks(body), kSuccess);
}

TEST(Nccl, KeepsTheOrderOfIssueAcrossStreams) {
  const auto body = [](const Rank &rank) {
    const Buffer<float> large(std::vector<float>(600000, rank.index ? 0 : 1));
    const Buffer<float> small({rank.index ? 0.0F : 2.0F});
    EXPECT_OK(rank.pass(large, rank.index ? rank.stream : createStream()));
    EXPECT_OK(rank.pass(small, rank.stream));
    EXPECT_THAT(small.read(rank.stream), ElementsAre(2));
    EXPECT_THAT(large.read(rank.stream), Each(1));
  };
  EXPECT_EQ(runRanks(body), kSuccess);
}

TEST(Nccl, SendsWhileTheHostBlocksElsewhere) {
  std::array<int, 2> pipe{};
  ASSERT_EQ(::pipe(pipe.data()), 0);
  const auto body = [&](const Rank &rank) {
    const Buffer<float> buffer({rank.index ? 0.0F : 3.0F});
    ::alarm(20);
    EXPECT_OK(rank.pass(buffer, rank.stream));
    char byte = 0;
    if (rank.index == 1)
      EXPECT_THAT(buffer.read(rank.stream), ElementsAre(3));
    EXPECT_EQ(
        rank.index ? ::write(pipe[1], &byte, 1) : ::read(pipe[0], &byte, 1), 1);
  };
  EXPECT_EQ(runRanks(body), kSuccess);
}

TEST(Nccl, NamesADeadlock) {
  const auto body = [](const Rank &rank) {
    const Buffer<float> buffer({0});
    const int peer = 1 - rank.index;
    auto [index, communicator, stream] = rank;
    // Only in a group may both send first.
    for (const bool isGroup : {true, false}) {
      const Buffer<float> received({0});
      EXPECT_OK(isGroup ? ncclGroupStart() : ncclSuccess);
      ncclSend(buffer.data(), 1, ncclFloat, peer, communicator, stream);
      ncclRecv(received.data(), 1, ncclFloat, peer, communicator, stream);
      EXPECT_OK(isGroup ? ncclGroupEnd() : ncclSuccess);
      EXPECT_OK(cuStreamSynchronize(stream));
      std::fputs("exchanged\n", stderr);
      loseAllPatience();
    }
  };
  EXPECT_THAT(runRanks(body),
              testing::AllOf(HasSubstr("exchanged"),
                             HasSubstr("deadlock: the host waits for a stream; "
                                       "rank 0 sends a message")));
}

TEST(Nccl, AFirstMessageBlocksTheHost) {
  const auto body = [](const Rank &rank) {
    loseAllPatience();
    if (rank.index == 0)
      rank.pass(Buffer<float>({0}), rank.stream);
  };
  EXPECT_THAT(runRanks(body), HasSubstr("waits for rank 1 to connect"));
}

TEST(Nccl, RefusesCountsThatDiffer) {
  const auto body = [](const Rank &rank) {
    rank.pass(Buffer(std::vector<float>(1 + rank.index)), rank.stream);
    if (rank.index == 0)
      loseAllPatience();
    cuStreamSynchronize(rank.stream);
  };
  EXPECT_THAT(runRanks(body), HasSubstr("does not match rank 0"));
}

TEST(Nccl, RefusesTwoRanksOnOneGpu) {
  EXPECT_THAT(runRanks([](const Rank &) {}, /*sharesGpu=*/true),
              HasSubstr("on the same GPU"));
}
