// A boolean mask of attention, as the bias of 0 and -inf that cuDNN takes.
//
// cuDNN promises nothing for a blind query, one that sees no key. So its bias
// hides nothing, and we clear its output, or the gradient of its output.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_MASK_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_MASK_H

#include "Runtime/CUDA/DNN/AttentionGraph.h"
#include "Runtime/CUDA/Gpu.h"
#include "Runtime/Memory.h"

namespace tuner::runtime::cuda::dnn {

class Mask {
public:
  Mask(Gpu &gpu, const FusedAttention &attention, Dims shape,
       ScratchLayout &layout);

  /// Returns where the bias is in scratch.
  void *writeBias(const void *mask, std::byte *scratch) const;

  /// After `writeBias`, copies a tensor of the output's type, which may be in
  /// place, with zeros for blind queries. Sets any `logSumExp` of theirs to
  /// -inf.
  void clearBlindRows(const void *source, void *destination, void *logSumExp,
                      std::byte *scratch) const;

private:
  int64_t countRows() const { return shape[0] * shape[1] * attention.queries; }

  Gpu &gpu;
  FusedAttention attention;
  Dims shape;
  CUfunction biasKernel, clearKernel;
  Offset bias, isBlind;
};

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_MASK_H
