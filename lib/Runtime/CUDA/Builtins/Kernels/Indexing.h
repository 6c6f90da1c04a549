// The arguments of the kernels in Indexing.cu.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_INDEXING_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_INDEXING_H

#include "Runtime/CUDA/Builtins/Kernels/Sort.h"

namespace tuner::runtime::cuda {

/// A value must lie in `[begin, end)`, or else be `exception`.
struct RangeCheckArguments {
  const int64_t *values;
  int64_t count, begin, end, exception;
  bool hasException;
  int64_t site;
  /// The members of the `Fault`.
  int64_t *faultSite, *faultValue;
};

/// A `Lookup`. `inner` counts the units that a thread moves.
struct GatherArguments {
  const void *table;
  const int64_t *indices;
  void *result;
  int64_t outer, size, inner, count;
};

struct ScatterAddArguments {
  const float *updates;
  /// Sorted by row, and then by place.
  Entries indices;
  float *table;
  int64_t outer, size, inner, count;
};

struct CumSumArguments {
  const void *input;
  void *result;
  int64_t outer, size, inner;
  bool reverse;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_INDEXING_H
