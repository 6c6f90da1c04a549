// What attention and its gradient share: the scores of a block of queries.

#ifndef TUNER_LIB_RUNTIME_CPU_ATTENTIONBLOCK_H
#define TUNER_LIB_RUNTIME_CPU_ATTENTIONBLOCK_H

#include "tuner/Runtime/Launch.h"

#include <array>

namespace tuner::runtime {

/// The queries that are done at once. Fewer waste less on the causal diagonal,
/// and more make the products faster.
constexpr int64_t kQueryBlock = 64;

/// A view of an f32 matrix.
struct Matrix {
  float *data = nullptr;
  int64_t rows = 0, columns = 0, stride = 0;

  static Matrix dense(float *data, int64_t rows, int64_t columns) {
    return {.data = data, .rows = rows, .columns = columns, .stride = columns};
  }
  float *getRow(int64_t row) const { return data + (row * stride); }
  Matrix takeRows(int64_t count) const {
    return {.data = data, .rows = count, .columns = columns, .stride = stride};
  }
};

enum class Transpose : uint8_t { None, Lhs, Rhs };
enum class Update : uint8_t { Replace, Add };

/// Computes `scale * lhs * rhs`.
void multiply(Matrix lhs, Matrix rhs, Transpose transpose, float scale,
              Matrix result, Update update = Update::Replace);

/// Consecutive positions of one head of one row of the batch.
struct HeadSlice {
  int64_t batch = 0, head = 0, first = 0, count = 0;
};

/// An f32 or bf16 tensor of `[batch, positions, heads, size]`.
class HeadTensor {
public:
  HeadTensor(void *data, ElementType element, int64_t positions, int64_t heads,
             int64_t size)
      : data(static_cast<std::byte *>(data)), element(element),
        positions(positions), heads(heads), size(size) {}

  /// Copies a slice to `buffer`, where it is f32 and dense.
  Matrix load(HeadSlice slice, float *buffer) const;
  void store(HeadSlice slice, Matrix values) const;

private:
  std::byte *locate(HeadSlice slice, int64_t row) const;

  std::byte *data;
  ElementType element;
  int64_t positions, heads, size;
};

/// The sizes of an attention, and how it treats scores.
class AttentionShape {
public:
  explicit AttentionShape(const Attention &attention);

  int64_t batch, queries, keys, heads, keyHeads, keySize, valueSize;
  ElementType element;
  float scale;

  /// The number of query heads that share a key and value head.
  int64_t getGroupSize() const { return heads / keyHeads; }
  int64_t countProducts() const {
    return batch * heads * queries * keys * (keySize + valueSize);
  }
  /// The number of leading keys that the queries below `end` may see.
  int64_t countVisibleKeys(int64_t end) const {
    return causal && end < keys ? end : keys;
  }
  /// The number of operands that bias and mask take up.
  size_t countModifiers() const { return (bias ? 1 : 0) + (mask ? 1 : 0); }
  /// The position of a block's first query in a tensor of `[B, H, S]`.
  int64_t locateRow(HeadSlice block) const {
    return (((block.batch * heads) + block.head) * queries) + block.first;
  }

  HeadTensor viewAsQuery(void *data, ElementType type) const {
    return {data, type, queries, heads, keySize};
  }
  HeadTensor viewAsKey(void *data, ElementType type) const {
    return {data, type, keys, keyHeads, keySize};
  }
  HeadTensor viewAsValue(void *data, ElementType type) const {
    return {data, type, keys, keyHeads, valueSize};
  }
  HeadTensor viewAsOutput(void *data, ElementType type) const {
    return {data, type, queries, heads, valueSize};
  }

  /// Fills `buffer` with the scores of a block of queries, up to the last key
  /// that any of them may see. Those that are hidden are -inf. `modifiers`
  /// points to the operands for any bias and mask.
  Matrix computeScores(HeadSlice block, Matrix query, Matrix key,
                       void *const *modifiers, float *buffer) const;

private:
  /// The strides of a tensor that is broadcast to `[B, H, S, T]`.
  using Strides = std::array<int64_t, 4>;

  bool causal;
  std::optional<Strides> bias, mask;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_CPU_ATTENTIONBLOCK_H
