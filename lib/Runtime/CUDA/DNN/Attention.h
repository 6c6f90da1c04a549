// Fused attention and its gradient.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_ATTENTION_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_ATTENTION_H

#include "Runtime/CUDA/DNN/AttentionGraph.h"
#include "Runtime/CUDA/DNN/Context.h"
#include "Runtime/Task.h"

namespace tuner::runtime::cuda::dnn {

struct BackwardPlan {
  Plan plan;
  QuerySum sum;
};

class AttentionPlanner {
public:
  explicit AttentionPlanner(const Context &context) : context(context) {}

  /// These may throw `Unsupported`.
  std::unique_ptr<Task> prepare(const Attention &attention);
  std::unique_ptr<Task> prepare(const AttentionGradient &gradient);

private:
  const Plan &planForward(const FusedAttention &attention);
  const BackwardPlan &planBackward(const FusedAttention &attention);

  const Context &context;
  Cache<FusedAttention, Plan> forwardPlans;
  Cache<FusedAttention, BackwardPlan> backwardPlans;
};

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_ATTENTION_H
