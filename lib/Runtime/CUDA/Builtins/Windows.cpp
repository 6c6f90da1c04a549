// The launches that slide a window: max pools and convolutions.

#include "Runtime/CUDA/Builtins/Kernels/Windows.h"
#include "Runtime/CUDA/Builtins/Builtins.h"
#include "Runtime/CUDA/Builtins/Kernels.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace tuner::runtime::cuda {

static int32_t narrow(int64_t size) {
  if (size > std::numeric_limits<int32_t>::max())
    throw storage::Error("a window on a GPU takes channels of less than 2^31 "
                         "elements, with their padding, not " +
                         std::to_string(size));
  return static_cast<int32_t>(size);
}

/// The multiplier is too large by less than 1, so the quotient is by less than
/// `2^31 / 2^shift <= 1 / value`. An empty axis divides as one of size 1.
static Divisor makeDivisor(int64_t value) {
  const uint64_t divisor = std::max(narrow(value), 1);
  const uint32_t shift = 31 + std::bit_width(divisor - 1);
  return {.value = narrow(value),
          .multiplier = static_cast<uint32_t>(
              ((uint64_t{1} << shift) + divisor - 1) / divisor),
          .shift = shift};
}

/// The shapes are `[N, C, ...]`, and `size` has the spatial axes alone.
static Plane describePlane(std::span<const int64_t> input,
                           std::span<const int64_t> output,
                           std::span<const int64_t> size,
                           const Window &window) {
  const Divisor one = makeDivisor(1);
  Plane plane{.inputElements = 1, .outputElements = 1, .windowElements = 1};
  plane.axes.fill(
      {.input = one, .output = one, .taps = one, .stride = one, .dilation = 1});
  for (size_t i = 0; i < size.size(); ++i) {
    // The kernels also form the coordinates of the padding.
    narrow(window.padsBefore[i] + input[i + 2] + window.padsAfter[i]);
    plane.axes[plane.axes.size() - size.size() + i] = {
        .input = makeDivisor(input[i + 2]),
        .output = makeDivisor(output[i + 2]),
        .taps = makeDivisor(size[i]),
        .stride = makeDivisor(window.strides[i]),
        .dilation = narrow(window.dilations[i]),
        .padBefore = narrow(window.padsBefore[i])};
    plane.inputElements = narrow(plane.inputElements * input[i + 2]);
    plane.outputElements = narrow(plane.outputElements * output[i + 2]);
    plane.windowElements = narrow(plane.windowElements * size[i]);
  }
  return plane;
}

namespace {

/// The gradient finds the maxima again, and keeps their places in scratch.
class MaxPoolTask final : public Task {
public:
  MaxPoolTask(Gpu &gpu, const MaxPool &pool)
      : gpu(gpu), isGradient(pool.gradient),
        planes(pool.inputShape[0] * pool.inputShape[1]),
        plane(describePlane(pool.inputShape, pool.outputShape, pool.size,
                            pool.window)),
        findMaxima(gpu.findKernel(kMaxPoolPtx, "findMaxima")),
        collectGradients(gpu.findKernel(kMaxPoolPtx, "collectGradients")) {}

  int64_t getScratchBytes() const override {
    return isGradient ? planes * plane.outputElements * int64_t{sizeof(int32_t)}
                      : 0;
  }

  void run(void *const *operands, std::byte *scratch) override {
    const Grid outputs = cover(planes * plane.outputElements);
    if (!isGradient)
      return gpu.launchWith(findMaxima, outputs,
                            bind(operands[0], operands[1], nullptr));
    gpu.launchWith(findMaxima, outputs, bind(operands[1], nullptr, scratch));
    gpu.launchWith(collectGradients, cover(planes * plane.inputElements),
                   bind(operands[2], operands[0], scratch));
  }

private:
  MaxPoolArguments bind(void *input, void *output, void *winners) const {
    return {.input = static_cast<float *>(input),
            .output = static_cast<float *>(output),
            .winners = static_cast<int32_t *>(winners),
            .planes = planes,
            .plane = plane};
  }

  const Gpu &gpu;
  bool isGradient;
  int64_t planes;
  Plane plane;
  CUfunction findMaxima, collectGradients;
};

/// What tells the kinds of convolution apart.
struct ConvolutionKernel {
  const char *name;
  int64_t threads;
  /// The numbers of the operands.
  size_t input, filter, output;
};

} // namespace

std::unique_ptr<Task> prepare(Gpu &gpu, const MaxPool &pool) {
  return std::make_unique<MaxPoolTask>(gpu, pool);
}

static ConvolutionKernel chooseKernel(const Convolution &convolution) {
  if (convolution.kind == Convolution::Kind::Forward)
    return {.name = "convolve",
            .threads = convolution.output.countElements(),
            .input = 0,
            .filter = 1,
            .output = 2};
  if (convolution.kind == Convolution::Kind::InputGradient)
    return {.name = "computeInputGradient",
            .threads = convolution.input.countElements(),
            .input = 2,
            .filter = 1,
            .output = 0};
  return {.name = "computeFilterGradient",
          .threads = convolution.filter.countElements() * kWarp,
          .input = 1,
          .filter = 2,
          .output = 0};
}

std::unique_ptr<Task> prepare(Gpu &gpu, const Convolution &convolution) {
  const ConvolutionKernel chosen = chooseKernel(convolution);
  CUfunction kernel = gpu.findKernel(kConvolutionPtx, chosen.name);
  const std::span<const int64_t> filter = convolution.filter.shape;
  const ConvolutionArguments arguments{
      .input = {.type = getFloatType(convolution.input.element)},
      .filter = {.type = getFloatType(convolution.filter.element)},
      .output = {.type = getFloatType(convolution.output.element)},
      .batch = convolution.input.shape[0],
      .groups = convolution.groups,
      .channels = filter[1],
      .filters = filter[0] / convolution.groups,
      .plane = describePlane(convolution.input.shape, convolution.output.shape,
                             filter.subspan(2), convolution.window)};
  const bool hasBias =
      convolution.hasBias && convolution.kind == Convolution::Kind::Forward;
  return makeTask([=, &gpu](void *const *operands) {
    ConvolutionArguments bound = arguments;
    bound.input.data = operands[chosen.input];
    bound.filter.data = operands[chosen.filter];
    bound.output.data = operands[chosen.output];
    if (hasBias)
      bound.bias = static_cast<const float *>(operands[3]);
    gpu.launchWith(kernel, cover(chosen.threads), bound);
  });
}

} // namespace tuner::runtime::cuda
