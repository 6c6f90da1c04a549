#include "Runtime/CUDA/DNN/Plan.h"

#include <algorithm>
#include <exception>

namespace tuner::runtime::cuda::dnn {

/// Returns nothing for an engine that we cannot use.
static std::optional<Engine> inspect(const Descriptor &configuration,
                                     TensorCores tensorCores) {
  const Descriptor engine = configuration
                                .getDescriptors(CUDNN_ATTR_ENGINECFG_ENGINE,
                                                CUDNN_BACKEND_ENGINE_DESCRIPTOR)
                                .at(0);
  // A later cuDNN may know more notes than our header does.
  constexpr int64_t kMaxNotes = 64;
  // CUDNN_BEHAVIOR_NOTE_CUBLASLT_DEPENDENCY, which headers before 9.15 lack.
  constexpr int kNeedsBlas = 4;

  // The others want a filter in a layout of their own, or a handle of cuBLASLt,
  // which cannot be created while the stream is captured.
  for (const auto note : engine.get<cudnnBackendBehaviorNote_t>(
           CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, kMaxNotes))
    if (note == CUDNN_BEHAVIOR_NOTE_REQUIRES_FILTER_INT8x32_REORDER ||
        note == CUDNN_BEHAVIOR_NOTE_REQUIRES_BIAS_INT8x32_REORDER ||
        note == kNeedsBlas)
      return std::nullopt;

  const auto notes = engine.get<cudnnBackendNumericalNote_t>(
      CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, kMaxNotes);
  const auto has = [&](cudnnBackendNumericalNote_t note) {
    return std::ranges::find(notes, note) != notes.end();
  };
  if (has(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) ||
      has(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION))
    return std::nullopt;
  // Operands that tensor cores hold exactly no longer fit once transformed.
  const bool transforms =
      has(CUDNN_NUMERICAL_NOTE_FFT) || has(CUDNN_NUMERICAL_NOTE_WINOGRAD);
  if (has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE) &&
      (tensorCores == TensorCores::Forbidden || transforms))
    return std::nullopt;
  return Engine{configuration, !has(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC)};
}

static std::vector<Descriptor> askHeuristics(const Descriptor &operations,
                                             const Target &target,
                                             cudnnBackendHeurMode_t mode) {
  Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, operations)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, mode);
  if (const auto *properties = std::get_if<Descriptor>(&target))
    heuristics.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, *properties);
  try {
    heuristics.finalize();
    return heuristics.getDescriptors(
        CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
        heuristics.countDescriptors(CUDNN_ATTR_ENGINEHEUR_RESULTS));
  } catch (const Unsupported &) {
    return {};
  }
}

std::vector<Engine> listEngines(const Graph &graph, const Target &target,
                                TensorCores tensorCores) {
  Descriptor operations(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  operations.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, graph.getOperations());
  if (const auto *handle = std::get_if<cudnnHandle_t>(&target))
    operations.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, *handle);
  operations.finalize();

  std::vector<Engine> engines;
  std::vector<Engine> others;
  for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK})
    for (const Descriptor &each : askHeuristics(operations, target, mode))
      if (const std::optional<Engine> engine = inspect(each, tensorCores))
        (engine->isDeterministic ? engines : others).push_back(*engine);
  engines.insert(engines.end(), others.begin(), others.end());
  return engines;
}

static Descriptor buildPlan(const Engine &engine, const Target &target) {
  Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine.configuration);
  if (const auto *handle = std::get_if<cudnnHandle_t>(&target))
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, *handle);
  else
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP,
             std::get<Descriptor>(target));
  return plan.finalize();
}

Plan::Plan(const Graph &graph, const std::vector<Engine> &engines,
           const Target &target)
    : ids(graph.getOperandIds()), scalars(graph.getScalars()) {
  for (const Graph::Scalar &scalar : scalars)
    ids.push_back(scalar.id);

  // This leaves room for copies of the operands in other layouts, but not for
  // the many gigabytes that FFTs can ask for.
  const int64_t limit = (int64_t{1} << 30) + (4 * graph.getOperandBytes());
  std::string reason = "cuDNN has no engine for it";
  std::exception_ptr fault;
  for (const Engine &engine : engines) {
    try {
      plan = buildPlan(engine, target);
      workspaceBytes =
          plan->get<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE).at(0);
      if (workspaceBytes <= limit)
        return;
      reason = "cuDNN asks for a workspace of " +
               std::to_string(workspaceBytes) + " bytes";
    } catch (const Unsupported &refusal) {
      reason = refusal.what();
    } catch (const storage::Error &) {
      // One engine's failure to compile need not stop the others.
      if (!fault)
        fault = std::current_exception();
    }
  }
  if (fault)
    std::rethrow_exception(fault);
  throw Unsupported(reason);
}

void Plan::run(cudnnHandle_t handle, std::vector<void *> operands,
               std::byte *workspace) const {
  // cuDNN reads scalars on the host, before it returns.
  for (const Graph::Scalar &scalar : scalars)
    operands.push_back(const_cast<float *>(&scalar.value));
  Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, static_cast<void *>(workspace))
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, operands)
      .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
      .finalize();
  TUNER_CUDNN(cudnnBackendExecute, handle, plan->getRaw(), pack.getRaw());
}

} // namespace tuner::runtime::cuda::dnn
