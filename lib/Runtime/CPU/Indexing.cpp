// The launches that move elements, or add them up along an axis.

#include "Runtime/CPU/Tasks.h"
#include "Runtime/Faults.h"
#include "Runtime/Parallel.h"

#include <cstring>
#include <functional>
#include <span>

namespace tuner::runtime {

/// Runs on one thread, so that the error is always about the first bad index.
static const int64_t *checkIndices(const Lookup &lookup, const void *operand) {
  const auto *indices = static_cast<const int64_t *>(operand);
  for (const int64_t index : std::span(indices, lookup.count))
    if (index < -lookup.size || index >= lookup.size)
      throw storage::Error(describeFault(lookup, index));
  return indices;
}

/// Returns a row of the table, seen as `[outer * size, inner]`.
static int64_t findRow(const Lookup &lookup, int64_t outer, int64_t index) {
  return (outer * lookup.size) + (index < 0 ? index + lookup.size : index);
}

/// Adds the updates that fall in the rows `[begin, end)` of the table.
static void scatterIntoRows(const Lookup &lookup, const float *updates,
                            const int64_t *indices, float *table, int64_t begin,
                            int64_t end) {
  const int64_t inner = lookup.inner;
  for (int64_t outer = begin / lookup.size; outer * lookup.size < end; ++outer)
    for (int64_t i = 0; i < lookup.count; ++i) {
      const int64_t row = findRow(lookup, outer, indices[i]);
      if (row < begin || row >= end)
        continue;
      const float *update = updates + (((outer * lookup.count) + i) * inner);
      float *sums = table + (row * inner);
      std::transform(sums, sums + inner, update, sums, std::plus<>());
    }
}

template <typename T>
static void sumAlongAxis(const CumSum &sum, const T *input, T *result) {
  const int64_t step = sum.reverse ? -sum.inner : sum.inner;
  int64_t row = sum.reverse ? (sum.size - 1) * sum.inner : 0;
  for (int64_t i = 0; i < sum.size; ++i, row += step)
    for (int64_t j = row; j < row + sum.inner; ++j)
      result[j] = i == 0 ? input[j] : result[j - step] + input[j];
}

template <typename T>
static std::unique_ptr<Task> prepareCumSum(const CumSum &sum) {
  const int64_t slice = sum.size * sum.inner;
  const int threads = chooseThreads(sum.outer * slice);
  return makeTask([=](void *const *operands) {
    parallelFor(threads, sum.outer, [&](int64_t begin, int64_t end) {
      for (int64_t outer = begin; outer < end; ++outer)
        sumAlongAxis(sum, static_cast<const T *>(operands[0]) + (outer * slice),
                     static_cast<T *>(operands[1]) + (outer * slice));
    });
  });
}

std::unique_ptr<Task> prepare(const Copy &copy) {
  return makeTask([=](void *const *operands) {
    copyInParallel(static_cast<const std::byte *>(operands[0]),
                   static_cast<std::byte *>(operands[1]), copy.bytes);
  });
}

std::unique_ptr<Task> prepare(const Gather &gather) {
  const Lookup lookup = gather.lookup;
  const int64_t rowBytes = lookup.inner * sizeOf(gather.element);
  const int64_t rows = rowBytes == 0 ? 0 : lookup.outer * lookup.count;
  const int threads = chooseThreads(rows * lookup.inner);
  return makeTask([=](void *const *operands) {
    const auto *table = static_cast<const std::byte *>(operands[0]);
    const int64_t *indices = checkIndices(lookup, operands[1]);
    auto *result = static_cast<std::byte *>(operands[2]);
    parallelFor(threads, rows, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t row =
            findRow(lookup, i / lookup.count, indices[i % lookup.count]);
        std::memcpy(result + (i * rowBytes), table + (row * rowBytes),
                    rowBytes);
      }
    });
  });
}

std::unique_ptr<Task> prepare(const ScatterAdd &scatter) {
  const Lookup lookup = scatter.lookup;
  const bool clears = !scatter.accumulate;
  const int threads =
      chooseThreads(lookup.outer * (lookup.count + (clears ? lookup.size : 0)) *
                    lookup.inner);
  return makeTask([=](void *const *operands) {
    const auto *updates = static_cast<const float *>(operands[0]);
    const int64_t *indices = checkIndices(lookup, operands[1]);
    auto *table = static_cast<float *>(operands[2]);
    // Each thread owns rows of the table, so each sum has a fixed order.
    parallelFor(threads, lookup.outer * lookup.size,
                [&](int64_t begin, int64_t end) {
                  if (clears)
                    std::fill(table + (begin * lookup.inner),
                              table + (end * lookup.inner), 0.0F);
                  scatterIntoRows(lookup, updates, indices, table, begin, end);
                });
  });
}

std::unique_ptr<Task> prepare(const CheckLabels &check) {
  return makeTask([check](void *const *operands) {
    const auto *labels = static_cast<const int64_t *>(operands[0]);
    for (const int64_t label : std::span(labels, check.count))
      if ((label < 0 || label >= check.classes) && label != check.ignoreIndex)
        throw storage::Error(describeFault(check, label));
  });
}

std::unique_ptr<Task> prepare(const CumSum &sum) {
  // Integers are summed without a sign, so that they wrap around.
  switch (sum.element) {
  case ElementType::I32:
    return prepareCumSum<uint32_t>(sum);
  case ElementType::I64:
    return prepareCumSum<uint64_t>(sum);
  case ElementType::F32:
    return prepareCumSum<float>(sum);
  case ElementType::F64:
    return prepareCumSum<double>(sum);
  default:
    throw storage::Error("cumsum needs i32, i64, f32 or f64 elements");
  }
}

} // namespace tuner::runtime
