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
  /// Where it has no plan for an ordered sum, it takes the atomic one.
  AttentionPlanner(const Context &context, QuerySum preferred)
      : context(context), preferred(preferred) {}

  /// These may throw `Unsupported`.
  std::unique_ptr<Task> prepare(const Attention &attention);
  std::unique_ptr<Task> prepare(const AttentionGradient &gradient);

private:
  const Plan &planForward(const FusedAttention &attention);
  const BackwardPlan &planBackward(const FusedAttention &attention);

  const Context &context;
  QuerySum preferred;
  Cache<FusedAttention, Plan> forwardPlans;
  Cache<FusedAttention, BackwardPlan> backwardPlans;
};

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_ATTENTION_H
