#include "Runtime/CUDA/DNN/Context.h"

#include "Runtime/CUDA/Builtins/Builtins.h"

namespace tuner::runtime::cuda::dnn {

Context::Context(Gpu &gpu) : gpu(gpu) {
  cudnnHandle_t created = nullptr;
  TUNER_CUDNN(cudnnCreate, &created);
  handle.reset(created);
  TUNER_CUDNN(cudnnSetStream, created, gpu.getStream());
}

void Context::Destroy::operator()(cudnnHandle_t handle) const {
  getBackend().cudnnDestroy(handle);
}

Plan Context::plan(const Graph &graph, TensorCores tensorCores) const {
  return {graph, listEngines(graph, getHandle(), tensorCores), getHandle()};
}

StagedOperand::StagedOperand(Gpu &gpu, const TensorType &type,
                             ElementType needed, ScratchLayout &layout)
    : gpu(gpu), element(type.element), needed(needed),
      count(type.countElements()) {
  if (element == needed)
    return;
  copy = layout.add(count * sizeOf(needed));
  loadElementwiseKernels(gpu);
}

void *StagedOperand::locate(void *operand, std::byte *scratch) const {
  return copy ? scratch + *copy : operand;
}

void *StagedOperand::load(void *operand, std::byte *scratch) const {
  if (copy)
    convert(gpu, {operand, element, count}, {scratch + *copy, needed, count},
            /*rows=*/1, count);
  return locate(operand, scratch);
}

void StagedOperand::store(void *operand, std::byte *scratch) const {
  if (copy)
    convert(gpu, {scratch + *copy, needed, count}, {operand, element, count},
            /*rows=*/1, count);
}

} // namespace tuner::runtime::cuda::dnn
