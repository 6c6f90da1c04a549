#include "Runtime/Launcher.h"

#include "Runtime/Faults.h"

#include <algorithm>
#include <set>

namespace tuner::runtime {

namespace {

/// Turns the work of a launch into a task.
class Preparer {
public:
  explicit Preparer(Device &device) : device(device) {}

  std::shared_ptr<Task> prepare(const Launch &launch) {
    if (const auto *matmul = std::get_if<Matmul>(&launch.work))
      return prepareOnce(launch, *matmul, matmuls);
    if (const auto *convolution = std::get_if<Convolution>(&launch.work))
      return prepareOnce(launch, *convolution, convolutions);
    return device.prepare(launch);
  }

private:
  /// Layers repeat, so a model has few distinct contractions.
  template <typename Work>
  using Cache = std::vector<std::pair<const Work *, std::shared_ptr<Task>>>;

  template <typename Work>
  std::shared_ptr<Task> prepareOnce(const Launch &launch, const Work &work,
                                    Cache<Work> &cache) {
    for (const auto &[known, task] : cache)
      if (*known == work)
        return task;
    return cache.emplace_back(&work, device.prepare(launch)).second;
  }

  Device &device;
  Cache<Matmul> matmuls;
  Cache<Convolution> convolutions;
};

} // namespace

template <typename Action>
static void blame(const Launch &launch, const Action &action) {
  try {
    action();
  } catch (const storage::Error &error) {
    throw storage::Error(withOrigin(launch, error.what()));
  }
}

Launcher::Launcher(const Executable &executable, std::span<const Stage> stages,
                   Device &device)
    : executable(executable), routines(executable.routines.size()) {
  std::set<size_t> used;
  for (const Stage &stage : stages)
    for (const Job &job : stage.jobs)
      used.insert(job.routine);

  Preparer preparer(device);
  for (const size_t routine : used) {
    PreparedRoutine &prepared = routines[routine];
    for (const Launch &launch : executable.routines[routine].launches) {
      blame(launch,
            [&] { prepared.tasks.push_back(preparer.prepare(launch)); });
      prepared.scratchBytes = std::max(
          prepared.scratchBytes, prepared.tasks.back()->getScratchBytes());
      operands.resize(std::max(operands.size(), launch.operands.size()));
    }
  }
}

int64_t Launcher::getScratchBytes(std::span<const Stage> stages) const {
  int64_t bytes = 0;
  for (const Stage &stage : stages)
    for (const Job &job : stage.jobs)
      bytes = std::max(bytes, routines[job.routine].scratchBytes);
  return bytes;
}

void Launcher::run(const Job &job, size_t index, std::byte *arena,
                   std::byte *scratch) {
  const Launch &launch = executable.routines[job.routine].launches[index];
  std::ranges::transform(launch.operands, operands.begin(), [&](size_t buffer) {
    return arena + job.buffers[buffer];
  });
  blame(launch, [&] {
    routines[job.routine].tasks[index]->run(operands.data(), scratch);
  });
}

} // namespace tuner::runtime
