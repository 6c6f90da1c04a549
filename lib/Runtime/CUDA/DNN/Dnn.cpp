#include "Runtime/CUDA/DNN/Dnn.h"

#include "Runtime/CUDA/DNN/Attention.h"
#include "Runtime/CUDA/DNN/Convolution.h"

namespace tuner::runtime::cuda {

/// On sm_100, cuDNN's heuristics have the ordered sum only in the engine that
/// they offer for sm_80, and cudnn-frontend avoids them.
static dnn::QuerySum chooseQuerySum(const Gpu &gpu) {
  return gpu.getCapability() / 10 == 10 ? dnn::QuerySum::Atomic
                                        : dnn::QuerySum::Ordered;
}

class Dnn::Impl {
public:
  explicit Impl(Gpu &gpu)
      : context(gpu), attentions(context, chooseQuerySum(gpu)) {}

  dnn::Context context;
  dnn::ConvolutionPlanner convolutions{context};
  dnn::AttentionPlanner attentions;
};

template <typename Planner, typename Work>
static Offer makeOffer(Planner &planner, const Work &work) {
  try {
    return planner.prepare(work);
  } catch (const dnn::Unsupported &refusal) {
    return refusal.what();
  }
}

Dnn::Dnn(Gpu &gpu) : impl(std::make_unique<Impl>(gpu)) {}

Dnn::~Dnn() = default;

Offer Dnn::prepare(const Convolution &convolution) {
  return makeOffer(impl->convolutions, convolution);
}

Offer Dnn::prepare(const Attention &attention) {
  return makeOffer(impl->attentions, attention);
}

Offer Dnn::prepare(const AttentionGradient &gradient) {
  return makeOffer(impl->attentions, gradient);
}

} // namespace tuner::runtime::cuda
