// Matmuls through cuBLASLt.

#ifndef TUNER_LIB_RUNTIME_CUDA_BLAS_H
#define TUNER_LIB_RUNTIME_CUDA_BLAS_H

#include "Runtime/CUDA/Gpu.h"
#include "Runtime/Task.h"

struct cublasLtContext;

namespace tuner::runtime::cuda {

/// It must outlive its tasks.
class Blas {
public:
  /// Loads the library, or throws.
  ///
  /// The fast kernels for 16-bit operands need rows of a multiple of 8
  /// elements. A matmul that lacks them works on padded copies, if it is large
  /// enough to gain by that: none of `m`, `n` and `k` is below `paddedSize`,
  /// and their geometric mean is at least four times as much.
  explicit Blas(Gpu &gpu, int64_t paddedSize = 256);

  /// Takes f32, bf16 and f16 in any combination, and never rounds f32 operands
  /// to TF32. Where operands and result are all bf16, the bias is
  /// rounded to bf16 first, since cuBLASLt takes no other.
  std::unique_ptr<Task> prepare(const Matmul &matmul);

private:
  Gpu &gpu;
  int64_t paddedSize;
  std::shared_ptr<cublasLtContext> handle;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BLAS_H
