#include "Runtime/CUDA/DNN/Graph.h"

#include <array>

namespace tuner::runtime::cuda::dnn {

static cudnnDataType_t getDataType(ElementType element) {
  switch (element) {
  case ElementType::Bool:
    return CUDNN_DATA_BOOLEAN;
  case ElementType::I32:
    return CUDNN_DATA_INT32;
  case ElementType::BF16:
    return CUDNN_DATA_BFLOAT16;
  case ElementType::F16:
    return CUDNN_DATA_HALF;
  case ElementType::F32:
    return CUDNN_DATA_FLOAT;
  default:
    throw Unsupported("the element type is not f32, bf16 or f16");
  }
}

Layout Layout::rowMajor(ElementType element, const Dims &dims) {
  Dims strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * dims[axis];
  return {element, dims, strides};
}

Layout Layout::transpose(size_t first, size_t second) const {
  Layout result = *this;
  std::swap(result.dims[first], result.dims[second]);
  std::swap(result.strides[first], result.strides[second]);
  return result;
}

Descriptor Graph::describe(const Layout &layout) {
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, getDataType(layout.element))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, layout.dims)
      .set(CUDNN_ATTR_TENSOR_STRIDES, layout.strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, ++lastId)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, kTensorAlignment);
}

Tensor Graph::addOperand(const Layout &layout) {
  Tensor tensor{layout, describe(layout).finalize()};
  operandIds.push_back(lastId);
  operandBytes += TensorType{layout.element, layout.dims}.countBytes();
  return tensor;
}

Tensor Graph::addVirtual(const Layout &layout) {
  return {layout,
          describe(layout).set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, true).finalize()};
}

Tensor Graph::addScalar(float value) {
  const Layout layout = Layout::rowMajor(ElementType::F32, {1, 1, 1, 1});
  Tensor tensor{
      layout,
      describe(layout).set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, true).finalize()};
  scalars.push_back({value, lastId});
  return tensor;
}

static Descriptor describePointwise(cudnnPointwiseMode_t mode,
                                    ElementType result) {
  return Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_POINTWISE_MODE, mode)
      .set(CUDNN_ATTR_POINTWISE_MATH_PREC,
           result == ElementType::Bool ? CUDNN_DATA_BOOLEAN : CUDNN_DATA_FLOAT);
}

Tensor Graph::applyPointwise(const Descriptor &function,
                             const std::vector<Tensor> &operands,
                             const Tensor &result) {
  constexpr std::array kNames = {CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                                 CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                                 CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  Descriptor operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, function);
  for (size_t i = 0; i < operands.size(); ++i)
    operation.set(kNames.at(i), operands[i].descriptor);
  operations.push_back(
      operation.set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, result.descriptor)
          .set(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1.0F)
          .set(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1.0F)
          .finalize());
  return result;
}

Tensor Graph::pointwise(cudnnPointwiseMode_t mode,
                        const std::vector<Tensor> &operands,
                        const Tensor &result) {
  return applyPointwise(
      describePointwise(mode, result.layout.element).finalize(), operands,
      result);
}

Tensor Graph::pointwise(cudnnPointwiseMode_t mode,
                        const std::vector<Tensor> &operands,
                        ElementType element) {
  return pointwise(mode, operands,
                   addVirtual(operands.front().layout.withElement(element)));
}

Tensor Graph::index(const Tensor &tensor, int64_t axis) {
  return applyPointwise(
      describePointwise(CUDNN_POINTWISE_GEN_INDEX, ElementType::I32)
          .set(CUDNN_ATTR_POINTWISE_AXIS, axis)
          .finalize(),
      {tensor}, addVirtual(tensor.layout.withElement(ElementType::I32)));
}

Tensor Graph::matmul(const Tensor &lhs, const Tensor &rhs,
                     const Tensor &result) {
  operations.push_back(
      Descriptor(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_MATMUL_ADESC, lhs.descriptor)
          .set(CUDNN_ATTR_OPERATION_MATMUL_BDESC, rhs.descriptor)
          .set(CUDNN_ATTR_OPERATION_MATMUL_CDESC, result.descriptor)
          .set(CUDNN_ATTR_OPERATION_MATMUL_DESC,
               Descriptor(CUDNN_BACKEND_MATMUL_DESCRIPTOR)
                   .set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_DATA_FLOAT)
                   .finalize())
          .finalize());
  return result;
}

Tensor Graph::reduce(cudnnReduceTensorOp_t kind, const Tensor &operand,
                     const Tensor &result) {
  operations.push_back(
      Descriptor(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_REDUCTION_DESC,
               Descriptor(CUDNN_BACKEND_REDUCTION_DESCRIPTOR)
                   .set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_DATA_FLOAT)
                   .set(CUDNN_ATTR_REDUCTION_OPERATOR, kind)
                   .finalize())
          .set(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, operand.descriptor)
          .set(CUDNN_ATTR_OPERATION_REDUCTION_YDESC, result.descriptor)
          .finalize());
  return result;
}

Tensor Graph::transpose(const Tensor &operand, ElementType element) {
  const size_t rank = operand.layout.dims.size();
  Tensor result = addVirtual(
      operand.layout.transpose(rank - 2, rank - 1).withElement(element));
  operations.push_back(
      Descriptor(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_RESHAPE_XDESC, operand.descriptor)
          .set(CUDNN_ATTR_OPERATION_RESHAPE_YDESC, result.descriptor)
          .finalize());
  return result;
}

namespace {
struct ConvolutionNames {
  cudnnBackendDescriptorType_t operation;
  Descriptor::Name lhs, rhs, result, window, alpha, beta;
};
} // namespace

static ConvolutionNames getNames(Convolution::Kind kind) {
  if (kind == Convolution::Kind::Forward)
    return {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};
  if (kind == Convolution::Kind::InputGradient)
    return {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};
  return {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA};
}

static Descriptor describeWindow(const Window &window) {
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS,
           int64_t{std::ssize(window.strides)})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, window.padsBefore)
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, window.padsAfter)
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, window.dilations)
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, window.strides)
      .finalize();
}

Tensor Graph::convolve(Convolution::Kind kind, const Window &window,
                       const Tensor &lhs, const Tensor &rhs,
                       const Tensor &result) {
  const ConvolutionNames names = getNames(kind);
  operations.push_back(Descriptor(names.operation)
                           .set(names.lhs, lhs.descriptor)
                           .set(names.rhs, rhs.descriptor)
                           .set(names.result, result.descriptor)
                           .set(names.window, describeWindow(window))
                           .set(names.alpha, 1.0F)
                           .set(names.beta, 0.0F)
                           .finalize());
  return result;
}

} // namespace tuner::runtime::cuda::dnn
