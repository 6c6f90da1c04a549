// Stands in for libcudnn.so.9. It evaluates any graph of the operations that it
// knows, so it does not tell whether cuDNN has an engine for one. With
// TUNER_EMULATOR_NO_ENGINES set, its heuristics find none.

#include "CUDA/Emulator/DnnGraph.h"
#include "CUDA/Emulator/Emulator.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
struct cudnnContext {
  CUstream stream = nullptr;
};

namespace tuner::emulator::dnn {

/// It is no multiple of an alignment.
constexpr int64_t kWorkspaceBytes = 1000;
constexpr size_t kWorkspaceAlignment = 128;

namespace {
/// Mode A offers the first three, in this order, and the fallback the last.
enum Engine : uint8_t { kUnbuildable, kErratic, kTensorCores, kExact };
} // namespace

static thread_local std::string lastError;

template <typename Body>
static cudnnStatus_t guard(Body body) {
  try {
    body();
    return CUDNN_STATUS_SUCCESS;
  } catch (const Failure &failure) {
    lastError = failure.what();
    return failure.status;
  }
}

static Descriptor &unwrap(cudnnBackendDescriptor_t descriptor) {
  require(descriptor, "the descriptor is null",
          CUDNN_STATUS_BAD_PARAM_NULL_POINTER);
  return *static_cast<Descriptor *>(descriptor);
}

static Descriptor configure(const Descriptor &graph, Engine index) {
  Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  engine.put(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, std::vector{graph});
  engine.put(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, Dims{index});
  if (index == kErratic || index == kTensorCores)
    engine.put(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
               std::vector{index == kErratic
                               ? CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC
                               : CUDNN_NUMERICAL_NOTE_TENSOR_CORE});
  engine.finalize();
  Descriptor configuration(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  configuration.put(CUDNN_ATTR_ENGINECFG_ENGINE, std::vector{engine});
  configuration.finalize();
  return configuration;
}

static std::vector<Descriptor> findEngines(const Descriptor &heuristics) {
  const Descriptor &graph =
      heuristics.getChild(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH,
                          CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  if (std::getenv("TUNER_EMULATOR_NO_ENGINES") ||
      Graph(graph).mixesTypesInConvolution())
    return {};
  if (heuristics.get<cudnnBackendHeurMode_t>(CUDNN_ATTR_ENGINEHEUR_MODE) ==
      CUDNN_HEUR_MODE_FALLBACK)
    return {configure(graph, kExact)};
  return {configure(graph, kUnbuildable), configure(graph, kErratic),
          configure(graph, kTensorCores)};
}

static const Descriptor &getEngine(const Descriptor &plan) {
  return plan
      .getChild(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
                CUDNN_BACKEND_ENGINECFG_DESCRIPTOR)
      .getChild(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
}

static int64_t getIndex(const Descriptor &engine) {
  return engine.get<int64_t>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
}

static void finalize(Descriptor &descriptor) {
  Descriptor result = descriptor;
  result.finalize();
  if (result.getType() == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) {
    const Graph checked(result);
  } else if (result.getType() == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR) {
    result.put(CUDNN_ATTR_ENGINEHEUR_RESULTS, findEngines(result));
  } else if (result.getType() == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
    require(getIndex(getEngine(result)) != kUnbuildable,
            "this engine can never be built", CUDNN_STATUS_NOT_SUPPORTED_SHAPE);
    result.put(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, Dims{kWorkspaceBytes});
  }
  descriptor = std::move(result);
}

static Arithmetic getArithmetic(const Descriptor &engine) {
  if (getIndex(engine) == kErratic)
    return Arithmetic::Erratic;
  return getIndex(engine) == kTensorCores ? Arithmetic::TensorCores
                                          : Arithmetic::Exact;
}

static void execute(CUstream stream, const Descriptor &plan,
                    const Descriptor &pack) {
  require(plan.getType() == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR &&
              pack.getType() == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR &&
              plan.isFinal() && pack.isFinal(),
          "it takes a finalized plan and variant pack");
  const Descriptor &engine = getEngine(plan);
  Graph graph(engine.getChild(CUDNN_ATTR_ENGINE_OPERATION_GRAPH,
                              CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR));
  const Dims ids = pack.getAll<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const auto pointers =
      pack.getAll<const std::byte *>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
  require(ids.size() == pointers.size(), "each id needs one pointer");

  std::map<int64_t, const std::byte *> addresses;
  std::map<int64_t, std::vector<std::byte>> scalars;
  for (const auto &[id, tensor] : graph.getTensors()) {
    require(std::ranges::count(ids, id) == (tensor.isVirtual ? 0 : 1),
            "the variant pack must list once each tensor that is not virtual");
    if (tensor.isVirtual)
      continue;
    const std::byte *pointer =
        pointers[std::ranges::find(ids, id) - ids.begin()];
    if (tensor.isByValue)
      scalars[id].assign(pointer, pointer + tensor.countBytes());
    else
      addresses[id] = pointer;
  }

  enqueue(stream, [graph = std::move(graph), addresses, scalars,
                   arithmetic = getArithmetic(engine),
                   workspace = pack.get<void *>(
                       CUDNN_ATTR_VARIANT_PACK_WORKSPACE)]() mutable {
    std::map<int64_t, std::byte *> memory;
    for (const auto &[id, address] : addresses) {
      const Tensor &tensor = graph.getTensors().at(id);
      memory[id] = resolve(address, tensor.countBytes(), tensor.alignment);
    }
    for (auto &[id, bytes] : scalars)
      memory[id] = bytes.data();
    // NaNs spoil any input or result that shares the workspace.
    std::byte *scribbled =
        resolve(workspace, kWorkspaceBytes, kWorkspaceAlignment);
    std::fill_n(scribbled, kWorkspaceBytes, std::byte{0xff});
    graph.evaluate(memory, arithmetic);
    std::fill_n(scribbled, kWorkspaceBytes, std::byte{0xff});
  });
}

} // namespace tuner::emulator::dnn

using namespace tuner::emulator::dnn;

size_t cudnnGetVersion() { return CUDNN_VERSION; }

const char *cudnnGetErrorString(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS)
    return "CUDNN_STATUS_SUCCESS";
  return CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED
             ? "CUDNN_STATUS_NOT_SUPPORTED"
             : "CUDNN_STATUS_BAD_PARAM";
}

void cudnnGetLastErrorString(char *message, size_t size) {
  std::snprintf(message, size, "%s", lastError.c_str());
  lastError.clear();
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t
cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                             cudnnBackendDescriptor_t *descriptor) {
  *descriptor = new Descriptor(type);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t
cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  return guard([&] { delete &unwrap(descriptor); });
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t tag,
                                       int64_t count, const void *values) {
  return guard(
      [&] { unwrap(descriptor).setAttribute(name, tag, count, values); });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t tag,
                                       int64_t limit, int64_t *count,
                                       void *values) {
  return guard([&] {
    const int64_t found =
        unwrap(descriptor).getAttribute(name, tag, limit, values);
    if (count)
      *count = found;
  });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return guard([&] { finalize(unwrap(descriptor)); });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle,
                                  cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t pack) {
  tuner::emulator::count("cudnnBackendExecute");
  return guard([&] { execute(handle->stream, unwrap(plan), unwrap(pack)); });
}
