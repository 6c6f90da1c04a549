#include "tuner/Runtime/Checkpoint.h"

#include "Runtime/Loading.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace tuner::runtime {

using storage::Error;

constexpr int64_t kVersion = 1;
constexpr const char *kState = "state.";
/// Before the name of a parameter, for the copies of all replicas.
constexpr const char *kReplicas = "replicas.";
/// Before the name of a number of the progress.
constexpr const char *kProgress = "checkpoint.";

storage::TensorViews viewTensors(const Tensors &tensors) {
  storage::TensorViews views;
  for (const auto &[name, tensor] : tensors)
    views[name] = {tensor.type, tensor.bytes};
  return views;
}

/// Visits one stage's copy of each tensor.
template <typename Visit>
static void forEach(const Executable &executable,
                    std::vector<PlacedTensor> Stage::*list, Visit visit) {
  std::set<std::string_view> seen;
  for (size_t stage = 0; stage < executable.stages.size(); ++stage)
    for (const PlacedTensor &tensor : executable.stages[stage].*list)
      if (seen.insert(tensor.name).second)
        visit(stage, tensor);
}

static void add(Tensors &tensors, const std::string &name, Tensor tensor) {
  if (!tensors.emplace(name, std::move(tensor)).second)
    throw Error("cannot save the state, since a parameter is named '" + name +
                "'");
}

Tensors collectParameters(Trainer &trainer, const Executable &executable) {
  Tensors tensors;
  forEach(executable, &Stage::parameters,
          [&](size_t stage, const PlacedTensor &each) {
            tensors[each.name] = trainer.collectParameter(stage, each);
          });
  return tensors;
}

Tensors collectState(Trainer &trainer, const Executable &executable) {
  Tensors tensors = collectParameters(trainer, executable);
  forEach(executable, &Stage::state,
          [&](size_t stage, const PlacedTensor &each) {
            add(tensors, kState + each.name, trainer.collectState(stage, each));
          });
  return tensors;
}

Tensors collectCheckpoint(Trainer &trainer, const Executable &executable,
                          const TrainerOptions &options) {
  Tensors tensors = collectState(trainer, executable);
  forEach(executable, &Stage::parameters,
          [&](size_t stage, const PlacedTensor &each) {
            if (each.layout.isPerReplica)
              add(tensors, kReplicas + each.name,
                  trainer.collectState(stage, each));
          });
  auto addNumber = [&](const std::string &name, int64_t number) {
    const std::span bytes = std::as_bytes(std::span(&number, 1));
    add(tensors, kProgress + name,
        {{ElementType::I64}, {bytes.begin(), bytes.end()}});
  };
  addNumber("version", kVersion);
  addNumber("steps", trainer.getPosition().steps);
  addNumber("epoch", trainer.getPosition().epoch);
  addNumber("rows", trainer.getPosition().rows);
  addNumber("seed", static_cast<int64_t>(options.seed));
  addNumber("shuffle", int64_t{options.shuffle});
  addNumber("data_rows", trainer.getRows());
  return tensors;
}

void checkWorthSaving(const Tensors &tensors,
                      const std::filesystem::path &path) {
  for (const auto &[name, tensor] : tensors) {
    // A frozen mask may well be infinite.
    const std::span values(reinterpret_cast<const float *>(tensor.bytes.data()),
                           tensor.bytes.size() / sizeof(float));
    const bool isState = name.starts_with(kState);
    if (tensor.type.element == ElementType::F32 &&
        std::ranges::any_of(values, [&](float value) {
          return std::isnan(value) || (isState && std::isinf(value));
        }))
      throw Error("'" + name + "' is no longer finite, so '" + path.string() +
                  "' is left as it is");
  }
}

void writeCheckpoint(const std::filesystem::path &path,
                     const Tensors &checkpoint) {
  checkWorthSaving(checkpoint, path);
  storage::writeSafetensors(path, viewTensors(checkpoint));
}

