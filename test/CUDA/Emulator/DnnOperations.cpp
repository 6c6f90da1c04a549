// The operations of cuDNN's graphs, other than convolutions.

#include "CUDA/Emulator/DnnGraph.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tuner::emulator::dnn {

using Inputs = Operation::Inputs;

/// Whether each size of `small` is 1, or that of `large`. The axis of the heads
/// may also be grouped.
static bool broadcasts(const Dims &small, const Dims &large, bool groupsHeads) {
  if (small.size() != large.size())
    return false;
  for (size_t axis = 0; axis < small.size(); ++axis)
    if (small[axis] != 1 && small[axis] != large[axis] &&
        (!groupsHeads || axis != 1 || large[axis] % small[axis] != 0))
      return false;
  return true;
}

/// For each element of `large`, the one of `small` that covers it.
static Dims broadcast(const Dims &small, const Dims &large) {
  Dims strides(small.size(), 1);
  for (size_t axis = small.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * small[axis];
  return mapIndices(large, [&](size_t axis, int64_t i) {
    return i / (large[axis] / small[axis]) * strides[axis];
  });
}

namespace {
struct Function {
  size_t arity;
  float (*apply)(float x, float b, float t);
};
} // namespace

static Function getFunction(cudnnPointwiseMode_t mode) {
#define FUNCTION(name, arity, value)                                           \
  case CUDNN_POINTWISE_##name:                                                 \
    return {                                                                   \
      arity, [](float x, float b, float t) -> float { return value; }          \
    }
  switch (mode) {
    FUNCTION(IDENTITY, 1, x);
    FUNCTION(EXP, 1, std::exp(x));
    FUNCTION(LOG, 1, std::log(x));
    FUNCTION(ADD, 2, x + b);
    FUNCTION(SUB, 2, x - b);
    FUNCTION(MUL, 2, x * b);
    FUNCTION(DIV, 2, x / b);
    FUNCTION(CMP_GE, 2, x >= b);
    FUNCTION(BINARY_SELECT, 3, t != 0 ? x : b);
  default:
    throw Failure(CUDNN_STATUS_BAD_PARAM, "the emulator lacks this function");
  }
#undef FUNCTION
}

static Operation readPointwise(const Descriptor &descriptor) {
  const Descriptor &settings =
      descriptor.getChild(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR,
                          CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  const Tensor result(descriptor, CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
  std::vector<Tensor> operands;
  for (const auto name : {CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                          CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                          CUDNN_ATTR_OPERATION_POINTWISE_TDESC})
    if (descriptor.has(name))
      require(broadcasts(operands.emplace_back(descriptor, name).dims,
                         result.dims, /*groupsHeads=*/false),
              "an operand does not broadcast to the result");
  require(descriptor.get(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1.0F) == 1 &&
              descriptor.get(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1.0F) == 1,
          "the emulator does not scale operands");

  const auto mode =
      settings.get<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE);
  if (mode == CUDNN_POINTWISE_GEN_INDEX) {
    const size_t wanted = settings.get<int64_t>(CUDNN_ATTR_POINTWISE_AXIS, -1);
    require(operands.size() == 1 && wanted < result.dims.size(),
            "an index takes one operand and one of its axes");
    return {operands, result, [=](const Inputs &) {
              const Dims indices =
                  mapIndices(result.dims, [&](size_t axis, int64_t i) {
                    return axis == wanted ? i : 0;
                  });
              return Values(indices.begin(), indices.end());
            }};
  }

  const Function function = getFunction(mode);
  require(operands.size() == function.arity,
          "the function takes another number of operands");
  return {
      operands, result, [=](Inputs inputs) {
        std::vector<Values> expanded(inputs.size());
        for (size_t i = 0; i < inputs.size(); ++i) {
          if (operands[i].dims == result.dims)
            continue;
          for (const int64_t place : broadcast(operands[i].dims, result.dims))
            expanded[i].push_back((*inputs[i])[place]);
          inputs[i] = &expanded[i];
        }
        inputs.resize(3, inputs.front());
        Values values(result.countElements());
        for (size_t i = 0; i < values.size(); ++i)
          values[i] =
              function.apply((*inputs[0])[i], (*inputs[1])[i], (*inputs[2])[i]);
        return values;
      }};
}

void multiplyAdd(int64_t m, int64_t n, int64_t k, const float *lhs,
                 int64_t rowStride, int64_t columnStride, const float *rhs,
                 float *result) {
  for (int64_t row = 0; row < m; ++row)
    for (int64_t i = 0; i < k; ++i) {
      const float factor = lhs[(row * rowStride) + (i * columnStride)];
      for (int64_t column = 0; column < n; ++column)
        result[(row * n) + column] += factor * rhs[(i * n) + column];
    }
}

static Dims getBatch(const Tensor &matrices) {
  require(matrices.dims.size() >= 3, "a matmul needs a batch");
  return {matrices.dims.begin(), matrices.dims.end() - 2};
}

static Operation readMatmul(const Descriptor &descriptor) {
  const Tensor lhs(descriptor, CUDNN_ATTR_OPERATION_MATMUL_ADESC);
  const Tensor rhs(descriptor, CUDNN_ATTR_OPERATION_MATMUL_BDESC);
  const Tensor result(descriptor, CUDNN_ATTR_OPERATION_MATMUL_CDESC);
  require(descriptor
                  .getChild(CUDNN_ATTR_OPERATION_MATMUL_DESC,
                            CUDNN_BACKEND_MATMUL_DESCRIPTOR)
                  .get<cudnnDataType_t>(CUDNN_ATTR_MATMUL_COMP_TYPE) ==
              CUDNN_DATA_FLOAT,
          "the emulator computes in f32");
  const Dims batch = getBatch(result);
  require(broadcasts(getBatch(lhs), batch, /*groupsHeads=*/true) &&
              broadcasts(getBatch(rhs), batch, /*groupsHeads=*/true),
          "a batch does not broadcast to the result's");
  const int64_t m = result.dims[batch.size()];
  const int64_t n = result.dims.back();
  const int64_t k = lhs.dims.back();
  require(lhs.dims[batch.size()] == m && rhs.dims[batch.size()] == k &&
              rhs.dims.back() == n,
          "the matrices do not fit");
  return {{lhs, rhs}, result, [=](const Inputs &inputs) {
            const Dims lefts = broadcast(getBatch(lhs), batch);
            const Dims rights = broadcast(getBatch(rhs), batch);
            Values values(result.countElements());
            for (size_t i = 0; i < lefts.size(); ++i)
              multiplyAdd(m, n, k, &(*inputs[0])[lefts[i] * m * k], k, 1,
                          &(*inputs[1])[rights[i] * k * n], &values[i * m * n]);
            return values;
          }};
}

static Operation readReduction(const Descriptor &descriptor) {
  const Tensor operand(descriptor, CUDNN_ATTR_OPERATION_REDUCTION_XDESC);
  const Tensor result(descriptor, CUDNN_ATTR_OPERATION_REDUCTION_YDESC);
  const auto kind =
      descriptor
          .getChild(CUDNN_ATTR_OPERATION_REDUCTION_DESC,
                    CUDNN_BACKEND_REDUCTION_DESCRIPTOR)
          .get<cudnnReduceTensorOp_t>(CUDNN_ATTR_REDUCTION_OPERATOR);
  const bool adds = kind == CUDNN_REDUCE_TENSOR_ADD;
  require(adds || kind == CUDNN_REDUCE_TENSOR_MAX,
          "the emulator lacks this reduction");
  require(broadcasts(result.dims, operand.dims, /*groupsHeads=*/true),
          "the operand does not reduce to the result");
  return {{operand}, result, [=](const Inputs &inputs) {
            Values values(result.countElements(),
                          adds ? 0 : -std::numeric_limits<float>::infinity());
            auto term = inputs[0]->begin();
            for (const int64_t i : broadcast(result.dims, operand.dims)) {
              values[i] = adds ? values[i] + *term : std::max(values[i], *term);
              ++term;
            }
            return values;
          }};
}

/// The result is another view of the same memory.
static Operation readReshape(const Descriptor &descriptor) {
  const Tensor operand(descriptor, CUDNN_ATTR_OPERATION_RESHAPE_XDESC);
  const Tensor result(descriptor, CUDNN_ATTR_OPERATION_RESHAPE_YDESC);
  require(operand.countElements() == result.countElements(),
          "a reshape keeps the number of elements");
  return {{operand}, result, [=](const Inputs &inputs) {
            const Dims sources = operand.getOffsets();
            Values memory(sources.back() + 1,
                          std::numeric_limits<float>::quiet_NaN());
            for (size_t i = 0; i < sources.size(); ++i)
              memory[sources[i]] = (*inputs[0])[i];
            Values values;
            for (const int64_t offset : result.getOffsets())
              values.push_back(memory.at(offset));
            return values;
          }};
}

Operation readOperation(const Descriptor &descriptor) {
  switch (descriptor.getType()) {
  case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
    return readPointwise(descriptor);
  case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
    return readMatmul(descriptor);
  case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
    return readReduction(descriptor);
  case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
    return readReshape(descriptor);
  default:
    return readConvolution(descriptor);
  }
}

} // namespace tuner::emulator::dnn
