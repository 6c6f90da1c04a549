#include "Runtime/MPI/Join.h"

#include "Runtime/MPI/Transport.h"
#include "Runtime/Parallel.h"
#include "tuner/Runtime/Trainer.h"

#include <cstdlib>
#include <sched.h>

namespace tuner::runtime {

/// Returns every core if the system does not say.
static cpu_set_t getAllowedCores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof(cores), &cores) != 0)
    for (int core = 0; core < CPU_SETSIZE; ++core)
      CPU_SET(core, &cores);
  return cores;
}

/// Counts the processes, this one too, that may run on one of these cores.
static int countSharers(const cpu_set_t &cores) {
  int sharers = 0;
  for (cpu_set_t other : Communicator::splitWorldByNode().gather(cores, {})) {
    CPU_AND(&other, &other, &cores);
    sharers += CPU_COUNT(&other) > 0 ? 1 : 0;
  }
  return sharers;
}

namespace {

class MPIProcesses final : public Processes {
public:
  explicit MPIProcesses(Communicator all)
      : Processes(all.getRank(), all.getSize()), world(std::move(all)) {
    const cpu_set_t cores = getAllowedCores();
    const int sharers = countSharers(cores);
    patience.isOversubscribed = sharers > CPU_COUNT(&cores);
    const int threads = std::getenv("OMP_NUM_THREADS")
                            ? getThreadCount()
                            : std::max(1, getThreadCount() / sharers);
    // Ranks that compute the same value must round it alike, so all take the
    // same number.
    setThreadCount(std::ranges::min(world->gather(threads, patience)));
  }

  std::vector<std::string> exchange(std::string_view text) override {
    const std::vector<size_t> sizes = world->gather(text.size(), patience);
    const size_t row = std::ranges::max(sizes);
    std::string table(row * getCount(), '\0');
    table.replace(row * getRank(), text.size(), text);
    world->share(std::as_writable_bytes(std::span(table)), patience);
    std::vector<std::string> texts;
    texts.reserve(sizes.size());
    for (const size_t size : sizes)
      texts.push_back(table.substr(row * texts.size(), size));
    return texts;
  }

  void leave() override {
    // No process ends before all have said what they have to say.
    exchange({});
    world.reset();
    checkMPI(MPI_Finalize(), "MPI_Finalize");
  }

  [[noreturn]] void abort() override {
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    std::_Exit(EXIT_FAILURE);
  }

private:
  std::unique_ptr<Transport>
  createTransport(const Executable &executable) override {
    return createMPITransport(executable, patience);
  }

  std::optional<Communicator> world;
  Patience patience;
};

} // namespace

std::unique_ptr<Processes> joinMPI() {
  int level = MPI_THREAD_SINGLE;
  TUNER_MPI(MPI_Init_thread, nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  if (level < MPI_THREAD_FUNNELED)
    throw storage::Error("this MPI does not allow a process to have threads");
  // The communicators that are split from it inherit this.
  TUNER_MPI(MPI_Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  return std::make_unique<MPIProcesses>(Communicator::splitWorld(0));
}

} // namespace tuner::runtime
