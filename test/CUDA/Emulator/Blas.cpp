// Stands in for cuBLASLt, as far as its manual describes column-major matmuls
// of f32, bf16 and f16 with a bias. Where the manual leaves the library a
// choice, this takes the one that demands most of the caller.

#include "Blas.h"
#include "Emulator.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

struct cublasLtContext {};

namespace tuner::emulator::blas {

static Problem getProblem(cublasLtMatmulDesc_t operation,
                          cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                          cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d) {
  return {*static_cast<Operation *>(operation), *static_cast<Layout *>(a),
          *static_cast<Layout *>(b), *static_cast<Layout *>(c ? c : d),
          *static_cast<Layout *>(d)};
}

static cublasStatus_t verify(const Problem &problem) {
  const auto &[operation, a, b, c, d] = problem;
  for (const Layout &layout : {a, b, c, d}) {
    if (layout.leading < layout.rows || layout.batch != d.batch)
      return CUBLAS_STATUS_INVALID_VALUE;
    if (std::min<int64_t>({layout.rows, layout.columns, layout.batch}) < 1 ||
        std::max(layout.rows, layout.columns) >
            std::numeric_limits<int32_t>::max())
      return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  if ((operation.transposeA ? a.columns : a.rows) != d.rows ||
      (operation.transposeB ? b.rows : b.columns) != d.columns ||
      (operation.transposeB ? b.columns : b.rows) != problem.getDepth() ||
      c.rows != d.rows || c.columns != d.columns)
    return CUBLAS_STATUS_INVALID_VALUE;

  const bool isListed =
      operation.computeType == CUBLAS_COMPUTE_32F &&
      operation.scaleType == CUDA_R_32F &&
      (a.type == CUDA_R_32F || a.type == CUDA_R_16BF || a.type == CUDA_R_16F) &&
      b.type == a.type && (c.type == a.type || c.type == CUDA_R_32F) &&
      d.type == c.type &&
      (operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT || problem.hasBias()) &&
      (operation.biasType == -1 || operation.biasType == d.type);
  return isListed ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

template <typename T>
static cublasStatus_t assign(T &attribute, const void *value, size_t bytes) {
  if (!value || bytes != sizeof(T))
    return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(static_cast<void *>(&attribute), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

template <typename Object, typename Handle>
static cublasStatus_t destroy(Handle handle) {
  delete static_cast<Object *>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

} // namespace tuner::emulator::blas

using namespace tuner::emulator;
using namespace tuner::emulator::blas;

const char *cublasLtGetStatusName(cublasStatus_t status) {
  switch (status) {
  case CUBLAS_STATUS_SUCCESS:
    return "CUBLAS_STATUS_SUCCESS";
  case CUBLAS_STATUS_NOT_INITIALIZED:
    return "CUBLAS_STATUS_NOT_INITIALIZED";
  case CUBLAS_STATUS_INVALID_VALUE:
    return "CUBLAS_STATUS_INVALID_VALUE";
  case CUBLAS_STATUS_NOT_SUPPORTED:
    return "CUBLAS_STATUS_NOT_SUPPORTED";
  default:
    return "an unknown status";
  }
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  *handle = new cublasLtContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return destroy<cublasLtContext>(handle);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout,
                                          cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  *layout = new Layout{{},
                       type,
                       static_cast<int64_t>(rows),
                       static_cast<int64_t>(columns),
                       leading};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return destroy<Layout>(layout);
}

cublasStatus_t
cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t handle,
                                 cublasLtMatrixLayoutAttribute_t attribute,
                                 const void *value, size_t bytes) {
  auto &layout = *static_cast<Layout *>(handle);
  if (attribute == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)
    return assign(layout.batch, value, bytes);
  if (attribute == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)
    return assign(layout.stride, value, bytes);
  fail("the emulator lacks attribute " + std::to_string(attribute) +
       " of a matrix layout");
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t computeType,
                                        cudaDataType_t scaleType) {
  *operation = new Operation{{}, computeType, scaleType};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return destroy<Operation>(operation);
}

cublasStatus_t
cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                               cublasLtMatmulDescAttributes_t attribute,
                               const void *value, size_t bytes) {
  auto &operation = *static_cast<Operation *>(handle);
  switch (attribute) {
  case CUBLASLT_MATMUL_DESC_TRANSA:
    return assign(operation.transposeA, value, bytes);
  case CUBLASLT_MATMUL_DESC_TRANSB:
    return assign(operation.transposeB, value, bytes);
  case CUBLASLT_MATMUL_DESC_EPILOGUE:
    return assign(operation.epilogue, value, bytes);
  case CUBLASLT_MATMUL_DESC_BIAS_POINTER:
    return assign(operation.bias, value, bytes);
  case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE:
    return assign(operation.biasType, value, bytes);
  default:
    fail("the emulator lacks attribute " + std::to_string(attribute) +
         " of a matmul");
  }
}

cublasStatus_t
cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
  *preference = new Preference{};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t
cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy<Preference>(preference);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(
    cublasLtMatmulPreference_t handle,
    cublasLtMatmulPreferenceAttributes_t attribute, const void *value,
    size_t bytes) {
  auto &preference = *static_cast<Preference *>(handle);
  switch (attribute) {
  case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
    return assign(preference.workspaceBytes, value, bytes);
  case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK:
    return assign(preference.reductions, value, bytes);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES:
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES:
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES:
    return assign(
        preference
            .alignments[attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES],
        value, bytes);
  default:
    fail("the emulator lacks attribute " + std::to_string(attribute) +
         " of a preference");
  }
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
    cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
    cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t preferenceHandle, int requested,
    cublasLtMatmulHeuristicResult_t *results, int *found) {
  if (!handle)
    return CUBLAS_STATUS_NOT_INITIALIZED;
  if (requested <= 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  const Problem problem = getProblem(operation, a, b, c, d);
  if (const cublasStatus_t status = verify(problem))
    return status;

  const auto &preference = *static_cast<Preference *>(preferenceHandle);
  // Any size will do that is often, but not always, more than 0.
  const uint64_t workspaceBytes = problem.getDepth() / 8 * 100;
  const Algorithm algorithm{
      .workspaceBytes = std::min(workspaceBytes, preference.workspaceBytes),
      .alignments = preference.alignments,
      .biasAlignment = static_cast<uint32_t>(
          std::gcd(reinterpret_cast<uintptr_t>(problem.operation.bias), 256U)),
      .roundsHalfway = (preference.reductions &
                        ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) != 0};
  *results = {.workspaceSize = algorithm.workspaceBytes,
              .state = CUBLAS_STATUS_SUCCESS};
  std::memcpy(&results->algo, &algorithm, sizeof(algorithm));
  *found = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t
cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
               const void *alpha, const void *a, cublasLtMatrixLayout_t aLayout,
               const void *b, cublasLtMatrixLayout_t bLayout, const void *beta,
               const void *c, cublasLtMatrixLayout_t cLayout, void *d,
               cublasLtMatrixLayout_t dLayout,
               const cublasLtMatmulAlgo_t *algorithm, void *workspace,
               size_t workspaceBytes, cudaStream_t stream) {
  if (!handle)
    return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!algorithm)
    fail("the emulator's cublasLtMatmul needs an algorithm");
  if (!alpha || !beta || !a || !b || !d || (c == d && cLayout != dLayout))
    return CUBLAS_STATUS_INVALID_VALUE;
  Call call{.problem =
                getProblem(operation, aLayout, bLayout, cLayout, dLayout),
            .alpha = *static_cast<const float *>(alpha),
            .beta = *static_cast<const float *>(beta),
            .a = a,
            .b = b,
            .c = c,
            .d = d,
            .workspace = workspace};
  std::memcpy(&call.algorithm, algorithm, sizeof(call.algorithm));
  if (const cublasStatus_t status = verify(call.problem))
    return status;
  if (workspaceBytes < call.algorithm.workspaceBytes)
    return CUBLAS_STATUS_INVALID_VALUE;

  count("cublasLtMatmul");
  enqueue(stream, [call] { execute(call); });
  return CUBLAS_STATUS_SUCCESS;
}
