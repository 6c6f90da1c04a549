// What the stand-in for cuBLASLt keeps behind the library's handles.

#ifndef TUNER_TEST_CUDA_EMULATOR_BLAS_H
#define TUNER_TEST_CUDA_EMULATOR_BLAS_H

#include <array>
#include <cublasLt.h>

namespace tuner::emulator::blas {

struct Layout : cublasLtMatrixLayoutOpaque_t {
  cudaDataType type;
  int64_t rows, columns, leading;
  int32_t batch = 1;
  int64_t stride = 0;

  int64_t getElementBytes() const { return type == CUDA_R_32F ? 4 : 2; }
  /// From the first element of the batch to its last.
  int64_t getBytes() const {
    return (((batch - 1) * stride) + ((columns - 1) * leading) + rows) *
           getElementBytes();
  }
};

struct Operation : cublasLtMatmulDescOpaque_t {
  cublasComputeType_t computeType;
  cudaDataType scaleType;
  int32_t transposeA = CUBLAS_OP_N, transposeB = CUBLAS_OP_N;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void *bias = nullptr;
  int32_t biasType = -1;
};

struct Preference : cublasLtMatmulPreferenceOpaque_t {
  uint64_t workspaceBytes = 0;
  uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  /// Of A, B, C and D.
  std::array<uint32_t, 4> alignments = {256, 256, 256, 256};
};

/// Relies on all that the heuristic was promised.
struct Algorithm {
  uint64_t workspaceBytes;
  std::array<uint32_t, 4> alignments;
  uint32_t biasAlignment;
  /// Whether it splits sums in two, and rounds the first half to D's type.
  bool roundsHalfway;
};
static_assert(sizeof(Algorithm) <= sizeof(cublasLtMatmulAlgo_t));

/// `D = alpha op(A) op(B) + beta C + bias`.
struct Problem {
  Operation operation;
  Layout a, b, c, d;

  int64_t getDepth() const { return operation.transposeA ? a.rows : a.columns; }
  bool hasBias() const { return operation.epilogue == CUBLASLT_EPILOGUE_BIAS; }
};

struct Call {
  Problem problem;
  Algorithm algorithm;
  float alpha, beta;
  const void *a, *b, *c, *d, *workspace;
};

/// Does the work of a call that has been verified.
void execute(const Call &call);

} // namespace tuner::emulator::blas

#endif // TUNER_TEST_CUDA_EMULATOR_BLAS_H
