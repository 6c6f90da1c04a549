#include "Runtime/Primitive.h"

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

} // namespace

static int64_t multiplyAxesFrom(const TensorType &type, int axis) {
  return std::accumulate(type.shape.begin() + axis, type.shape.end(),
                         int64_t{1}, std::multiplies<>());
}

std::unique_ptr<Task> prepare(const Convolution &convolution) {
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
