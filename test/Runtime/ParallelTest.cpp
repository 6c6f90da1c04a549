#include "Runtime/Parallel.h"

#include "TestSupport.h"
#include "tuner/Runtime/Trainer.h"

#include <thread>

namespace tuner::runtime {
namespace {

using Parallel = LaunchTest;

TEST_F(Parallel, VisitsEachItemOnce) {
  for (const int threads : {1, 2, 3, 8})
    for (const int64_t count : {0, 1, 2, 7, 100}) {
      std::vector<int> visits(count);
      parallelFor(threads, count, [&](int64_t begin, int64_t end) {
        for (int64_t item = begin; item < end; ++item)
          ++visits[item];
      });
      parallelForEach(threads, count, [&](int64_t item, int worker) {
        EXPECT_LT(worker, threads);
        visits[item] += 10;
      });
      EXPECT_EQ(visits, std::vector<int>(count, 11));
    }
}

TEST_F(Parallel, OnlyLargeWorkLeavesTheCallingThread) {
  const auto countOtherThreads = [](int64_t elements) {
    const std::thread::id caller = std::this_thread::get_id();
    std::atomic<int> others = 0;
    parallelFor(chooseThreads(elements), elements, [&](int64_t, int64_t) {
      others += std::this_thread::get_id() == caller ? 0 : 1;
    });
    return others.load();
  };
  EXPECT_EQ(countOtherThreads(100), 0);
  EXPECT_EQ(countOtherThreads(1'000'000), 2);
}

TEST_F(Parallel, RethrowsOnTheCallingThread) {
  const auto failInTheLastRange = [](int64_t, int64_t end) {
    if (end == 9)
      throw storage::Error("fault");
  };
  EXPECT_TRUE(
      failsWith([&] { parallelFor(3, 9, failInTheLastRange); }, {"fault"}));
}

TEST_F(Parallel, RefusesAnEmptyPool) {
  EXPECT_TRUE(failsWith([] { setThreadCount(0); }, {"threads", "0"}));
}

} // namespace
} // namespace tuner::runtime
