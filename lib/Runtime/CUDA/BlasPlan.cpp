// cuBLASLt's matrices are column-major, so it sees each of ours transposed. It
// computes `result' = rhs' lhs'`: its A is our right operand, and its B our
// left.

#include "Runtime/CUDA/BlasPlan.h"

#include "Runtime/Memory.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace tuner::runtime::cuda {

using storage::Error;

/// What NVIDIA recommends for sm_90 and later.
constexpr uint64_t kMaxWorkspaceBytes = 32 << 20;

namespace {

// NOLINTBEGIN(readability-identifier-naming)
struct BlasLibrary : Library {
  BlasLibrary()
      : Library("libcublasLt.so." + std::to_string(CUBLAS_VER_MAJOR),
                "NVIDIA's cuBLAS") {}

  TUNER_IMPORT(cublasLtCreate);
  TUNER_IMPORT(cublasLtDestroy);
  TUNER_IMPORT(cublasLtGetStatusName);
  TUNER_IMPORT(cublasLtMatmul);
  TUNER_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  TUNER_IMPORT(cublasLtMatmulDescCreate);
  TUNER_IMPORT(cublasLtMatmulDescDestroy);
  TUNER_IMPORT(cublasLtMatmulDescSetAttribute);
  TUNER_IMPORT(cublasLtMatmulPreferenceCreate);
  TUNER_IMPORT(cublasLtMatmulPreferenceDestroy);
  TUNER_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  TUNER_IMPORT(cublasLtMatrixLayoutCreate);
  TUNER_IMPORT(cublasLtMatrixLayoutDestroy);
  TUNER_IMPORT(cublasLtMatrixLayoutSetAttribute);
};
// NOLINTEND(readability-identifier-naming)

} // namespace

static const BlasLibrary &getLibrary() {
  static const BlasLibrary library;
  return library;
}

static void check(cublasStatus_t status, const char *function) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error(std::string(function) + " failed with " +
                getLibrary().cublasLtGetStatusName(status));
}

#define TUNER_BLAS(function, ...)                                              \
  check(getLibrary().function(__VA_ARGS__), #function)

// The type of a value must be the one that the header gives for the attribute.

template <typename T>
static void set(cublasLtMatmulDesc_t operation,
                cublasLtMatmulDescAttributes_t attribute, T value) {
  TUNER_BLAS(cublasLtMatmulDescSetAttribute, operation, attribute,
             static_cast<const void *>(&value), sizeof(T));
}

template <typename T>
static void set(cublasLtMatrixLayout_t layout,
                cublasLtMatrixLayoutAttribute_t attribute, T value) {
  TUNER_BLAS(cublasLtMatrixLayoutSetAttribute, layout, attribute, &value,
             sizeof(T));
}

template <typename T>
static void set(cublasLtMatmulPreference_t preference,
                cublasLtMatmulPreferenceAttributes_t attribute, T value) {
  TUNER_BLAS(cublasLtMatmulPreferenceSetAttribute, preference, attribute,
             &value, sizeof(T));
}

static cudaDataType getDataType(ElementType element) {
  switch (element) {
  case ElementType::F32:
    return CUDA_R_32F;
  case ElementType::BF16:
    return CUDA_R_16BF;
  case ElementType::F16:
    return CUDA_R_16F;
  default:
    throw Error("a matmul on a GPU needs f32, bf16 or f16 elements");
  }
}

static std::string describe(const Matmul &matmul) {
  const TensorType lhs{matmul.operandElement,
                       {matmul.batch, matmul.m, matmul.k}};
  const TensorType rhs{matmul.operandElement,
                       {matmul.batch, matmul.k, matmul.n}};
  const TensorType result{matmul.resultElement,
                          {matmul.batch, matmul.m, matmul.n}};
  return "the product of " + lhs.str() + " and " + rhs.str() + " as " +
         result.str() + (matmul.hasBias ? ", with a bias" : "");
}

/// Row-major matrices of `[rows, columns]`, or else of `[columns, rows]`.
static std::shared_ptr<cublasLtMatrixLayoutOpaque_t>
createLayout(ElementType element, int64_t batch, int64_t rows, int64_t columns,
             bool isTransposed) {
  if (isTransposed)
    std::swap(rows, columns);
  cublasLtMatrixLayout_t layout = nullptr;
  TUNER_BLAS(cublasLtMatrixLayoutCreate, &layout, getDataType(element), columns,
             rows, /*ld=*/columns);
  const std::shared_ptr<cublasLtMatrixLayoutOpaque_t> owner(
      layout, getLibrary().cublasLtMatrixLayoutDestroy);
  if (batch > 1) {
    set(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
        static_cast<int32_t>(batch));
    set<int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                 rows * columns);
  }
  return owner;
}

