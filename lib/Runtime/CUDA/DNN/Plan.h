// Chooses one of cuDNN's engines for a graph, and runs it.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_PLAN_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_PLAN_H

#include "Runtime/CUDA/DNN/Graph.h"

namespace tuner::runtime::cuda::dnn {

/// The GPU to plan for: a handle, or else a descriptor of its properties, with
/// which cuDNN plans for a GPU that is not there.
using Target = std::variant<cudnnHandle_t, Descriptor>;

/// Tensor cores round f32 operands to TF32.
enum class TensorCores : uint8_t { Forbidden, Allowed };

struct Engine {
  Descriptor configuration;
  bool isDeterministic = false;
};

/// The engines that keep the precision of the operands and accumulate in f32:
/// first the deterministic ones, and then by the speed that cuDNN expects.
std::vector<Engine> listEngines(const Graph &graph, const Target &target,
                                TensorCores tensorCores);

class Plan {
public:
  /// Takes the first engine that can be built and needs a reasonable workspace.
  /// Throws `Unsupported` if there is none.
  Plan(const Graph &graph, const std::vector<Engine> &engines,
       const Target &target);

  int64_t getWorkspaceBytes() const { return workspaceBytes; }

  /// Enqueues the work on the handle's stream.
  void run(cudnnHandle_t handle, std::vector<void *> operands,
           std::byte *workspace) const;

private:
  std::optional<Descriptor> plan;
  int64_t workspaceBytes = 0;
  /// Those of the operands, and then those of the scalars.
  std::vector<int64_t> ids;
  std::vector<Graph::Scalar> scalars;
};

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_PLAN_H
