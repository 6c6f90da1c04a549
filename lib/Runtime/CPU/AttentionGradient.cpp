#include "Runtime/CPU/AttentionBlock.h"
#include "Runtime/CPU/Softmax.h"
#include "Runtime/CPU/Tasks.h"
#include "Runtime/Memory.h"
#include "Runtime/Parallel.h"

#include <functional>

namespace tuner::runtime {
namespace {

enum Operand : uint8_t {
  kOutputGradient,
  kQuery,
  kKey,
  kValue,
  kLogSumExp,
  kQueryGradient,
  kKeyGradient,
  kValueGradient,
  kModifiers
};

/// One head's keys and values, or their gradients.
struct KeysAndValues {
  Matrix key, value;
};

/// A group is a key and value head with the query heads that share it. An item
/// of work is a group, whose gradients it sums by itself. If there are fewer
/// groups than threads, the blocks of queries of each are dealt out to several
/// items, and a second pass adds up their sums in a fixed order.
class AttentionGradientTask final : public Task {
public:
  explicit AttentionGradientTask(const AttentionGradient &gradient)
      : gradient(gradient), shape(gradient.forward),
        threads(chooseThreadsForProducts(2 * shape.countProducts())),
        groups(shape.batch * shape.keyHeads),
        blocksPerHead(divideUp(shape.queries, kQueryBlock)) {
    if (threads > 1)
      itemsPerGroup = std::clamp<int64_t>(threads / groups, 1,
                                          blocksPerHead * shape.getGroupSize());
    threads =
        static_cast<int>(std::min<int64_t>(threads, groups * itemsPerGroup));

    const int64_t rows = std::min(kQueryBlock, shape.queries);
    buffers = {.query = layout.addFloats(rows * shape.keySize),
               .key = layout.addFloats(shape.keys * shape.keySize),
               .value = layout.addFloats(shape.keys * shape.valueSize),
               .scores = layout.addFloats(rows * shape.keys),
               .scoreGradient = layout.addFloats(rows * shape.keys),
               .outputGradient = layout.addFloats(rows * shape.valueSize),
               .sums = layout.addFloats(countSums())};
  }

  int64_t getScratchBytes() const override {
    return threads * layout.getBytes();
  }

  void run(void *const *operands, std::byte *scratch) override {
    const auto getArea = [&](int64_t index) {
      return scratch + (index * layout.getBytes());
    };
    if (itemsPerGroup == 1) {
      parallelForEach(threads, groups, [&](int64_t group, int worker) {
        runItem(group, 0, operands, getArea(worker));
        storeSums(group, operands, getArea(worker));
      });
      return;
    }

    // There are no more items than threads, so each can keep its own area.
    parallelForEach(threads, groups * itemsPerGroup, [&](int64_t item, int) {
      runItem(item / itemsPerGroup, item % itemsPerGroup, operands,
              getArea(item));
    });
    parallelForEach(threads, groups, [&](int64_t group, int) {
      const int64_t first = group * itemsPerGroup;
      float *total = getFloats(getArea(first), buffers.sums);
      for (int64_t item = first + 1; item < first + itemsPerGroup; ++item)
        std::transform(total, total + countSums(),
                       getFloats(getArea(item), buffers.sums), total,
                       std::plus<>());
      storeSums(group, operands, getArea(first));
    });
  }

private:
  int64_t countSums() const {
    return shape.keys * (shape.keySize + shape.valueSize);
  }

  KeysAndValues getSums(std::byte *area) const {
    const Matrix key =
        Matrix::dense(getFloats(area, buffers.sums), shape.keys, shape.keySize);
    return {.key = key,
            .value = Matrix::dense(key.getRow(shape.keys), shape.keys,
                                   shape.valueSize)};
  }

  HeadSlice getKeys(int64_t group) const {
    return {.batch = group / shape.keyHeads,
            .head = group % shape.keyHeads,
            .count = shape.keys};
  }

