#include "Runtime/Launcher.h"

#include "Runtime/Parallel.h"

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

Launcher::Launcher(const Executable &executable) : executable(executable) {
  Preparer preparer(executable);
  for (const Routine &routine : executable.routines) {
    PreparedRoutine &prepared = routines.emplace_back();
    for (const Launch &launch : routine.launches) {
      withOrigin(launch, [&] {
        prepared.tasks.push_back(std::visit(preparer, launch.work));
      });
      prepared.scratchBytes = std::max(
          prepared.scratchBytes, prepared.tasks.back()->getScratchBytes());
      operands.resize(std::max(operands.size(), launch.operands.size()));
    }
  }
}

void Launcher::run(const RunJob &job, std::byte *arena, std::byte *scratch) {
  const std::vector<Launch> &launches =
      executable.routines[job.routine].launches;
  for (size_t i = 0; i < launches.size(); ++i) {
    std::ranges::transform(
        launches[i].operands, operands.begin(),
        [&](size_t buffer) { return arena + job.buffers[buffer]; });
    withOrigin(launches[i], [&] {
      routines[job.routine].tasks[i]->run(operands.data(), scratch);
    });
  }
}

} // namespace tuner::runtime
