#include "Runtime/CPU/Primitive.h"
#include "Runtime/Memory.h"

#include <cstring>
#include <functional>
#include <numeric>

namespace tuner::runtime {

using Dims = dnnl::memory::dims;
using Kind = Convolution::Kind;

/// Leaves the layout to the primitive.
static dnnl::memory::desc describeAny(const Dims &shape, ElementType element) {
  return {shape, getDataType(element), dnnl::memory::format_tag::any};
}

namespace {

/// A convolution in oneDNN's terms.
class ConvolutionDescriber {
public:
  ConvolutionDescriber(const Convolution &convolution, Precision precision)
      : convolution(convolution), read(precision.operands),
        written(precision.result), input(convolution.input.shape),
        filter(convolution.filter.shape), output(convolution.output.shape),
        gaps(convolution.window.dilations) {
    if (convolution.groups > 1) {
      filter.front() /= convolution.groups;
      filter.insert(filter.begin(), convolution.groups);
    }
    for (int64_t &gap : gaps)
      --gap;
  }

  PrimitiveCall describeCall() const {
    if (convolution.kind == Kind::Forward)
      return describeForward();
    if (convolution.kind == Kind::InputGradient)
      return describeInputGradient();
    return describeFilterGradient();
  }

private:
  static PrimitiveOperand operand(int role, const Dims &shape,
                                  ElementType element) {
    return {.role = role, .layout = describeRowMajor(shape, element)};
  }

  dnnl::convolution_forward::primitive_desc
  selectForward(const dnnl::memory::desc &bias, ElementType result) const {
    const Window &window = convolution.window;
    return describe<dnnl::convolution_forward>(
        getDefaultAttributes(), dnnl::prop_kind::forward_training,
        dnnl::algorithm::convolution_direct, describeAny(input, read),
        describeAny(filter, read), bias, describeAny(output, result),
        window.strides, gaps, window.padsBefore, window.padsAfter);
  }

  template <typename Op>
  dnnl::primitive_desc selectGradient(ElementType inputElement,
                                      ElementType filterElement) const {
    const Window &window = convolution.window;
    return describeGradient<Op>(
        selectForward({}, read), dnnl::algorithm::convolution_direct,
        describeAny(input, inputElement), describeAny(filter, filterElement),
        describeAny(output, read), window.strides, gaps, window.padsBefore,
        window.padsAfter);
  }

  PrimitiveCall describeForward() const {
    std::vector operands = {operand(DNNL_ARG_SRC, input, read),
                            operand(DNNL_ARG_WEIGHTS, filter, read),
                            operand(DNNL_ARG_DST, output, written)};
    dnnl::memory::desc bias;
    if (convolution.hasBias) {
      operands.push_back(operand(DNNL_ARG_BIAS, {output[1]}, ElementType::F32));
      bias = operands.back().layout;
    }
    return {.descriptor = selectForward(bias, written),
            .operands = std::move(operands)};
  }

  PrimitiveCall describeInputGradient() const {
    return {.descriptor =
                selectGradient<dnnl::convolution_backward_data>(written, read),
            .operands = {operand(DNNL_ARG_DIFF_DST, output, read),
                         operand(DNNL_ARG_WEIGHTS, filter, read),
                         operand(DNNL_ARG_DIFF_SRC, input, written)}};
  }

  PrimitiveCall describeFilterGradient() const {
    return {.descriptor = selectGradient<dnnl::convolution_backward_weights>(
                read, written),
            .operands = {operand(DNNL_ARG_DIFF_DST, output, read),
                         operand(DNNL_ARG_SRC, input, read),
                         operand(DNNL_ARG_DIFF_WEIGHTS, filter, written)}};
  }

  const Convolution &convolution;
  ElementType read, written;
  Dims input, filter, output;
  /// oneDNN counts the elements between two taps, so that 0 is dense.
  Dims gaps;
};

/// A filter's gradient from a copy of the input that has its padding as zeros.
class PaddedGradientTask final : public Task {
public:
  explicit PaddedGradientTask(const Convolution &gradient)
      : input(gradient.input), padded(gradient.input),
        padsBefore(gradient.window.padsBefore) {
    Convolution unpadded = gradient;
    Window &window = unpadded.window;
    for (size_t axis = 0; axis < padsBefore.size(); ++axis)
      padded.shape[axis + 2] += std::exchange(window.padsBefore[axis], 0) +
                                std::exchange(window.padsAfter[axis], 0);
    unpadded.input = padded;
    task = prepare(unpadded);
    layout.add(task->getScratchBytes());
    copy = layout.add(padded.countBytes());
  }

  int64_t getScratchBytes() const override { return layout.getBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    const int64_t size = sizeOf(input.element);
    const int64_t width = input.shape.back();
    std::memset(scratch + copy, 0, padded.countBytes());
    for (int64_t first = 0; first < input.countElements(); first += width)
      std::memcpy(scratch + copy + (locate(first) * size),
                  static_cast<const std::byte *>(operands[kRhs]) +
                      (first * size),
                  width * size);
    const std::array<void *, 3> staged = {operands[kLhs], scratch + copy,
                                          operands[kResult]};
    task->run(staged.data(), scratch);
  }

private:
  /// Where an element of the input is in the copy.
  int64_t locate(int64_t element) const {
    int64_t place = 0;
    int64_t stride = 1;
    for (size_t axis = input.shape.size(); axis-- > 2;) {
      place += ((element % input.shape[axis]) + padsBefore[axis - 2]) * stride;
      element /= input.shape[axis];
      stride *= padded.shape[axis];
    }
    return place + (element * stride);
  }

  TensorType input, padded;
  Dims padsBefore;
  std::unique_ptr<Task> task;
  ScratchLayout layout;
  Offset copy = 0;
};

} // namespace

static int64_t multiplyAxesFrom(const TensorType &type, int axis) {
  return std::accumulate(type.shape.begin() + axis, type.shape.end(),
                         int64_t{1}, std::multiplies<>());
}

/// For an input that is smaller than the filter, oneDNN has no direct kernel on
/// AVX2, and its fallback takes four copies of the filter for each thread.
static bool needsPaddedInput(const Convolution &convolution) {
  const Window &window = convolution.window;
  for (size_t axis = 0; axis < window.padsBefore.size(); ++axis)
    if (convolution.input.shape[axis + 2] <
            convolution.filter.shape[axis + 2] &&
        window.padsBefore[axis] + window.padsAfter[axis] > 0)
      return convolution.kind == Kind::FilterGradient;
  return false;
}

std::unique_ptr<Task> prepare(const Convolution &convolution) {
  if (needsPaddedInput(convolution))
    return std::make_unique<PaddedGradientTask>(convolution);
  const TensorType *lhs = &convolution.input;
  const TensorType *rhs = &convolution.filter;
  const TensorType *result = &convolution.output;
  if (convolution.kind != Kind::Forward)
    std::swap(lhs, result);
  if (convolution.kind == Kind::FilterGradient)
    std::swap(rhs, result);

  const Contraction contraction{
      .precision = {.operands = lhs->element, .result = result->element},
      .lhsElements = lhs->countElements(),
      .rhsElements = rhs->countElements(),
      .outer = result->shape[0],
      .channels = result->shape[1],
      .inner = multiplyAxesFrom(*result, 2),
      .hasBias = convolution.hasBias && convolution.kind == Kind::Forward};
  const int64_t products = convolution.output.countElements() *
                           multiplyAxesFrom(convolution.filter, 1);
  return preparePrimitive(contraction, products, [&](Precision precision) {
    return ConvolutionDescriber(convolution, precision).describeCall();
  });
}

} // namespace tuner::runtime
