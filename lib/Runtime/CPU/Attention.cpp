#include "Runtime/CPU/AttentionBlock.h"
#include "Runtime/CPU/Softmax.h"
#include "Runtime/CPU/Tasks.h"
#include "Runtime/Memory.h"
#include "Runtime/Parallel.h"

namespace tuner::runtime {
namespace {

enum Operand : uint8_t {
  kQuery,
  kKey,
  kValue,
  kOutput,
  kLogSumExp,
  kModifiers
};

/// An item of work is a head. If there are too few to keep all threads busy,
/// the blocks of queries of each are dealt out to several items.
class AttentionTask final : public Task {
public:
  explicit AttentionTask(const Attention &attention)
      : shape(attention), outputElement(attention.outputElement),
        threads(chooseThreadsForProducts(shape.countProducts())) {
    constexpr int64_t kItemsPerThread = 4;
    const int64_t heads = shape.batch * shape.heads;
    if (threads > 1)
      itemsPerHead = std::min(divideUp(kItemsPerThread * threads, heads),
                              divideUp(shape.queries, kQueryBlock));
    items = heads * itemsPerHead;
    threads = static_cast<int>(std::min<int64_t>(threads, items));

    const int64_t rows = std::min(kQueryBlock, shape.queries);
    buffers = {.query = layout.addFloats(rows * shape.keySize),
               .key = layout.addFloats(shape.keys * shape.keySize),
               .value = layout.addFloats(shape.keys * shape.valueSize),
               .scores = layout.addFloats(rows * shape.keys),
               .output = layout.addFloats(rows * shape.valueSize)};
  }

  int64_t getScratchBytes() const override {
    return threads * layout.getBytes();
  }

  void run(void *const *operands, std::byte *scratch) override {
    parallelForEach(threads, items, [&](int64_t item, int worker) {
      const ThreadLimit limit(1);
      runItem(item, operands, scratch + (worker * layout.getBytes()));
    });
  }

private:
  void runItem(int64_t item, void *const *operands, std::byte *scratch) const {
    const int64_t batch = item / itemsPerHead / shape.heads;
    const int64_t head = item / itemsPerHead % shape.heads;
    const HeadSlice keys{.batch = batch,
                         .head = head / shape.getGroupSize(),
                         .count = shape.countVisibleKeys(shape.queries)};
    const Matrix key = shape.viewAsKey(operands[kKey], shape.element)
                           .load(keys, getFloats(scratch, buffers.key));
    const Matrix value = shape.viewAsValue(operands[kValue], shape.element)
                             .load(keys, getFloats(scratch, buffers.value));

    for (int64_t first = item % itemsPerHead * kQueryBlock;
         first < shape.queries; first += itemsPerHead * kQueryBlock)
      runBlock({.batch = batch,
                .head = head,
                .first = first,
                .count = std::min(kQueryBlock, shape.queries - first)},
               key, value, operands, scratch);
  }

  void runBlock(HeadSlice block, Matrix key, Matrix value,
                void *const *operands, std::byte *scratch) const {
    const Matrix query = shape.viewAsQuery(operands[kQuery], shape.element)
                             .load(block, getFloats(scratch, buffers.query));
    const Matrix scores =
        shape.computeScores(block, query, key, operands + kModifiers,
                            getFloats(scratch, buffers.scores));
    float *logSumExp =
        static_cast<float *>(operands[kLogSumExp]) + shape.locateRow(block);
    for (int64_t row = 0; row < block.count; ++row)
      logSumExp[row] = computeSoftmax(scores.getRow(row), scores.columns);

    const Matrix output = Matrix::dense(getFloats(scratch, buffers.output),
                                        block.count, shape.valueSize);
    multiply(scores, value.takeRows(scores.columns), Transpose::None, 1,
             output);
    shape.viewAsOutput(operands[kOutput], outputElement).store(block, output);
  }

  AttentionShape shape;
  ElementType outputElement;
  int threads;
  int64_t itemsPerHead = 1, items = 0;
  /// The scratch of one worker.
  ScratchLayout layout;
  struct {
    Offset query, key, value, scores, output;
  } buffers{};
};

} // namespace

std::unique_ptr<Task> prepare(const Attention &attention) {
  return std::make_unique<AttentionTask>(attention);
}

} // namespace tuner::runtime