Progress Progress::read(storage::TensorSource &checkpoint) {
  const std::string file = "'" + checkpoint.getPath().string() + "'";
  auto readAny = [&](const std::string &name) {
    const std::optional<storage::TensorView> view =
        checkpoint.find(kProgress + name);
    if (!view || view->type != TensorType{ElementType::I64})
      throw Error(file + " is no checkpoint: it lacks the number '" +
                  kProgress + name + "'");
    int64_t number = 0;
    std::memcpy(&number, view->bytes.data(), sizeof(number));
    return number;
  };
  auto readCount = [&](const std::string &name) {
    const int64_t number = readAny(name);
    if (number < 0 || number > int64_t{1} << 60)
      throw Error(describeTensor(checkpoint, kProgress + name) +
                  " is out of range");
    return number;
  };
  if (const int64_t version = readAny("version"); version != kVersion)
    throw Error(file + " has format version " + std::to_string(version) +
                ", but this release of tuner reads 1 to " +
                std::to_string(kVersion));
  return {{readCount("steps"), readCount("epoch"), readCount("rows")},
          static_cast<uint64_t>(readAny("seed")),
          readAny("shuffle") != 0,
          readCount("data_rows")};
}

constexpr const char *kStartAnew = "; to change the optimizer or what trains, "
                                   "start anew with that file as --weights";

/// The next checkpoint would lose state that the run has no use for. A loss
/// scaler, whose state is scalars, may leave a run.
static void checkAllStateIsUsed(const Executable &executable,
                                storage::TensorSource &checkpoint) {
  std::set<std::string> used;
  forEach(executable, &Stage::state, [&](size_t, const PlacedTensor &each) {
    used.insert(kState + each.name);
  });
  forEach(executable, &Stage::parameters,
          [&](size_t, const PlacedTensor &each) { used.insert(each.name); });
  for (const std::string &name : checkpoint.getNames())
    if (name.starts_with(kState) && !used.contains(name) &&
        !checkpoint.find(name)->type.shape.empty())
      throw Error(describeTensor(checkpoint, name) +
                  " is of no use to this run" + kStartAnew);
}

static void restoreState(Trainer &trainer, size_t stage,
                         const PlacedTensor &state, int64_t replicas,
                         storage::TensorSource &checkpoint) {
  const std::string name = kState + state.name;
  const std::optional<storage::TensorView> view = checkpoint.find(name);
  // A loss scaler may join a run.
  if (!view && state.type.shape.empty())
    return;
  if (!view)
    throw Error("'" + checkpoint.getPath().string() + "' has no '" + name +
                "'" + kStartAnew);
  if (view->type.shape.size() > state.type.shape.size() &&
      (!state.layout.isPerReplica || view->type.shape.front() != replicas))
    throw Error(describeTensor(checkpoint, name) + " differs between " +
                std::to_string(view->type.shape.front()) +
                " replicas, so the run needs that method and data degree");
  trainer.restore(stage, state, checkpoint, name);
}

void restoreCheckpoint(Trainer &trainer, const Executable &executable,
                       storage::TensorSource &checkpoint) {
  const Progress progress = Progress::read(checkpoint);
  if (progress.dataRows != trainer.getRows())
    throw Error("'" + checkpoint.getPath().string() + "' is of a run on " +
                std::to_string(progress.dataRows) + " rows, but the data has " +
                std::to_string(trainer.getRows()) +
                "; for other data, start anew with that file as --weights");
  checkAllStateIsUsed(executable, checkpoint);
  for (size_t stage = 0; stage < executable.stages.size(); ++stage) {
    for (const PlacedTensor &state : executable.stages[stage].state)
      restoreState(trainer, stage, state, executable.mesh.data, checkpoint);
    // With another number of replicas, all start from the mean.
    for (const PlacedTensor &each : executable.stages[stage].parameters)
      if (const auto copies = checkpoint.find(kReplicas + each.name);
          copies && each.layout.isPerReplica && !copies->type.shape.empty() &&
          copies->type.shape.front() == executable.mesh.data)
        trainer.restore(stage, each, checkpoint, kReplicas + each.name);
  }
  trainer.setPosition(progress.position);
}

} // namespace tuner::runtime
