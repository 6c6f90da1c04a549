#include "Runtime/Launcher.h"

#include "Runtime/CPU/Tasks.h"
#include "Runtime/Parallel.h"

#include <set>

namespace tuner::runtime {

namespace {

/// Turns the work of a launch into a task.
class Preparer {
public:
  explicit Preparer(const Executable &executable) : executable(executable) {}

  std::shared_ptr<Task> operator()(const KernelCall &call) const {
    return makeTask([kernel = executable.kernels[call.kernel],
                     threads = chooseThreads(call.elements),
                     items = call.items](void *const *operands) {
      parallelFor(threads, items, [&](int64_t begin, int64_t end) {
        kernel(operands, begin, end);
      });
    });
  }

  std::shared_ptr<Task> operator()(const Matmul &matmul) {
    return prepareOnce(matmul, matmuls);
  }

  std::shared_ptr<Task> operator()(const Convolution &convolution) {
    return prepareOnce(convolution, convolutions);
  }

  template <typename Work>
  std::shared_ptr<Task> operator()(const Work &work) const {
    return prepare(work);
  }

private:
  /// Layers repeat, so a model has few distinct contractions.
  template <typename Work>
  using Cache = std::vector<std::pair<const Work *, std::shared_ptr<Task>>>;

  template <typename Work>
  static std::shared_ptr<Task> prepareOnce(const Work &work,
                                           Cache<Work> &cache) {
    for (const auto &[known, task] : cache)
      if (*known == work)
        return task;
    return cache.emplace_back(&work, prepare(work)).second;
  }

  const Executable &executable;
  Cache<Matmul> matmuls;
  Cache<Convolution> convolutions;
};

} // namespace

template <typename Action>
static void withOrigin(const Launch &launch, const Action &action) {
  try {
    action();
  } catch (const storage::Error &error) {
    if (launch.origin.empty())
      throw;
    throw storage::Error(launch.origin + ": " + error.what());
  }
}

Launcher::Launcher(const Executable &executable, std::span<const Stage> stages)
    : executable(executable), routines(executable.routines.size()) {
  if (executable.machineCode.instructions > findInstructionSet())
    throw storage::Error("the step was compiled for " +
                         getName(executable.machineCode.instructions) +
                         ", which this CPU does not have");
  std::set<size_t> used;
  for (const Stage &stage : stages)
    for (const Job &job : stage.jobs)
      used.insert(job.routine);

  Preparer preparer(executable);
  for (const size_t routine : used) {
    PreparedRoutine &prepared = routines[routine];
    for (const Launch &launch : executable.routines[routine].launches) {
      withOrigin(launch, [&] {
        prepared.tasks.push_back(std::visit(preparer, launch.work));
      });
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
  withOrigin(launch, [&] {
    routines[job.routine].tasks[index]->run(operands.data(), scratch);
  });
}

} // namespace tuner::runtime
