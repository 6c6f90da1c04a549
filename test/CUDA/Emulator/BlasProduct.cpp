// The arithmetic of the stand-in for cuBLASLt.

#include "Blas.h"
#include "Emulator.h"

#include <cstring>
#include <vector>

namespace tuner::emulator::blas {

static float load(cudaDataType type, const std::byte *data, int64_t place) {
  if (type == CUDA_R_16BF)
    return reinterpret_cast<const __nv_bfloat16 *>(data)[place];
  if (type == CUDA_R_16F)
    return reinterpret_cast<const __half *>(data)[place];
  return reinterpret_cast<const float *>(data)[place];
}

static void store(cudaDataType type, std::byte *data, int64_t place,
                  float value) {
  if (type == CUDA_R_16BF)
    reinterpret_cast<__nv_bfloat16 *>(data)[place] = value;
  else if (type == CUDA_R_16F)
    reinterpret_cast<__half *>(data)[place] = value;
  else
    reinterpret_cast<float *>(data)[place] = value;
}

static float roundTo(cudaDataType type, float value) {
  if (type == CUDA_R_32F)
    return value;
  return type == CUDA_R_16F ? static_cast<float>(__half(value))
                            : static_cast<float>(__nv_bfloat16(value));
}

/// Returns `op` of one matrix of a batch, dense and column-major.
static std::vector<float> unpack(const Layout &layout, const std::byte *data,
                                 int64_t matrix, bool transpose) {
  std::vector<float> values(layout.rows * layout.columns);
  for (int64_t j = 0; j < layout.columns; ++j)
    for (int64_t i = 0; i < layout.rows; ++i)
      values[transpose ? j + (i * layout.columns) : i + (j * layout.rows)] =
          load(layout.type, data,
               (matrix * layout.stride) + (j * layout.leading) + i);
  return values;
}

/// Returns the product of a dense matrix and a column.
static std::vector<float> multiply(const Call &call, const float *matrix,
                                   const float *column) {
  const int64_t depth = call.problem.getDepth();
  std::vector<float> sums(call.problem.d.rows);
  for (int64_t k = 0; k < depth; ++k) {
    if (call.algorithm.roundsHalfway && k == depth / 2)
      for (float &sum : sums)
        sum = roundTo(call.problem.d.type, sum);
    const float factor = column[k];
    for (float &sum : sums)
      sum += *matrix++ * factor;
  }
  return sums;
}

void execute(const Call &call) {
  const auto &[operation, a, b, c, d] = call.problem;
  const Algorithm &algorithm = call.algorithm;
  if (algorithm.workspaceBytes > 0)
    std::memset(resolve(call.workspace, algorithm.workspaceBytes, 256), 0xff,
                algorithm.workspaceBytes);
  const std::byte *aData =
      resolve(call.a, a.getBytes(), algorithm.alignments[0]);
  const std::byte *bData =
      resolve(call.b, b.getBytes(), algorithm.alignments[1]);
  const std::byte *cData =
      call.beta == 0 ? nullptr
                     : resolve(call.c, c.getBytes(), algorithm.alignments[2]);
  std::byte *dData = resolve(call.d, d.getBytes(), algorithm.alignments[3]);
  const std::byte *bias =
      call.problem.hasBias()
          ? resolve(operation.bias, d.rows * d.getElementBytes(),
                    algorithm.biasAlignment)
          : nullptr;

  for (int64_t matrix = 0; matrix < d.batch; ++matrix) {
    const std::vector left = unpack(a, aData, matrix, operation.transposeA);
    const std::vector right = unpack(b, bData, matrix, operation.transposeB);
    for (int64_t j = 0; j < d.columns; ++j) {
      const std::vector sums =
          multiply(call, left.data(), &right[j * call.problem.getDepth()]);
      for (int64_t i = 0; i < d.rows; ++i) {
        float value = call.alpha * sums[i];
        if (cData)
          value += call.beta * load(c.type, cData,
                                    (matrix * c.stride) + (j * c.leading) + i);
        if (bias)
          value += load(d.type, bias, i);
        store(d.type, dData, (matrix * d.stride) + (j * d.leading) + i, value);
      }
    }
  }
}

} // namespace tuner::emulator::blas
