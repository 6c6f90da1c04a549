#include "tuner/Runtime/Processes.h"

#include "Runtime/MPI/Join.h"
#include "Runtime/Mesh.h"
#include "Runtime/Transport.h"

#include <charconv>
#include <cstdlib>
#include <thread>

namespace tuner::runtime {

static std::optional<size_t> readNumber(const char *variable) {
  const char *found = std::getenv(variable);
  const std::string text = found ? found : "";
  size_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec !=
      std::errc())
    return std::nullopt;
  return number;
}

namespace {

/// What the launcher says in the environment.
struct Announcement {
  size_t rank = 0, count = 1;
};

} // namespace

static std::optional<Announcement> readAnnouncement() {
  // An `mpirun` within a Slurm job passes on Slurm's variables, which then
  // count its daemons.
  for (const auto &[rank, count] :
       {std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        std::pair("PMI_RANK", "PMI_SIZE")})
    if (const std::optional<size_t> number = readNumber(count))
      return Announcement{readNumber(rank).value_or(0), *number};
  // A single Slurm task is the usual way to run any program.
  if (const size_t tasks = readNumber("SLURM_STEP_NUM_TASKS").value_or(1);
      tasks > 1)
    return Announcement{readNumber("SLURM_PROCID").value_or(0), tasks};
  // PMIx does not announce a count.
  if (const std::optional<size_t> rank = readNumber("PMIX_RANK"))
    return Announcement{*rank, *rank + 1};
  return std::nullopt;
}

static std::string spell(size_t count, const char *one, const char *several) {
  return std::to_string(count) + ' ' + (count == 1 ? one : several);
}

static std::string describeCounts(const Executable &executable,
                                  size_t processes) {
  std::string factors = spell(executable.stages.size(), "stage", "stages");
  const Mesh &mesh = executable.mesh;
  for (const auto &[axis, size] :
       {std::pair("data", mesh.data), std::pair("sharding", mesh.sharding),
        std::pair("tensor", mesh.tensor)})
    if (size > 1)
      factors += std::string(" x ") + axis + ' ' + std::to_string(size);
  return "the plan has " + spell(countRanks(executable), "rank", "ranks") +
         " (" + factors + "), and the launcher started " +
         spell(processes, "process", "processes");
}

void Processes::checkFit(const Executable &executable) const {
  if (countRanks(executable) != count)
    throw storage::Error(describeCounts(executable, count) + "; give it -n " +
                         std::to_string(countRanks(executable)) +
                         ", or run all ranks in one process, without it");
}

namespace {

/// One of several copies that cannot reach each other, and so can run nothing.
class StrayProcess final : public Processes {
public:
  StrayProcess(Announcement announcement, const char *cause)
      : Processes(announcement.rank, announcement.count), cause(cause) {}

  void checkFit(const Executable &executable) const override {
    throw storage::Error(describeCounts(executable, getCount()) + ", but " +
                         cause);
  }

  std::vector<std::string> exchange(std::string_view text) override {
    return {std::string(text)};
  }

  /// A launcher may end all copies when one fails, so the others leave the
  /// first some time to say why.
  void leave() override {
    if (getRank() != 0)
      std::this_thread::sleep_for(std::chrono::seconds(2));
  }

  [[noreturn]] void abort() override { std::_Exit(EXIT_FAILURE); }

private:
  std::unique_ptr<Transport>
  createTransport(const Executable & /*executable*/) override {
    throw storage::Error(cause);
  }

  const char *cause;
};

} // namespace

std::unique_ptr<Processes> Processes::join() {
  const std::optional<Announcement> announcement = readAnnouncement();
  if (!announcement)
    return nullptr;
#ifdef TUNER_ENABLE_MPI
  std::unique_ptr<Processes> processes = joinMPI();
  if (processes->getCount() > 1 || announcement->count <= 1)
    return processes;
  processes->leave();
  return std::make_unique<StrayProcess>(
      *announcement,
      "MPI sees 1, so each is on its own; use the mpirun of the MPI that tuner "
      "was built with, or an srun --mpi= that it supports");
#else
  if (announcement->count <= 1)
    return nullptr;
  return std::make_unique<StrayProcess>(
      *announcement, "tuner was built without MPI; run it without the "
                     "launcher, or build it with -DTUNER_ENABLE_MPI=ON");
#endif
}

} // namespace tuner::runtime
