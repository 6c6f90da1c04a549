// Groups tensors that travel in one collective.

#ifndef TUNER_LIB_PIPELINE_BUCKETS_H
#define TUNER_LIB_PIPELINE_BUCKETS_H

#include "Pipeline/StageBuilder.h"

namespace tuner {

/// The most bytes in a bucket that travels along `axes`.
int64_t getBucketBytes(const PlanSource &source, MeshAxes axes);

/// Cuts `items` into runs of one group and of at most `limit` bytes, or of one
/// item. `describe` gives an item's group and its tensor.
template <typename Item, typename Describe>
SmallVector<ArrayRef<Item>> fillBuckets(ArrayRef<Item> items, int64_t limit,
                                        Describe describe) {
  SmallVector<ArrayRef<Item>> buckets;
  int64_t bytes = 0;
  for (const Item &item : items) {
    auto [group, type] = describe(item);
    bytes += countBytes(type);
    if (!buckets.empty() && bytes <= limit &&
        group == describe(buckets.back().front()).first) {
      buckets.back() = {buckets.back().begin(), &item + 1};
      continue;
    }
    buckets.emplace_back(item);
    bytes = countBytes(type);
  }
  return buckets;
}

/// Adds up a bucket of gradients along `axes`, whole or into shards.
ValueRange exchangeGradients(TensorBuilder &b, const PlanSource &source,
                             ExchangeKind kind, ValueRange gradients,
                             MeshAxes axes);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_BUCKETS_H
