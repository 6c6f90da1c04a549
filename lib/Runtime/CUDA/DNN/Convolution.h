// Convolutions and their gradients.
//
// cuDNN's precompiled engines take one element type for all tensors, the bias
// included. With more than one, we compute in f32. Operands that were bf16 or
// f16 still get tensor cores then, since TF32 holds them exactly, and the
// result is rounded only once.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_CONVOLUTION_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_CONVOLUTION_H

#include "Runtime/CUDA/DNN/Context.h"
#include "Runtime/Task.h"

namespace tuner::runtime::cuda::dnn {

/// Its operands are those of the launch, in the type that we compute in.
Graph buildGraph(const Convolution &convolution);

TensorCores chooseTensorCores(const Convolution &convolution);

class ConvolutionPlanner {
public:
  explicit ConvolutionPlanner(const Context &context) : context(context) {}

  /// May throw `Unsupported`.
  std::unique_ptr<Task> prepare(const Convolution &convolution);

private:
  const Context &context;
  Cache<Convolution, Plan> plans;
};

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_CONVOLUTION_H
