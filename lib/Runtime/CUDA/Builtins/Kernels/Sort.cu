// The passes of a stable merge sort. Each thread finds the rank of one entry by
// binary search in the other runs, so no thread waits for another.

#include "Runtime/CUDA/Builtins/Kernels/Common.cuh"
#include "Runtime/CUDA/Builtins/Kernels/Sort.h"

namespace tuner::runtime::cuda {

/// `getKey` takes the number of an entry, and `getPlace` its column too.
template <typename GetKey, typename GetPlace>
static TUNER_DEVICE void merge(const SortArguments &args, GetKey getKey,
                               GetPlace getPlace) {
  const int64_t entry = getThread();
  if (entry >= args.rows * args.from.pitch)
    return;
  int64_t row = entry;
  const int64_t column = takeDigit(row, args.from.pitch);
  int64_t group = column;
  int64_t rank = takeDigit(group, args.from.kept);
  const int way = takeDigit(group, args.ways);

  const uint64_t key = getKey(entry);
  const int64_t rowEnd = entry - column + args.from.pitch;
  int64_t begin = entry - rank - way * args.from.kept;
  for (int other = 0;
       other < args.ways && begin < rowEnd && rank < args.to.kept;
       ++other, begin += args.from.kept) {
    if (other == way)
      continue;
    int64_t low = begin;
    int64_t high = std::min(begin + args.from.kept, rowEnd);
    while (low < high) {
      const int64_t middle = (low + high) >> 1;
      const uint64_t found = getKey(middle);
      if (found < key || (found == key && other < way))
        low = middle + 1;
      else
        high = middle;
    }
    rank += low - begin;
  }

  if (rank >= args.to.kept)
    return;
  const int64_t merged = row * args.to.pitch + group * args.to.kept + rank;
  args.destination.keys[merged] = key;
  args.destination.places[merged] = getPlace(entry, column);
}

template <typename GetKey>
static TUNER_DEVICE void mergeElements(const SortArguments &args,
                                       GetKey getKey) {
  merge(args, getKey, [](int64_t, int64_t column) { return column; });
}

/// A key is the index from the start. Those out of range are `axisSize` or
/// more.
TUNER_KERNEL void mergeIndices(const SortArguments args) {
  mergeElements(args, [&](int64_t entry) -> uint64_t {
    const int64_t index = static_cast<const int64_t *>(args.elements)[entry];
    return index < 0 ? index + args.axisSize : index;
  });
}

/// NaNs come first, then the largest, and both zeros are equal.
TUNER_KERNEL void mergeFloats(const SortArguments args) {
  mergeElements(args, [&](int64_t entry) -> uint64_t {
    constexpr uint32_t kSign = 0x80000000;
    const float value = static_cast<const float *>(args.elements)[entry];
    const uint32_t bits = __float_as_uint(value);
    if (isnan(value))
      return 0;
    return bits & kSign ? bits : kSign - bits;
  });
}

TUNER_KERNEL void mergeRuns(const SortArguments args) {
  merge(
      args, [&](int64_t entry) { return args.source.keys[entry]; },
      [&](int64_t entry, int64_t) { return args.source.places[entry]; });
}

} // namespace tuner::runtime::cuda
