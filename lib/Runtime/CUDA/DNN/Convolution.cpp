#include "Runtime/CUDA/DNN/Convolution.h"

#include <array>

namespace tuner::runtime::cuda::dnn {

using Kind = Convolution::Kind;

namespace {
enum Operand : uint8_t { kLhs, kRhs, kResult, kBias };
} // namespace

static const TensorType &getType(const Convolution &convolution,
                                 Operand operand) {
  std::array types = {&convolution.input, &convolution.filter,
                      &convolution.output};
  if (convolution.kind != Kind::Forward)
    std::swap(types[kLhs], types[kResult]);
  if (convolution.kind == Kind::FilterGradient)
    std::swap(types[kRhs], types[kResult]);
  return *types[operand];
}

static bool addsBias(const Convolution &convolution) {
  return convolution.hasBias && convolution.kind == Kind::Forward;
}

static ElementType chooseElement(const Convolution &convolution) {
  const ElementType read = getType(convolution, kLhs).element;
  return read == getType(convolution, kResult).element && !addsBias(convolution)
             ? read
             : ElementType::F32;
}

TensorCores chooseTensorCores(const Convolution &convolution) {
  return getType(convolution, kLhs).element == ElementType::F32
             ? TensorCores::Forbidden
             : TensorCores::Allowed;
}

/// Most engines want at least two spatial axes.
static Convolution addUnitAxis(Convolution convolution) {
  if (convolution.window.strides.size() > 1)
    return convolution;
  for (TensorType *type :
       {&convolution.input, &convolution.filter, &convolution.output})
    type->shape.insert(type->shape.begin() + 2, 1);
  const Window &window = convolution.window;
  convolution.window = {.strides = {1, window.strides[0]},
                        .dilations = {1, window.dilations[0]},
                        .padsBefore = {0, window.padsBefore[0]},
                        .padsAfter = {0, window.padsAfter[0]}};
  return convolution;
}

Graph buildGraph(const Convolution &original) {
  const Convolution convolution = addUnitAxis(original);
  Graph graph;
  const auto addOperand = [&](Operand operand) {
    const TensorType &type = getType(convolution, operand);
    if (type.countElements() == 0)
      throw Unsupported("a tensor is empty");
    return graph.addOperand(
        Layout::rowMajor(chooseElement(convolution), type.shape));
  };
  const Tensor lhs = addOperand(kLhs);
  const Tensor rhs = addOperand(kRhs);
  const Tensor result = addOperand(kResult);
  if (!addsBias(convolution)) {
    graph.convolve(convolution.kind, convolution.window, lhs, rhs, result);
    return graph;
  }

  Dims channels(result.layout.dims.size(), 1);
  channels[1] = result.layout.dims[1];
  graph.pointwise(
      CUDNN_POINTWISE_ADD,
      {graph.convolve(convolution.kind, convolution.window, lhs, rhs,
                      graph.addVirtual(result.layout)),
       graph.addOperand(Layout::rowMajor(ElementType::F32, channels))},
      result);
  return graph;
}

namespace {

class ConvolutionTask final : public Task {
public:
  ConvolutionTask(const Context &context, const Plan &plan,
                  const Convolution &convolution)
      : context(context), plan(plan), hasBias(addsBias(convolution)) {
    layout.add(plan.getWorkspaceBytes());
    for (const Operand operand : {kLhs, kRhs, kResult})
      staged.emplace_back(context.getGpu(), getType(convolution, operand),
                          chooseElement(convolution), layout);
  }

  int64_t getScratchBytes() const override { return layout.getBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    std::vector tensors = {staged[kLhs].load(operands[kLhs], scratch),
                           staged[kRhs].load(operands[kRhs], scratch),
                           staged[kResult].locate(operands[kResult], scratch)};
    if (hasBias)
      tensors.push_back(operands[kBias]);
    plan.run(context.getHandle(), std::move(tensors), scratch);
    staged[kResult].store(operands[kResult], scratch);
  }

private:
  const Context &context;
  const Plan &plan;
  bool hasBias;
  /// It starts with the workspace.
  ScratchLayout layout;
  std::vector<StagedOperand> staged;
};

} // namespace

std::unique_ptr<Task>
ConvolutionPlanner::prepare(const Convolution &convolution) {
  const Plan &plan = plans.get(convolution, [&] {
    return context.plan(buildGraph(convolution),
                        chooseTensorCores(convolution));
  });
  return std::make_unique<ConvolutionTask>(context, plan, convolution);
}

} // namespace tuner::runtime::cuda::dnn
