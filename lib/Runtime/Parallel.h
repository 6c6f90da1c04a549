// Loops on the process's one thread pool, which oneDNN uses too.

#ifndef TUNER_LIB_RUNTIME_PARALLEL_H
#define TUNER_LIB_RUNTIME_PARALLEL_H

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace tuner::runtime {

/// Returns 1 or the size of the pool, for work that takes about as long as a
/// visit to this many elements.
int chooseThreads(int64_t elements);

/// The same for a contraction.
inline int chooseThreadsForProducts(int64_t products) {
  constexpr int64_t kProductsPerElement = 32;
  return chooseThreads(products / kProductsPerElement);
}

/// A `memcpy` that uses the pool where that pays. The two may be the same.
void copyInParallel(const std::byte *source, std::byte *destination,
                    int64_t bytes);

/// While it lives, oneDNN uses this many threads for the calling thread's work.
class ThreadLimit {
public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit &) = delete;
  ThreadLimit &operator=(const ThreadLimit &) = delete;
  ~ThreadLimit();

private:
  int previous;
};

namespace detail {
using WorkerFunction = void (*)(const void *context, int worker);
void runWorkers(int workers, WorkerFunction function, const void *context);

template <typename Body>
void runWorkers(int workers, const Body &body) {
  runWorkers(
      workers,
      [](const void *context, int worker) {
        (*static_cast<const Body *>(context))(worker);
      },
      &body);
}
} // namespace detail

/// Cuts `[0, count)` into at most `threads` even ranges, and calls
/// `body(begin, end)` for each. An exception is rethrown on the calling thread.
template <typename Body>
void parallelFor(int threads, int64_t count, const Body &body) {
  const auto workers = static_cast<int>(std::min<int64_t>(threads, count));
  const auto getStart = [&](int64_t worker) {
    return (count / workers * worker) + std::min(worker, count % workers);
  };
  detail::runWorkers(workers, [&](int worker) {
    body(getStart(worker), getStart(worker + 1));
  });
}

/// Calls `body(item, worker)` for each item, on whichever of `threads` workers
/// is free. The worker's number may select scratch, but not affect a result.
template <typename Body>
void parallelForEach(int threads, int64_t count, const Body &body) {
  std::atomic<int64_t> next = 0;
  const auto workers = static_cast<int>(std::min<int64_t>(threads, count));
  detail::runWorkers(workers, [&](int worker) {
    for (int64_t item = next++; item < count; item = next++)
      body(item, worker);
  });
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_PARALLEL_H
