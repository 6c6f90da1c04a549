// The arguments of the kernels in Sort.cu.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_SORT_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_SORT_H

#include "Runtime/CUDA/Builtins/Kernels/Common.h"

namespace tuner::runtime::cuda {

/// How a row lies in memory between two passes: as sorted runs, one after
/// another, each of which stands for `length` of the row's elements and holds
/// only the first `kept` of them.
struct Runs {
  int64_t length, kept;
  /// The entries of a row.
  int64_t pitch;
};

/// Each key, and the place in its row of the element that it stands for.
struct Entries {
  uint64_t *keys;
  int64_t *places;
};

struct SortArguments {
  /// What the first pass reads.
  const void *elements;
  /// For indices, the size of the axis that they point into.
  int64_t axisSize;
  Entries source, destination;
  Runs from, to;
  int64_t rows;
  /// The number of runs that become one.
  int32_t ways;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_SORT_H
