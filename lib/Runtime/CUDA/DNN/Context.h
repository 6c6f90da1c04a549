// What the tasks that call cuDNN share.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_CONTEXT_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_CONTEXT_H

#include "Runtime/CUDA/DNN/Plan.h"
#include "Runtime/CUDA/Gpu.h"
#include "Runtime/Memory.h"

#include <list>

namespace tuner::runtime::cuda::dnn {

/// A handle of cuDNN that enqueues on the GPU's stream.
class Context {
public:
  explicit Context(Gpu &gpu);

  Gpu &getGpu() const { return gpu; }
  cudnnHandle_t getHandle() const { return handle.get(); }

  Plan plan(const Graph &graph, TensorCores tensorCores) const;

private:
  struct Destroy {
    void operator()(cudnnHandle_t handle) const;
  };
  Gpu &gpu;
  std::unique_ptr<cudnnContext, Destroy> handle;
};

/// Planning can take seconds, and a model has a few kinds of layer many times.
template <typename Key, typename Value>
class Cache {
public:
  /// The value keeps its address.
  template <typename Make>
  const Value &get(const Key &key, Make make) {
    for (const auto &[known, value] : entries)
      if (known == key)
        return value;
    return entries.emplace_back(key, make()).second;
  }

private:
  std::list<std::pair<Key, Value>> entries;
};

/// An operand that goes through scratch if cuDNN needs another element type.
class StagedOperand {
public:
  StagedOperand(Gpu &gpu, const TensorType &type, ElementType needed,
                ScratchLayout &layout);

  /// Where cuDNN has it.
  void *locate(void *operand, std::byte *scratch) const;
  /// Converts an input, and locates it.
  void *load(void *operand, std::byte *scratch) const;
  /// Converts a result.
  void store(void *operand, std::byte *scratch) const;

private:
  Gpu &gpu;
  ElementType element, needed;
  int64_t count;
  std::optional<Offset> copy;
};

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_CONTEXT_H
