#include "Runtime/CUDA/Builtins/Kernels/Attention.h"
#include "Runtime/CUDA/Builtins/Builtins.h"
#include "Runtime/CUDA/Builtins/Kernels.h"

#include <algorithm>

namespace tuner::runtime::cuda {

static std::array<int64_t, 4>
getBroadcastStrides(const std::optional<std::vector<int64_t>> &shape) {
  std::array<int64_t, 4> strides{};
  int64_t stride = 1;
  for (size_t axis = shape ? strides.size() : 0; axis-- > 0;) {
    strides[axis] = (*shape)[axis] == 1 ? 0 : stride;
    stride *= (*shape)[axis];
  }
  return strides;
}

namespace {

/// What attention and its gradient share.
class AttentionTaskBase : public Task {
protected:
  AttentionTaskBase(Gpu &gpu, const Attention &attention)
      : gpu(gpu), batch(attention.query.shape[0]), hasBias(attention.biasShape),
        hasMask(attention.maskShape) {
    const Floats operand{.type = getFloatType(attention.query.element)};
    arguments = {.query = operand,
                 .key = operand,
                 .value = operand,
                 .output = operand,
                 .bias = {.strides = getBroadcastStrides(attention.biasShape)},
                 .mask = {.strides = getBroadcastStrides(attention.maskShape)},
                 .queries = attention.query.shape[1],
                 .keys = attention.key.shape[1],
                 .heads = attention.query.shape[2],
                 .keyHeads = attention.key.shape[2],
                 .keySize = attention.key.shape[3],
                 .valueSize = attention.value.shape[3],
                 .scale = attention.scale,
                 .causal = attention.causal};
    arguments.visibleKeys = attention.causal
                                ? std::min(arguments.keys, arguments.queries)
                                : arguments.keys;
  }

  /// Takes the operands for any bias and mask, and returns those after them.
  void *const *bindModifiers(void *const *operands) {
    if (hasBias)
      arguments.bias.data = static_cast<const float *>(*operands++);
    if (hasMask)
      arguments.mask.data = static_cast<const uint8_t *>(*operands++);
    return operands;
  }

  /// Gives a block to each tile of a result. Rows without columns get one too,
  /// since a kernel also writes what belongs to a whole row.
  void launch(CUfunction kernel, int64_t heads, int64_t rows, int64_t columns) {
    arguments.rowTiles = divideUp(rows, kTile);
    arguments.columnTiles = std::max<int64_t>(divideUp(columns, kTile), 1);
    gpu.launchWith(
        kernel,
        {.blocks = batch * heads * arguments.rowTiles * arguments.columnTiles,
         .threads = kThreads},
        arguments);
  }

  const Gpu &gpu;
  int64_t batch;
  bool hasBias, hasMask;
  AttentionArguments arguments{};
};

class AttentionTask final : public AttentionTaskBase {
public:
  AttentionTask(Gpu &gpu, const Attention &attention)
      : AttentionTaskBase(gpu, attention),
        attend(gpu.findKernel(kAttentionPtx, "attend")) {
    arguments.output.type = getFloatType(attention.outputElement);
  }

  void run(void *const *operands, std::byte * /*scratch*/) override {
    for (Floats *tensor : {&arguments.query, &arguments.key, &arguments.value,
                           &arguments.output})
      tensor->data = *operands++;
    arguments.logSumExp = static_cast<float *>(*operands++);
    bindModifiers(operands);
    launch(attend, arguments.heads, arguments.queries, arguments.valueSize);
  }

private:
  CUfunction attend;
};

class AttentionGradientTask final : public AttentionTaskBase {
public:
  AttentionGradientTask(Gpu &gpu, const AttentionGradient &gradient)
      : AttentionTaskBase(gpu, gradient.forward),
        hasScoreGradient(gradient.hasScoreGradient),
        keyGradientBytes(gradient.forward.key.countElements() *
                         sizeOf(gradient.keyGradientElement)),
        valueGradientBytes(gradient.forward.value.countElements() *
                           sizeOf(gradient.valueGradientElement)),
        summarizeRows(gpu.findKernel(kAttentionPtx, "summarizeRows")),
        computeQueryGradient(
            gpu.findKernel(kAttentionPtx, "computeQueryGradient")),
        computeKeyAndValueGradients(
            gpu.findKernel(kAttentionPtx, "computeKeyAndValueGradients")) {
    arguments.queryGradient.type = getFloatType(gradient.queryGradientElement);
    arguments.keyGradient.type = getFloatType(gradient.keyGradientElement);
    arguments.valueGradient.type = getFloatType(gradient.valueGradientElement);
  }

  int64_t getScratchBytes() const override {
    return countRows() * int64_t{sizeof(RowSummary)};
  }

  void run(void *const *operands, std::byte *scratch) override {
    for (Floats *tensor : {&arguments.output, &arguments.query, &arguments.key,
                           &arguments.value})
      tensor->data = *operands++;
    arguments.logSumExp = static_cast<float *>(*operands++);
    for (Floats *tensor : {&arguments.queryGradient, &arguments.keyGradient,
                           &arguments.valueGradient})
      tensor->data = *operands++;
    operands = bindModifiers(operands);
    if (hasScoreGradient)
      arguments.scoreGradient = static_cast<float *>(*operands);
    arguments.summaries = reinterpret_cast<RowSummary *>(scratch);

    // The kernels skip what a causal mask hides.
    if (hasScoreGradient && arguments.causal)
      gpu.zero(arguments.scoreGradient,
               countRows() * arguments.keys * int64_t{sizeof(float)});
    if (arguments.visibleKeys < arguments.keys) {
      gpu.zero(arguments.keyGradient.data, keyGradientBytes);
      gpu.zero(arguments.valueGradient.data, valueGradientBytes);
    }
    launch(summarizeRows, arguments.heads, arguments.queries, /*columns=*/0);
    launch(computeQueryGradient, arguments.heads, arguments.queries,
           arguments.keySize);
    launch(computeKeyAndValueGradients, arguments.keyHeads,
           arguments.visibleKeys,
           std::max(arguments.keySize, arguments.valueSize));
  }

private:
  int64_t countRows() const {
    return batch * arguments.heads * arguments.queries;
  }

  bool hasScoreGradient;
  int64_t keyGradientBytes, valueGradientBytes;
  CUfunction summarizeRows, computeQueryGradient, computeKeyAndValueGradients;
};

} // namespace

std::unique_ptr<Task> prepare(Gpu &gpu, const Attention &attention) {
  return std::make_unique<AttentionTask>(gpu, attention);
}

std::unique_ptr<Task> prepare(Gpu &gpu, const AttentionGradient &gradient) {
  return std::make_unique<AttentionGradientTask>(gpu, gradient);
}

} // namespace tuner::runtime::cuda
