// Convolutions and fused attention through cuDNN.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_DNN_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_DNN_H

#include "Runtime/CUDA/Gpu.h"
#include "Runtime/Task.h"

namespace tuner::runtime::cuda {

/// A task, or else why cuDNN cannot do the work.
using Offer = std::variant<std::unique_ptr<Task>, std::string>;

/// It must outlive its tasks.
class Dnn {
public:
  /// Loads the library, or throws.
  explicit Dnn(Gpu &gpu);
  ~Dnn();

  Offer prepare(const Convolution &convolution);
  Offer prepare(const Attention &attention);
  Offer prepare(const AttentionGradient &gradient);

private:
  class Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_DNN_H
