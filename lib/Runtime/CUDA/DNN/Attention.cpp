#include "Runtime/CUDA/DNN/Attention.h"

#include "Runtime/CUDA/DNN/Mask.h"

#include <algorithm>
#include <cmath>

namespace tuner::runtime::cuda::dnn {

static void require(bool condition, const std::string &reason) {
  if (!condition)
    throw Unsupported(reason);
}

/// cuDNN's engines accept some shapes that they get wrong, so the limits here
/// are those of cudnn-frontend, or tighter.
static FusedAttention fuse(const Attention &attention) {
  FusedAttention fused{.element = attention.query.element,
                       .batch = attention.query.shape[0],
                       .queries = attention.query.shape[1],
                       .keys = attention.key.shape[1],
                       .heads = attention.query.shape[2],
                       .keyHeads = attention.key.shape[2],
                       .keySize = attention.key.shape[3],
                       .valueSize = attention.value.shape[3],
                       .scale = attention.scale,
                       .causal = attention.causal};
  if (const auto &mask = attention.maskShape)
    fused.biasShape = {(*mask)[0], (*mask)[1], fused.queries, fused.keys};

  require(fused.element != ElementType::F32,
          "cuDNN fuses it only in bf16 and f16");
  // Beside a huge bias, logsumexp loses the logarithm to rounding, and cuDNN's
  // gradient does not normalise the probabilities anew.
  require(!attention.biasShape, "it has a bias other than a boolean mask");
  require(attention.query.countElements() > 0 &&
              attention.value.countElements() > 0,
          "a tensor is empty");
  require(fused.queries > 1 && fused.keys > 1,
          "it has just one query or one key");
  require(fused.keySize % 8 == 0 && fused.valueSize % 8 == 0 &&
              std::max(fused.keySize, fused.valueSize) <= 256,
          "the size of a head is not a multiple of 8 up to 256");
  // A kernel may scale the scores after it has masked them and found their
  // maximum.
  require(std::isnormal(fused.scale) && fused.scale > 0,
          "its scale is not positive");
  require(getBackend().cudnnGetVersion() >= 91002,
          "cuDNN is older than 9.10.2");
  return fused;
}

static void checkBackward(const FusedAttention &attention, int capability) {
  const size_t version = getBackend().cudnnGetVersion();
  const int64_t limit = capability / 10 == 9 && version >= 91300 ? 256 : 128;
  require(std::max(attention.keySize, attention.valueSize) <= limit,
          "cuDNN has a gradient only for heads of size up to " +
              std::to_string(limit) + " here");
  require(attention.keys % 128 == 0 || version >= 91501,
          "before cuDNN 9.15.1, its gradient needs a multiple of 128 keys");
}

static TensorType getOutputType(const Attention &attention,
                                ElementType element) {
  TensorType type{element, attention.query.shape};
  type.shape[3] = attention.value.shape[3];
  return type;
}

namespace {

class ForwardTask final : public Task {
public:
  ForwardTask(const Context &context, const Plan &plan,
              const Attention &attention, const FusedAttention &fused)
      : context(context), plan(plan),
        workspace(layout.add(plan.getWorkspaceBytes())),
        output(context.getGpu(),
               getOutputType(attention, attention.outputElement), fused.element,
               layout) {
    if (attention.maskShape)
      mask.emplace(context.getGpu(), fused, *attention.maskShape, layout);
  }

  int64_t getScratchBytes() const override { return layout.getBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    void *result = output.locate(operands[kOutput], scratch);
    std::vector tensors = {operands[kQuery], operands[kKey], operands[kValue],
                           result, operands[kLogSumExp]};
    if (mask)
      tensors.push_back(mask->writeBias(operands[kMask], scratch));
    plan.run(context.getHandle(), std::move(tensors), scratch + workspace);
    if (mask)
      mask->clearBlindRows(result, result, operands[kLogSumExp], scratch);
    output.store(operands[kOutput], scratch);
  }

private:
  enum Operand : uint8_t { kQuery, kKey, kValue, kOutput, kLogSumExp, kMask };