  void storeSums(int64_t group, void *const *operands, std::byte *area) const {
    const KeysAndValues sums = getSums(area);
    shape.viewAsKey(operands[kKeyGradient], gradient.keyGradientElement)
        .store(getKeys(group), sums.key);
    shape.viewAsValue(operands[kValueGradient], gradient.valueGradientElement)
        .store(getKeys(group), sums.value);
  }

  void runItem(int64_t group, int64_t firstBlock, void *const *operands,
               std::byte *area) const {
    const ThreadLimit limit(1);
    const HeadSlice keys = getKeys(group);
    const KeysAndValues inputs{
        .key = shape.viewAsKey(operands[kKey], shape.element)
                   .load(keys, getFloats(area, buffers.key)),
        .value = shape.viewAsValue(operands[kValue], shape.element)
                     .load(keys, getFloats(area, buffers.value))};
    std::fill_n(getFloats(area, buffers.sums), countSums(), 0.0F);

    const int64_t groupSize = shape.getGroupSize();
    for (int64_t block = firstBlock; block < blocksPerHead * groupSize;
         block += itemsPerGroup) {
      const int64_t first = block / groupSize * kQueryBlock;
      runBlock({.batch = keys.batch,
                .head = (keys.head * groupSize) + (block % groupSize),
                .first = first,
                .count = std::min(kQueryBlock, shape.queries - first)},
               inputs, operands, area);
    }
  }

  void runBlock(HeadSlice block, const KeysAndValues &inputs,
                void *const *operands, std::byte *area) const {
    const Matrix query = shape.viewAsQuery(operands[kQuery], shape.element)
                             .load(block, getFloats(area, buffers.query));
    const Matrix outputGradient =
        shape.viewAsOutput(operands[kOutputGradient], shape.element)
            .load(block, getFloats(area, buffers.outputGradient));
    const Matrix scores =
        shape.computeScores(block, query, inputs.key, operands + kModifiers,
                            getFloats(area, buffers.scores));
    const int64_t width = scores.columns;
    const Matrix scoreGradient = Matrix::dense(
        getFloats(area, buffers.scoreGradient), block.count, width);
    multiply(outputGradient, inputs.value.takeRows(width), Transpose::Rhs, 1,
             scoreGradient);

    const float *logSumExp = static_cast<const float *>(operands[kLogSumExp]) +
                             shape.locateRow(block);
    for (int64_t row = 0; row < block.count; ++row)
      computeSoftmaxGradient(scores.getRow(row), scoreGradient.getRow(row),
                             width, logSumExp[row]);
    if (gradient.hasScoreGradient)
      storeScoreGradient(block, scoreGradient, operands);

    const KeysAndValues sums = getSums(area);
    multiply(scores, outputGradient, Transpose::Lhs, 1,
             sums.value.takeRows(width), Update::Add);
    multiply(scoreGradient, query, Transpose::Lhs, shape.scale,
             sums.key.takeRows(width), Update::Add);
    // The query has had its last use, so its gradient takes its place.
    multiply(scoreGradient, inputs.key.takeRows(width), Transpose::None,
             shape.scale, query);
    shape.viewAsQuery(operands[kQueryGradient], gradient.queryGradientElement)
        .store(block, query);
  }

  void storeScoreGradient(HeadSlice block, Matrix values,
                          void *const *operands) const {
    float *destination =
        static_cast<float *>(operands[kModifiers + shape.countModifiers()]) +
        (shape.locateRow(block) * shape.keys);
    for (int64_t row = 0; row < block.count; ++row) {
      destination =
          std::copy_n(values.getRow(row), values.columns, destination);
      destination = std::fill_n(destination, shape.keys - values.columns, 0.0F);
    }
  }

  AttentionGradient gradient;
  AttentionShape shape;
  int threads;
  int64_t groups, blocksPerHead, itemsPerGroup = 1;
  /// One area of scratch. There is one for each thread.
  ScratchLayout layout;
  struct {
    Offset query, key, value, scores, scoreGradient, outputGradient, sums;
  } buffers{};
};

} // namespace

std::unique_ptr<Task> prepare(const AttentionGradient &gradient) {
  return std::make_unique<AttentionGradientTask>(gradient);
}

} // namespace tuner::runtime
