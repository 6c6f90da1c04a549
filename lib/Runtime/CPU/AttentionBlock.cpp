#include "Runtime/CPU/AttentionBlock.h"

#include "Runtime/CPU/Softmax.h"
#include "Runtime/Conversion.h"

#include <oneapi/dnnl/dnnl.h>

#include <algorithm>
#include <limits>

namespace tuner::runtime {

static std::optional<std::array<int64_t, 4>>
getBroadcastStrides(const std::optional<std::vector<int64_t>> &shape) {
  if (!shape)
    return std::nullopt;
  std::array<int64_t, 4> strides{};
  int64_t stride = 1;
  for (size_t axis = strides.size(); axis-- > 0;) {
    strides[axis] = (*shape)[axis] == 1 ? 0 : stride;
    stride *= (*shape)[axis];
  }
  return strides;
}

template <typename T>
static const T *findRow(const void *data, const std::array<int64_t, 4> &strides,
                        HeadSlice block, int64_t row) {
  return static_cast<const T *>(data) + (block.batch * strides[0]) +
         (block.head * strides[1]) + ((block.first + row) * strides[2]);
}

static void hide(float *begin, float *end) {
  std::fill(begin, end, -std::numeric_limits<float>::infinity());
}

void multiply(Matrix lhs, Matrix rhs, Transpose transpose, float scale,
              Matrix result, Update update) {
  const int64_t depth = transpose == Transpose::Lhs ? lhs.rows : lhs.columns;
  if (depth == 0 || result.rows == 0 || result.columns == 0) {
    if (update == Update::Replace)
      for (int64_t row = 0; row < result.rows; ++row)
        std::fill_n(result.getRow(row), result.columns, 0.0F);
    return;
  }
  if (dnnl_sgemm(transpose == Transpose::Lhs ? 'T' : 'N',
                 transpose == Transpose::Rhs ? 'T' : 'N', result.rows,
                 result.columns, depth, scale, lhs.data, lhs.stride, rhs.data,
                 rhs.stride, update == Update::Add ? 1 : 0, result.data,
                 result.stride) != dnnl_success)
    throw storage::Error("oneDNN failed to multiply matrices");
}

std::byte *HeadTensor::locate(HeadSlice slice, int64_t row) const {
  const int64_t position = (slice.batch * positions) + slice.first + row;
  return data + (((position * heads) + slice.head) * size * sizeOf(element));
}

Matrix HeadTensor::load(HeadSlice slice, float *buffer) const {
  const Matrix values = Matrix::dense(buffer, slice.count, size);
  for (int64_t row = 0; row < slice.count; ++row) {
    const void *source = locate(slice, row);
    if (element == ElementType::BF16)
      widenBF16(static_cast<const uint16_t *>(source), values.getRow(row),
                size);
    else
      std::copy_n(static_cast<const float *>(source), size, values.getRow(row));
  }
  return values;
}

void HeadTensor::store(HeadSlice slice, Matrix values) const {
  for (int64_t row = 0; row < slice.count; ++row) {
    void *destination = locate(slice, row);
    if (element == ElementType::BF16)
      roundToBF16(values.getRow(row), static_cast<uint16_t *>(destination),
                  size);
    else
      std::copy_n(values.getRow(row), size, static_cast<float *>(destination));
  }
}

AttentionShape::AttentionShape(const Attention &attention)
    : batch(attention.query.shape[0]), queries(attention.query.shape[1]),
      keys(attention.key.shape[1]), heads(attention.query.shape[2]),
      keyHeads(attention.key.shape[2]), keySize(attention.key.shape[3]),
      valueSize(attention.value.shape[3]), element(attention.query.element),
      scale(attention.scale), causal(attention.causal),
      bias(getBroadcastStrides(attention.biasShape)),
      mask(getBroadcastStrides(attention.maskShape)) {}

Matrix AttentionShape::computeScores(HeadSlice block, Matrix query, Matrix key,
                                     void *const *modifiers,
                                     float *buffer) const {
  const int64_t width = countVisibleKeys(block.first + block.count);
  const Matrix scores = Matrix::dense(buffer, block.count, width);
  multiply(query, key.takeRows(width), Transpose::Rhs, scale, scores);
  if (width == 0)
    return scores;

  for (int64_t i = 0; i < block.count; ++i) {
    float *row = scores.getRow(i);
    if (bias) {
      const auto *terms = findRow<float>(modifiers[0], *bias, block, i);
      if (bias->back() != 0)
        addBias(row, terms, width);
      else
        std::transform(row, row + width, row,
                       [term = *terms](float score) { return score + term; });
    }
    if (mask) {
      const auto *shown =
          findRow<uint8_t>(modifiers[bias ? 1 : 0], *mask, block, i);
      if (mask->back() != 0)
        applyMask(row, shown, width);
      else if (*shown == 0)
        hide(row, row + width);
    }
    hide(row + countVisibleKeys(block.first + i + 1), row + width);
  }
  return scores;
}

} // namespace tuner::runtime