  const Context &context;
  const Plan &plan;
  ScratchLayout layout;
  Offset workspace;
  StagedOperand output;
  std::optional<Mask> mask;
};

/// cuDNN needs the output, which the launch does not have, so the forward pass
/// runs again. We take its logsumexp too, which is finite for a blind query.
class BackwardTask final : public Task {
public:
  BackwardTask(const Context &context, const Plan &forward,
               const BackwardPlan &backward, const AttentionGradient &gradient,
               const FusedAttention &fused)
      : context(context), forward(forward), backward(backward.plan) {
    Gpu &gpu = context.getGpu();
    const Attention &attention = gradient.forward;
    const int64_t rows = fused.batch * fused.heads * fused.queries;
    const int64_t outputBytes =
        getOutputType(attention, fused.element).countBytes();
    workspace = layout.add(std::max(forward.getWorkspaceBytes(),
                                    backward.plan.getWorkspaceBytes()));
    output = layout.add(outputBytes);
    logSumExp = layout.addFloats(rows);
    mean = layout.addFloats(rows);
    if (backward.sum == QuerySum::Atomic)
      querySum = layout.addFloats(attention.query.countElements());
    if (attention.maskShape) {
      mask.emplace(gpu, fused, *attention.maskShape, layout);
      clearedGradient = layout.add(outputBytes);
    }
    for (const TensorType &type :
         {TensorType{gradient.queryGradientElement, attention.query.shape},
          TensorType{gradient.keyGradientElement, attention.key.shape},
          TensorType{gradient.valueGradientElement, attention.value.shape}})
      results.emplace_back(gpu, type, fused.element, layout);
  }

  int64_t getScratchBytes() const override { return layout.getBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    std::vector<void *> tensors = {operands[kQuery], operands[kKey],
                                   operands[kValue], scratch + output,
                                   scratch + logSumExp};
    std::vector<void *> gradients = {operands[kOutputGradient]};
    for (size_t i = 0; i < results.size(); ++i)
      gradients.push_back(results[i].locate(operands[kResults + i], scratch));
    gradients.push_back(scratch + mean);
    if (mask) {
      tensors.push_back(mask->writeBias(operands[kMask], scratch));
      gradients.front() = scratch + clearedGradient;
      mask->clearBlindRows(operands[kOutputGradient], gradients.front(),
                           /*logSumExp=*/nullptr, scratch);
    }
    forward.run(context.getHandle(), tensors, scratch + workspace);

    tensors.insert(tensors.end() - (mask ? 1 : 0), gradients.begin(),
                   gradients.end());
    if (querySum)
      tensors.push_back(scratch + *querySum);
    backward.run(context.getHandle(), std::move(tensors), scratch + workspace);
    for (size_t i = 0; i < results.size(); ++i)
      results[i].store(operands[kResults + i], scratch);
  }

private:
  enum Operand : uint8_t {
    kOutputGradient = 0,
    kQuery = 1,
    kKey = 2,
    kValue = 3,
    kResults = 5,
    kMask = 8
  };

  const Context &context;
  const Plan &forward, &backward;
  ScratchLayout layout;
  Offset workspace = 0, output = 0, logSumExp = 0, mean = 0;
  Offset clearedGradient = 0;
  std::optional<Offset> querySum;
  std::optional<Mask> mask;
  /// The gradients of query, key and value.
  std::vector<StagedOperand> results;
};

} // namespace

const Plan &AttentionPlanner::planForward(const FusedAttention &attention) {
  return forwardPlans.get(attention, [&] {
    return context.plan(buildForward(attention), TensorCores::Allowed);
  });
}

const BackwardPlan &
AttentionPlanner::planBackward(const FusedAttention &attention) {
  const auto plan = [&](QuerySum sum) {
    return BackwardPlan{
        context.plan(buildBackward(attention, sum), TensorCores::Allowed), sum};
  };
  return backwardPlans.get(attention, [&] {
    if (preferred == QuerySum::Atomic)
      return plan(QuerySum::Atomic);
    try {
      return plan(QuerySum::Ordered);
    } catch (const Unsupported &) {
      // Its workspace grows with the product of queries and keys.
      return plan(QuerySum::Atomic);
    }
  });
}

std::unique_ptr<Task> AttentionPlanner::prepare(const Attention &attention) {
  const FusedAttention fused = fuse(attention);
  return std::make_unique<ForwardTask>(context, planForward(fused), attention,
                                       fused);
}

std::unique_ptr<Task>
AttentionPlanner::prepare(const AttentionGradient &gradient) {
  const FusedAttention fused = fuse(gradient.forward);
  require(!gradient.hasScoreGradient, "the gradient of its scores is needed");
  checkBackward(fused, context.getGpu().getCapability());
  return std::make_unique<BackwardTask>(context, planForward(fused),
                                        planBackward(fused), gradient, fused);
}

} // namespace tuner::runtime::cuda::dnn
