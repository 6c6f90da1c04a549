#include "Runtime/CPU/Primitive.h"

namespace tuner::runtime {

static dnnl::memory::desc describeMatrices(int64_t batch, int64_t rows,
                                           int64_t columns, ElementType element,
                                           bool transposed = false) {
  // A vector is its own transpose, and its strides would be ambiguous.
  if (!transposed || rows == 1 || columns == 1)
    return describeRowMajor({batch, rows, columns}, element);
  return {{batch, rows, columns},
          getDataType(element),
          dnnl::memory::format_tag::acb};
}

static PrimitiveCall describeCall(const Matmul &matmul, Precision precision) {
  const dnnl::memory::desc lhs =
      describeMatrices(matmul.batch, matmul.m, matmul.k, precision.operands,
                       matmul.transposeLhs);
  const dnnl::memory::desc rhs =
      describeMatrices(matmul.batch, matmul.k, matmul.n, precision.operands,
                       matmul.transposeRhs);
  const dnnl::memory::desc result =
      describeMatrices(matmul.batch, matmul.m, matmul.n, precision.result);
  const dnnl::memory::desc bias =
      matmul.hasBias ? describeMatrices(1, 1, matmul.n, ElementType::F32)
                     : dnnl::memory::desc();

  dnnl::primitive_attr attributes = getDefaultAttributes();
  if (matmul.accumulate) {
    dnnl::post_ops sum;
    sum.append_sum();
    attributes.set_post_ops(sum);
  }

  PrimitiveCall call{
      .descriptor = describe<dnnl::matmul>(attributes, lhs, rhs, bias, result),
      .operands = {{.role = DNNL_ARG_SRC, .layout = lhs},
                   {.role = DNNL_ARG_WEIGHTS, .layout = rhs},
                   {.role = DNNL_ARG_DST, .layout = result}}};
  if (matmul.hasBias)
    call.operands.push_back({.role = DNNL_ARG_BIAS, .layout = bias});
  return call;
}

std::unique_ptr<Task> prepare(const Matmul &matmul) {
  const Contraction contraction{
      .precision = {.operands = matmul.operandElement,
                    .result = matmul.resultElement},
      .lhsElements = matmul.batch * matmul.m * matmul.k,
      .rhsElements = matmul.batch * matmul.k * matmul.n,
      .outer = matmul.batch * matmul.m,
      .channels = matmul.n,
      .hasBias = matmul.hasBias,
      .accumulate = matmul.accumulate};
  return preparePrimitive(
      contraction, contraction.lhsElements * matmul.n,
      [&](Precision precision) { return describeCall(matmul, precision); });
}

} // namespace tuner::runtime
