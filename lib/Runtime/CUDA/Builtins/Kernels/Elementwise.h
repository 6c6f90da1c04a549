// The arguments of the kernels in Elementwise.cu.

#ifndef TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_ELEMENTWISE_H
#define TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_ELEMENTWISE_H

#include "Runtime/CUDA/Builtins/Kernels/Common.h"

#include <array>

namespace tuner::runtime::cuda {

/// A thread loads this many elements before it uses one, since a GPU's memory
/// is only fast with many loads in flight.
constexpr int kElementsPerThread = 8;
constexpr int kElementsPerBlock = kThreads * kElementsPerThread;

struct ConvertArguments {
  Floats source, destination;
  int64_t rows, columns, sourcePitch, destinationPitch;
  /// The way from one of a thread's elements to its next.
  int32_t rowStep, columnStep;
};

/// The arguments of a kernel must fit in 4 KiB.
constexpr int kMaxPlaces = 128;

struct ReduceArguments {
  std::array<const void *, kMaxPlaces> terms;
  std::array<void *, kMaxPlaces> results;
  int64_t count;
  int32_t termCount, resultCount;
  bool isMax;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_BUILTINS_KERNELS_ELEMENTWISE_H
