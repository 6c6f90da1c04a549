// The launches that move elements, or add them up along an axis. Sums have the
// CPU's order, and so its bits.

#include "Runtime/CUDA/Builtins/Kernels/Common.cuh"
#include "Runtime/CUDA/Builtins/Kernels/Indexing.h"

namespace tuner::runtime::cuda {

/// A long sum loads this many terms at once, to wait for memory less often.
constexpr int kTermsAtOnce = 16;

/// Runs as one block, so that the fault is always about the first bad value.
TUNER_KERNEL void checkRange(const RangeCheckArguments args) {
  __shared__ long long firstOfBlock;
  if (threadIdx.x == 0)
    firstOfBlock = args.count;
  __syncthreads();

  int64_t first = args.count;
#pragma unroll 8
  for (int64_t i = threadIdx.x; i < args.count; i += kThreads) {
    const int64_t value = args.values[i];
    if ((value < args.begin || value >= args.end) &&
        (!args.hasException || value != args.exception))
      first = std::min(first, i);
  }
  if (first < args.count)
    atomicMin(&firstOfBlock, static_cast<long long>(first));
  __syncthreads();

  if (threadIdx.x == 0 && firstOfBlock < args.count && *args.faultSite == 0) {
    *args.faultSite = args.site;
    *args.faultValue = args.values[firstOfBlock];
  }
}

/// An index that is out of range gives zeros.
template <typename Unit>
static TUNER_DEVICE void gather(const GatherArguments &args) {
  int64_t outer = getThread();
  const int64_t column = takeDigit(outer, args.inner);
  const int64_t index = args.indices[takeDigit(outer, args.count)];
  if (outer >= args.outer)
    return;
  const int64_t row = index < 0 ? index + args.size : index;
  Unit unit{};
  if (row >= 0 && row < args.size)
    unit = static_cast<const Unit *>(
        args.table)[(outer * args.size + row) * args.inner + column];
  static_cast<Unit *>(args.result)[getThread()] = unit;
}

TUNER_KERNEL void gather1(const GatherArguments args) { gather<uint8_t>(args); }

TUNER_KERNEL void gather2(const GatherArguments args) {
  gather<uint16_t>(args);
}

TUNER_KERNEL void gather4(const GatherArguments args) {
  gather<uint32_t>(args);
}

TUNER_KERNEL void gather8(const GatherArguments args) { gather<uint2>(args); }

TUNER_KERNEL void gather16(const GatherArguments args) { gather<uint4>(args); }

/// There is a thread for each element of the updates. That of the first update
/// to an element of the table adds them all.
TUNER_KERNEL void scatterAdd(const ScatterAddArguments args) {
  int64_t outer = getThread();
  const int64_t column = takeDigit(outer, args.inner);
  int64_t next = takeDigit(outer, args.count);
  const uint64_t *rows = args.indices.keys;
  const uint64_t row = rows[next];
  if (outer >= args.outer || row >= static_cast<uint64_t>(args.size) ||
      (next > 0 && rows[next - 1] == row))
    return;

  const auto isInRow = [&](int64_t i) {
    return i < args.count && rows[i] == row;
  };
  const float *updates =
      args.updates + outer * args.count * args.inner + column;
  const auto getUpdate = [&](int64_t i) {
    return updates[args.indices.places[i] * args.inner];
  };
  float &element = args.table[(outer * args.size + row) * args.inner + column];
  float sum = element;
  for (; isInRow(next + kTermsAtOnce - 1); next += kTermsAtOnce) {
    float terms[kTermsAtOnce];
#pragma unroll
    for (int i = 0; i < kTermsAtOnce; ++i)
      terms[i] = getUpdate(next + i);
#pragma unroll
    for (const float term : terms)
      sum += term;
  }
  for (; isInRow(next); ++next)
    sum += getUpdate(next);
  element = sum;
}

/// A thread sums one line along the axis.
template <typename T>
static TUNER_DEVICE void sumAlongAxis(const CumSumArguments &args) {
  int64_t outer = getThread();
  const int64_t column = takeDigit(outer, args.inner);
  if (outer >= args.outer)
    return;
  const int64_t step = args.reverse ? -args.inner : args.inner;
  const int64_t firstRow = args.reverse ? args.size - 1 : 0;
  const int64_t first = (outer * args.size + firstRow) * args.inner + column;
  const T *input = static_cast<const T *>(args.input) + first;
  T *result = static_cast<T *>(args.result) + first;
  // Only a negative zero leaves every float as it is.
  T sum = -T{0};
  const auto add = [&](T term) {
    *result = sum += term;
    result += step;
  };
  int64_t left = args.size;
#pragma unroll 1
  for (; left >= kTermsAtOnce; left -= kTermsAtOnce) {
    T terms[kTermsAtOnce];
#pragma unroll
    for (T &term : terms) {
      term = *input;
      input += step;
    }
#pragma unroll
    for (const T term : terms)
      add(term);
  }
#pragma unroll 1
  for (; left > 0; --left, input += step)
    add(*input);
}

// Integers are summed without a sign, so that they wrap around.

TUNER_KERNEL void cumSumI32(const CumSumArguments args) {
  sumAlongAxis<uint32_t>(args);
}

TUNER_KERNEL void cumSumI64(const CumSumArguments args) {
  sumAlongAxis<uint64_t>(args);
}

TUNER_KERNEL void cumSumF32(const CumSumArguments args) {
  sumAlongAxis<float>(args);
}

TUNER_KERNEL void cumSumF64(const CumSumArguments args) {
  sumAlongAxis<double>(args);
}

} // namespace tuner::runtime::cuda
