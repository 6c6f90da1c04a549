// Launches for the tests of cuDNN.

#ifndef TUNER_TEST_CUDA_DNNCASES_H
#define TUNER_TEST_CUDA_DNNCASES_H

#include "tuner/Runtime/Launch.h"

#include <array>
#include <functional>

namespace tuner::runtime::cuda {

constexpr std::array kConvolutionKinds = {Convolution::Kind::Forward,
                                          Convolution::Kind::InputGradient,
                                          Convolution::Kind::FilterGradient};

/// Gives it the shape of its output.
inline Convolution inferOutput(Convolution convolution) {
  const auto &input = convolution.input.shape;
  const auto &filter = convolution.filter.shape;
  const Window &window = convolution.window;
  convolution.output.shape = {input[0], filter[0]};
  for (size_t axis = 0; axis < window.strides.size(); ++axis) {
    const int64_t slack = window.padsBefore[axis] + input[axis + 2] +
                          window.padsAfter[axis] - 1 -
                          ((filter[axis + 2] - 1) * window.dilations[axis]);
    convolution.output.shape.push_back((slack / window.strides[axis]) + 1);
  }
  return convolution;
}

/// The two that it reads, and its result.
inline std::array<TensorType *, 3> getTensors(Convolution &convolution) {
  if (convolution.kind == Convolution::Kind::Forward)
    return {&convolution.input, &convolution.filter, &convolution.output};
  if (convolution.kind == Convolution::Kind::InputGradient)
    return {&convolution.output, &convolution.filter, &convolution.input};
  return {&convolution.output, &convolution.input, &convolution.filter};
}

inline Convolution withElements(Convolution convolution, ElementType read,
                                ElementType written) {
  const auto [lhs, rhs, result] = getTensors(convolution);
  lhs->element = rhs->element = read;
  result->element = written;
  return convolution;
}

/// A small one in f32. `pick` returns a number in `[low, high]`.
inline Convolution
pickConvolution(const std::function<int64_t(int64_t low, int64_t high)> &pick) {
  Convolution convolution{.kind = kConvolutionKinds[pick(0, 2)],
                          .groups = pick(1, 3)};
  convolution.hasBias =
      convolution.kind == Convolution::Kind::Forward && pick(0, 1) == 1;
  const int64_t channels = pick(1, 4);
  convolution.input.shape = {pick(1, 3), convolution.groups * channels};
  convolution.filter.shape = {convolution.groups * pick(1, 4), channels};
  Window &window = convolution.window;
  for (int64_t axes = pick(1, 3); axes > 0; --axes) {
    const int64_t width = convolution.filter.shape.emplace_back(pick(1, 3));
    window.strides.push_back(pick(1, 3));
    const int64_t reach =
        ((width - 1) * window.dilations.emplace_back(pick(1, 2))) + 1;
    const int64_t pads = window.padsBefore.emplace_back(pick(0, 2)) +
                         window.padsAfter.emplace_back(pick(0, 2));
    convolution.input.shape.push_back(std::max<int64_t>(reach - pads, 1) +
                                      pick(0, 4));
  }
  return inferOutput(convolution);
}

} // namespace tuner::runtime::cuda

#endif // TUNER_TEST_CUDA_DNNCASES_H
