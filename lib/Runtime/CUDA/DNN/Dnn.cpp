#include "Runtime/CUDA/DNN/Dnn.h"

#include "Runtime/CUDA/DNN/Attention.h"
#include "Runtime/CUDA/DNN/Convolution.h"

namespace tuner::runtime::cuda {

class Dnn::Impl {
public:
  explicit Impl(Gpu &gpu) : context(gpu) {}

  dnn::Context context;
  dnn::ConvolutionPlanner convolutions{context};
  dnn::AttentionPlanner attentions{context};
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
