// The launches that are neither generated nor a library's, as kernels of our
// own. They compute what the CPU's tasks do, with the same bits in every run.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_BUILTINS_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_BUILTINS_H

#include "Runtime/CUDA/Gpu.h"
#include "Runtime/Reduction.h"
#include "Runtime/Task.h"

namespace tuner::runtime::cuda {

/// The first index or label that was out of range. A kernel cannot throw, so it
/// notes the value here and goes on without touching memory that is not its
/// own.
struct Fault {
  /// The `FaultSite::number` of the launch, or 0 if there was none.
  int64_t site = 0;
  int64_t value = 0;
};

struct FaultSite {
  /// In the GPU's memory. Only one whose `site` is 0 is written.
  Fault *fault = nullptr;
  int64_t number = 0;
};

std::unique_ptr<Task> prepare(Gpu &gpu, const Gather &gather, FaultSite site);
std::unique_ptr<Task> prepare(Gpu &gpu, const ScatterAdd &scatter,
                              FaultSite site);
std::unique_ptr<Task> prepare(Gpu &gpu, const CheckLabels &check,
                              FaultSite site);
std::unique_ptr<Task> prepare(Gpu &gpu, const CumSum &sum);
std::unique_ptr<Task> prepare(Gpu &gpu, const TopK &top);
std::unique_ptr<Task> prepare(Gpu &gpu, const MaxPool &pool);

// These take every shape, and f32, bf16 and f16, without tensor cores. They are
// for what cuDNN has no engine for.
std::unique_ptr<Task> prepare(Gpu &gpu, const Convolution &convolution);
std::unique_ptr<Task> prepare(Gpu &gpu, const Attention &attention);
std::unique_ptr<Task> prepare(Gpu &gpu, const AttentionGradient &gradient);

/// Loads what `convert` and `reduce` would otherwise load at their first call,
/// which may come while a graph is being captured.
void loadElementwiseKernels(Gpu &gpu);

/// Rows of f32, bf16 or f16 in the GPU's memory, each `pitch` elements after
/// the one before.
struct Rows {
  void *data = nullptr;
  ElementType element = ElementType::F32;
  int64_t pitch = 0;
};

/// Copies `rows` rows of `columns` elements, and rounds them to nearest even.
/// Sets the rest of each of the destination's rows to zero.
void convert(Gpu &gpu, Rows source, Rows destination, int64_t rows,
             int64_t columns);

/// `runtime::reduce`, on buffers of the GPU, with the same bits. Throws for
/// more than 128 terms or results.
void reduce(Gpu &gpu, const Reduction &reduction, Places terms, Places results,
            int64_t count);

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_BUILTINS_H
