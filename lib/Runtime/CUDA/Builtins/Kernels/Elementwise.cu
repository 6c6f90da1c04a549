// Conversions, and the arithmetic of collectives.

#include "Runtime/CUDA/Builtins/Kernels/Common.cuh"
#include "Runtime/CUDA/Builtins/Kernels/Elementwise.h"

namespace tuner::runtime::cuda {

/// The others follow at a distance of `kThreads`.
static TUNER_DEVICE int64_t getFirstElement() {
  return int64_t{blockIdx.x} * kElementsPerBlock + threadIdx.x;
}

TUNER_KERNEL void convertRows(const ConvertArguments args) {
  const int64_t first = getFirstElement();
  const int64_t left = args.rows * args.destinationPitch - first;
  if (left <= 0)
    return;
  float values[kElementsPerThread];
  visit(args.source, [&](const auto *source) {
    int64_t row = first;
    int64_t column = takeDigit(row, args.destinationPitch);
#pragma unroll
    for (float &value : values) {
      value = row < args.rows && column < args.columns
                  ? float(source[row * args.sourcePitch + column])
                  : 0;
      row += args.rowStep;
      column += args.columnStep;
      if (column >= args.destinationPitch) {
        column -= args.destinationPitch;
        ++row;
      }
    }
  });
  visit(args.destination, [&](auto *destination) {
#pragma unroll
    for (int i = 0; i < kElementsPerThread; ++i)
      if (i * kThreads < left)
        destination[first + i * kThreads] = values[i];
  });
}

/// Elements are `Stored` in memory, and rounded to `Rounded` before and after
/// they are combined. `nan` has the bits of the CPU's NaN, unlike the GPU's.
template <typename Stored, typename Rounded, typename Bits>
static TUNER_DEVICE void reduce(const ReduceArguments &args, Bits nan) {
  using Total = std::conditional_t<sizeof(Stored) == 8, double, float>;
  const int64_t first = getFirstElement();
  const int64_t left = args.count - first;
  if (left <= 0)
    return;

  Total totals[kElementsPerThread] = {};
#pragma unroll 1
  for (int term = 0; term < args.termCount; ++term) {
    const Stored *source =
        static_cast<const Stored *>(args.terms[term]) + first;
    Stored terms[kElementsPerThread];
#pragma unroll
    for (int i = 0; i < kElementsPerThread; ++i)
      terms[i] = source[i * kThreads < left ? i * kThreads : 0];
#pragma unroll
    for (int i = 0; i < kElementsPerThread; ++i) {
      const auto value = static_cast<Total>(Rounded(terms[i]));
      if (term > 0 && !args.isMax)
        totals[i] += value;
      else if (term == 0 || value > totals[i] || isnan(value))
        totals[i] = value;
    }
  }

  Bits bits[kElementsPerThread];
#pragma unroll
  for (int i = 0; i < kElementsPerThread; ++i) {
    const auto total = static_cast<Stored>(Rounded(totals[i]));
    memcpy(&bits[i], &total, sizeof(Bits));
    if (isnan(totals[i]))
      bits[i] = nan;
  }
#pragma unroll 1
  for (int result = 0; result < args.resultCount; ++result)
#pragma unroll
    for (int i = 0; i < kElementsPerThread; ++i)
      if (i * kThreads < left)
        static_cast<Bits *>(args.results[result])[first + i * kThreads] =
            bits[i];
}

TUNER_KERNEL void reduceBF16(const __grid_constant__ ReduceArguments args) {
  reduce<__nv_bfloat16, __nv_bfloat16>(args, uint16_t{0x7fc0});
}

TUNER_KERNEL void reduceF16(const __grid_constant__ ReduceArguments args) {
  reduce<__half, __half>(args, uint16_t{0x7e00});
}

TUNER_KERNEL void reduceF32(const __grid_constant__ ReduceArguments args) {
  reduce<float, float>(args, uint32_t{0x7fc00000});
}

TUNER_KERNEL void reduceF32AsF16(const __grid_constant__ ReduceArguments args) {
  reduce<float, __half>(args, uint32_t{0x7fc00000});
}

TUNER_KERNEL void reduceF64(const __grid_constant__ ReduceArguments args) {
  reduce<double, double>(args, uint64_t{0x7ff8000000000000});
}

} // namespace tuner::runtime::cuda