std::shared_ptr<cublasLtContext> createBlasHandle() {
  cublasLtHandle_t handle = nullptr;
  TUNER_BLAS(cublasLtCreate, &handle);
  return {handle, getLibrary().cublasLtDestroy};
}

BlasPlan::BlasPlan(cublasLtHandle_t handle, const Matmul &matmul)
    : handle(handle), matmul(matmul) {
  if (std::max({matmul.batch, matmul.m, matmul.n, matmul.k}) >
      std::numeric_limits<int32_t>::max())
    throw Error("cuBLAS takes only sizes below 2^31, so not " +
                describe(matmul));
  lhsLayout = createLayout(matmul.operandElement, matmul.batch, matmul.m,
                           matmul.k, matmul.transposeLhs);
  rhsLayout = createLayout(matmul.operandElement, matmul.batch, matmul.k,
                           matmul.n, matmul.transposeRhs);
  resultLayout = createLayout(matmul.resultElement, matmul.batch, matmul.m,
                              matmul.n, /*isTransposed=*/false);

  cublasLtMatmulDesc_t created = nullptr;
  TUNER_BLAS(cublasLtMatmulDescCreate, &created, CUBLAS_COMPUTE_32F,
             /*scaleType=*/CUDA_R_32F);
  operation = {created, getLibrary().cublasLtMatmulDescDestroy};
  set<int32_t>(created, CUBLASLT_MATMUL_DESC_TRANSA,
               matmul.transposeRhs ? CUBLAS_OP_T : CUBLAS_OP_N);
  set<int32_t>(created, CUBLASLT_MATMUL_DESC_TRANSB,
               matmul.transposeLhs ? CUBLAS_OP_T : CUBLAS_OP_N);
  if (matmul.hasBias) {
    set<uint32_t>(created, CUBLASLT_MATMUL_DESC_EPILOGUE,
                  CUBLASLT_EPILOGUE_BIAS);
    // The heuristic takes the bias's alignment from its address.
    setBias(std::bit_cast<const void *>(intptr_t{kAlignment}));
  }
  chooseAlgorithm();
}

void BlasPlan::setBias(const void *bias) {
  set(operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
}

void BlasPlan::chooseAlgorithm() {
  cublasLtMatmulPreference_t preference = nullptr;
  TUNER_BLAS(cublasLtMatmulPreferenceCreate, &preference);
  const std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owner(
      preference, getLibrary().cublasLtMatmulPreferenceDestroy);
  set(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMaxWorkspaceBytes);
  // The other ways to split a sum round its parts to the result's type.
  set<uint32_t>(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);

  // Each matrix of a batch starts where the one before ends.
  const auto setAlignment = [&](cublasLtMatmulPreferenceAttributes_t attribute,
                                int64_t elements, ElementType element) {
    const int64_t stride = matmul.batch > 1 ? elements * sizeOf(element) : 0;
    set(preference, attribute,
        static_cast<uint32_t>(std::gcd(kAlignment, stride)));
  };
  setAlignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, matmul.k * matmul.n,
               matmul.operandElement);
  setAlignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, matmul.m * matmul.k,
               matmul.operandElement);
  setAlignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, matmul.m * matmul.n,
               matmul.resultElement);
  setAlignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, matmul.m * matmul.n,
               matmul.resultElement);

  int found = 0;
  const cublasStatus_t status = getLibrary().cublasLtMatmulAlgoGetHeuristic(
      handle, operation.get(), rhsLayout.get(), lhsLayout.get(),
      resultLayout.get(), resultLayout.get(), preference,
      /*requestedAlgoCount=*/1, &choice, &found);
  if (status != CUBLAS_STATUS_NOT_SUPPORTED)
    check(status, "cublasLtMatmulAlgoGetHeuristic");
  if (status != CUBLAS_STATUS_SUCCESS || found == 0 ||
      choice.state != CUBLAS_STATUS_SUCCESS)
    throw Error("cuBLAS has no algorithm for " + describe(matmul));
}

void BlasPlan::run(CUstream stream, const void *lhs, const void *rhs,
                   void *result, const void *bias, void *workspace) {
  if (matmul.hasBias)
    setBias(bias);
  // The call reads these before it returns.
  const float alpha = 1;
  const float beta = matmul.accumulate ? 1 : 0;
  TUNER_BLAS(cublasLtMatmul, handle, operation.get(), &alpha, rhs,
             rhsLayout.get(), lhs, lhsLayout.get(), &beta, result,
             resultLayout.get(), result, resultLayout.get(), &choice.algo,
             choice.workspaceSize > 0 ? workspace : nullptr,
             choice.workspaceSize, stream);
}

} // namespace tuner::runtime::cuda
