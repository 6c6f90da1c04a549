// One call of cuBLASLt, with its algorithm chosen.

#ifndef TUNER_LIB_RUNTIME_CUDA_BLASPLAN_H
#define TUNER_LIB_RUNTIME_CUDA_BLASPLAN_H

#include "Runtime/CUDA/Driver.h"
#include "tuner/Runtime/Launch.h"

#include <cublasLt.h>

namespace tuner::runtime::cuda {

/// Loads the library the first time, or throws.
std::shared_ptr<cublasLtContext> createBlasHandle();

class BlasPlan {
public:
  /// No size may be 0. The result is f32 or has the operands' type, and any
  /// bias has the result's.
  BlasPlan(cublasLtHandle_t handle, const Matmul &matmul);

  int64_t getWorkspaceBytes() const {
    return static_cast<int64_t>(choice.workspaceSize);
  }

  /// The workspace is aligned to 256 bytes, and all else to `kAlignment`.
  void run(CUstream stream, const void *lhs, const void *rhs, void *result,
           const void *bias, void *workspace);

private:
  void setBias(const void *bias);
  void chooseAlgorithm();

  cublasLtHandle_t handle;
  Matmul matmul;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation;
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> lhsLayout, rhsLayout,
      resultLayout;
  cublasLtMatmulHeuristicResult_t choice{};
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BLASPLAN_H
