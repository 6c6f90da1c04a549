#include "Runtime/Parallel.h"

#include "tuner/Runtime/Trainer.h"

#include <cstring>
#include <exception>

// oneDNN runs on libgomp. Clang's `-fopenmp` would add libomp, and with it a
// second pool, so this file calls libgomp's ABI itself.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void GOMP_parallel(void (*function)(void *), void *context, unsigned threads,
                   unsigned flags);
int omp_get_max_threads();
int omp_get_num_threads();
int omp_get_thread_num();
void omp_set_num_threads(int threads);
}
// NOLINTEND(readability-identifier-naming)

// The thread sanitizer cannot see libgomp start and join a team.
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
static void happensBefore(void *event) { __tsan_release(event); }
static void happensAfter(void *event) { __tsan_acquire(event); }
#else
static void happensBefore(void *) {}
static void happensAfter(void *) {}
#endif

namespace tuner::runtime {

/// Below this, waking the pool takes longer than it saves.
constexpr int64_t kMinParallelElements = 16384;

namespace {

struct Team {
  int workers;
  detail::WorkerFunction function;
  const void *context;
  std::atomic_flag hasFailed;
  std::exception_ptr failure;
  /// Events, of which only the addresses count.
  char start, join;
};

} // namespace

static void runTeamMember(void *context) noexcept {
  Team &team = *static_cast<Team *>(context);
  happensAfter(&team.start);
  try {
    for (int worker = omp_get_thread_num(); worker < team.workers;
         worker += omp_get_num_threads())
      team.function(team.context, worker);
  } catch (...) {
    if (!team.hasFailed.test_and_set())
      team.failure = std::current_exception();
  }
  happensBefore(&team.join);
}

void setThreadCount(int threads) {
  if (threads < 1 || threads > kMaxThreads)
    throw storage::Error("the number of threads must be positive and at most " +
                         std::to_string(kMaxThreads) + ", not " +
                         std::to_string(threads));
  omp_set_num_threads(threads);
}

int getThreadCount() { return omp_get_max_threads(); }

int chooseThreads(int64_t elements) {
  return elements < kMinParallelElements ? 1 : omp_get_max_threads();
}

void copyInParallel(const std::byte *source, std::byte *destination,
                    int64_t bytes) {
  constexpr int64_t kBytesPerElement = 8;
  if (source == destination)
    return;
  parallelFor(chooseThreads(bytes / kBytesPerElement), bytes,
              [&](int64_t begin, int64_t end) {
                std::memcpy(destination + begin, source + begin, end - begin);
              });
}

ThreadLimit::ThreadLimit(int threads) : previous(omp_get_max_threads()) {
  omp_set_num_threads(threads);
}

ThreadLimit::~ThreadLimit() { omp_set_num_threads(previous); }

void detail::runWorkers(int workers, WorkerFunction function,
                        const void *context) {
  if (workers <= 1) {
    if (workers == 1)
      function(context, 0);
    return;
  }
  // Always start the whole pool: libgomp ends the threads that a smaller team
  // leaves out, and creates them again for the next.
  Team team{.workers = workers, .function = function, .context = context};
  happensBefore(&team.start);
  GOMP_parallel(runTeamMember, &team, /*threads=*/0, /*flags=*/0);
  happensAfter(&team.join);
  if (team.failure)
    std::rethrow_exception(team.failure);
}

} // namespace tuner::runtime
