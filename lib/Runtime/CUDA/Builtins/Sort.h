// The stable sort behind top-k and scatter-add.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_SORT_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_SORT_H

#include "Runtime/CUDA/Builtins/Kernels.h"
#include "Runtime/CUDA/Builtins/Kernels/Sort.h"

#include <array>

namespace tuner::runtime::cuda {

class Sort {
public:
  /// Finds the elements that `top` asks for, in its order.
  Sort(Gpu &gpu, const TopK &top);
  /// Orders the indices by the row of the table that they point to, which is
  /// their key. One that is out of range has a key of `lookup.size` or more.
  Sort(Gpu &gpu, const Lookup &lookup);

  int64_t getScratchBytes() const { return layout.getBytes(); }

  /// The result lies in scratch, but for its places if `places` is given.
  Entries run(const void *elements, std::byte *scratch,
              int64_t *places = nullptr) const;

private:
  /// Keeps the first `kept` elements of each row.
  Sort(Gpu &gpu, const char *firstKernel, int64_t rows, int64_t size,
       int64_t kept, int64_t axisSize);

  const Gpu &gpu;
  CUfunction mergeElements, mergeRuns;
  /// They lack only the pointers.
  std::vector<SortArguments> passes;
  ScratchLayout layout;
  /// The passes write to these in turn.
  std::array<Offset, 2> keyOffsets{}, placeOffsets{};
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_SORT_H
