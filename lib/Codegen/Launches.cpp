#include "Codegen/Launches.h"

#include "Analysis/Work.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;
using runtime::ElementType;

static ElementType toRuntimeElement(Type element) {
  if (element.isInteger(1))
    return ElementType::Bool;
  if (element.isInteger())
    return element.isInteger(32) ? ElementType::I32 : ElementType::I64;
  if (element.getIntOrFloatBitWidth() == 16)
    return element.isBF16() ? ElementType::BF16 : ElementType::F16;
  return element.isF32() ? ElementType::F32 : ElementType::F64;
}

runtime::TensorType tuner::toRuntimeType(Type tensorType) {
  auto tensor = cast<RankedTensorType>(tensorType);
  return {toRuntimeElement(tensor.getElementType()), tensor.getShape().vec()};
}

static ElementType getElement(Value tensor) {
  return toRuntimeElement(elementOf(tensor));
}

static runtime::TensorType getType(Value tensor) {
  return toRuntimeType(tensor.getType());
}

static std::string describeLocation(Location loc) {
  if (auto named = loc->findInstanceOf<NameLoc>())
    return llvm::formatv("node '{0}'", named.getName().getValue());
  if (auto place = loc->findInstanceOf<FileLineColLoc>())
    return llvm::formatv("{0}:{1}", place.getFilename().getValue(),
                         place.getLine());
  return "an op without a location";
}

namespace {

/// A launch whose operands are still values. Absent optional ones are null.
struct Call {
  decltype(runtime::Launch::work) work;
  SmallVector<Value> operands;
};

} // namespace

static Call lowerMatmul(MatmulOp op, Value result, bool accumulate) {
  ArrayRef<int64_t> shape = shapeOf(op);
  size_t batchAxes = rankOf(op.getRhs()) - 2;
  return {runtime::Matmul{
              .batch = llvm::product_of(shape.take_front(batchAxes)),
              .m = llvm::product_of(shape.drop_front(batchAxes).drop_back()),
              .n = shape.back(),
              .k = op.getDepth(),
              .transposeLhs = op.getTransposeLhs(),
              .transposeRhs = op.getTransposeRhs(),
              .hasBias = static_cast<bool>(op.getBias()),
              .accumulate = accumulate,
              .operandElement = getElement(op.getLhs()),
              .resultElement = getElement(op)},
          {op.getLhs(), op.getRhs(), result, op.getBias()}};
}

static runtime::Window toRuntimeWindow(const Window &window) {
  return {window.strides.vec(), window.dilations.vec(), window.padsBefore.vec(),
          window.padsAfter.vec()};
}

template <typename Op>
static Call lowerConvolution(Op op, runtime::Convolution::Kind kind,
                             Value input, Value filter, Value output,
                             Value bias = {}) {
  return {runtime::Convolution{kind, getType(input), getType(filter),
                               getType(output), toRuntimeWindow(op.getWindow()),
                               op.getGroups(), static_cast<bool>(bias)},
          {op->getOperand(0), op->getOperand(1), op.getResult(), bias}};
}

template <typename Op>
static Call lowerPool(Op op, Value gradient) {
  Value output = gradient ? gradient : op.getResult();
  return {runtime::MaxPool{static_cast<bool>(gradient),
                           shapeOf(op.getInput()).vec(), shapeOf(output).vec(),
                           op.getSize().vec(), toRuntimeWindow(op.getWindow())},
          {gradient, op.getInput(), op.getResult()}};
}

template <typename Op>
static runtime::Attention describeAttention(Op op, Value output) {
  auto getShape = [](Value tensor) {
    return tensor ? std::optional(shapeOf(tensor).vec()) : std::nullopt;
  };
  return {getType(op.getQuery()),
          getType(op.getKey()),
          getType(op.getValue()),
          getElement(output),
          getShape(op.getBias()),
          getShape(op.getMask()),
          static_cast<float>(op.getScale()),
          op.getCausal()};
}

static Call lowerAttention(AttentionOp op) {
  return {describeAttention(op, op.getResult()),
          {op.getQuery(), op.getKey(), op.getValue(), op.getResult(),
           op.getLogsumexp(), op.getBias(), op.getMask()}};
}

static Call lowerAttentionGradient(AttentionGradOp op) {
  return {runtime::AttentionGradient{describeAttention(op, op.getGradient()),
                                     getElement(op.getQueryGrad()),
                                     getElement(op.getKeyGrad()),
                                     getElement(op.getValueGrad()),
                                     static_cast<bool>(op.getScoreGrad())},
          {op.getGradient(), op.getQuery(), op.getKey(), op.getValue(),
           op.getLogsumexp(), op.getQueryGrad(), op.getKeyGrad(),
           op.getValueGrad(), op.getBias(), op.getMask(), op.getScoreGrad()}};
}

/// A tensor's shape as `[outer, size, inner]` around `axis`.
static runtime::Lookup splitAround(Value tensor, int64_t axis, int64_t count) {
  ArrayRef<int64_t> shape = shapeOf(tensor);
  return {llvm::product_of(shape.take_front(axis)), shape[axis],
          llvm::product_of(shape.drop_front(axis + 1)), count};
}

static Call lowerCall(const LibraryCall &call) {
  using Kind = runtime::Convolution::Kind;
  bool accumulate = static_cast<bool>(call.sum);
  Value result = accumulate ? call.sum : call.op->getResult(0);
  return TypeSwitch<Operation *, Call>(call.op)
      .Case([&](MatmulOp op) { return lowerMatmul(op, result, accumulate); })
      .Case([](ConvolutionOp op) {
        return lowerConvolution(op, Kind::Forward, op.getInput(),
                                op.getFilter(), op, op.getBias());
      })
      .Case([](ConvolutionInputGradOp op) {
        return lowerConvolution(op, Kind::InputGradient, op, op.getFilter(),
                                op.getGradient());
      })
      .Case([](ConvolutionFilterGradOp op) {
        return lowerConvolution(op, Kind::FilterGradient, op.getInput(), op,
                                op.getGradient());
      })
      .Case([](MaxPoolOp op) { return lowerPool(op, {}); })
      .Case([](MaxPoolGradOp op) { return lowerPool(op, op.getGradient()); })
      .Case([](AttentionOp op) { return lowerAttention(op); })
      .Case([](AttentionGradOp op) { return lowerAttentionGradient(op); })
      .Case([](GatherOp op) {
        return Call{runtime::Gather{splitAround(op.getInput(), op.getAxis(),
                                                countElements(op.getIndices())),
                                    getElement(op)},
                    {op.getInput(), op.getIndices(), op}};
      })
      .Case([&](ScatterAddOp op) {
        return Call{
            runtime::ScatterAdd{
                splitAround(op, op.getAxis(), countElements(op.getIndices())),
                accumulate},
            {op.getUpdates(), op.getIndices(), result}};
      })
      .Case([](CheckLabelsOp op) {
        return Call{runtime::CheckLabels{countElements(op), op.getClasses(),
                                         op.getIgnoreIndex()},
                    {op.getLabels()}};
      })
      .Case([](CumSumOp op) {
        runtime::Lookup parts = splitAround(op, op.getAxis(), 0);
        return Call{runtime::CumSum{parts.outer, parts.size, parts.inner,
                                    op.getReverse(), getElement(op)},
                    {op.getInput(), op}};
      })
      .Case([](TopKOp op) {
        ArrayRef<int64_t> shape = shapeOf(op.getInput());
        return Call{runtime::TopK{llvm::product_of(shape.drop_back()),
                                  shape.back(), shapeOf(op).back()},
                    {op.getInput(), op}};
      })
      .DefaultUnreachable("not a library call");
}

namespace {

/// A key takes long to make, and layers repeat theirs.
class CostCache {
public:
  explicit CostCache(const Routine &routine) : routine(routine) {}

  runtime::Cost get(size_t launch, const runtime::KernelCall *kernel) {
    LaunchWork work(routine, launch);
    Identity identity{static_cast<int64_t>(work.bytes),
                      kernel ? kernel->kernel + 1 : 0,
                      {},
                      {},
                      {}};
    if (const auto *call = std::get_if<LibraryCall>(work.group)) {
      Operation *op = call->op;
      identity = {static_cast<int64_t>(work.bytes), 0,
                  op->getName().getIdentifier(), op->getPropertiesAsAttribute(),
                  FunctionType::get(op->getContext(), op->getOperandTypes(),
                                    op->getResultTypes())};
    }
    auto [entry, isNew] = keys.try_emplace(identity);
    if (isNew)
      entry->second = work.getKey();
    return {entry->second, work.flops, work.bytes};
  }

private:
  /// The traffic; a kernel's number from 1; a call's name, properties and type.
  using Identity = std::tuple<int64_t, size_t, Attribute, Attribute, Type>;

  const Routine &routine;
  DenseMap<Identity, std::string> keys;
};

} // namespace

runtime::Routine tuner::lowerRoutine(const Routine &routine,
                                     KernelLibrary &kernels) {
  CostCache costs(routine);
  runtime::Routine lowered;
  for (auto [index, group] : llvm::enumerate(routine.getGroups())) {
    if (routine.getExchange(index))
      continue;
    runtime::Launch &launch = lowered.launches.emplace_back();
    Call call;
    if (const auto *kernel = std::get_if<Kernel>(&group)) {
      call = {kernels.add(*kernel), kernel->listTensors()};
      if (!kernel->stores.empty())
        launch.origin = describeLocation(kernel->stores.back().tensor.getLoc());
    } else {
      call = lowerCall(std::get<LibraryCall>(group));
      launch.origin =
          describeLocation(std::get<LibraryCall>(group).op->getLoc());
    }
    launch.work = std::move(call.work);
    launch.cost =
        costs.get(index, std::get_if<runtime::KernelCall>(&launch.work));
    for (Value operand : call.operands)
      if (operand)
        launch.operands.push_back(routine.getBufferIndex(operand));
  }
  size_t index = routine.getGroups().size();
  for (auto [source, destination] : routine.getFinalCopies())
    lowered.launches.push_back(
        {.work = runtime::Copy{routine.getBuffers()[source].bytes},
         .operands = {source, destination},
         .cost = costs.get(index++, nullptr)});
  return lowered;
}

runtime::MeshAxes tuner::toRuntimeAxes(MeshAxes axes) {
  return {bitEnumContainsAny(axes, MeshAxes::Data),
          bitEnumContainsAny(axes, MeshAxes::Sharding),
          bitEnumContainsAny(axes, MeshAxes::Tensor)};
}

static runtime::StartCollective::Kind toRuntimeKind(ExchangeKind kind) {
  using Kind = runtime::StartCollective::Kind;
  switch (kind) {
  case ExchangeKind::Sum:
    return Kind::Sum;
  case ExchangeKind::Max:
    return Kind::Max;
  case ExchangeKind::Gather:
    return Kind::Gather;
  case ExchangeKind::ScatterSum:
    return Kind::ScatterSum;
  }
  llvm_unreachable("unknown kind of exchange");
}

runtime::StartCollective
tuner::lowerExchange(ExchangeOp op,
                     function_ref<runtime::Offset(Value)> locate) {
  runtime::StartCollective start{.kind = toRuntimeKind(op.getKind()),
                                 .axes = toRuntimeAxes(op.getAxes()),
                                 .travelsAsF16 = op.getAsF16()};
  for (auto [input, output] : llvm::zip_equal(op.getInputs(), op.getOutputs()))
    start.parts.push_back(
        {locate(input), locate(output),
         std::max(countElements(input), countElements(output)),
         getElement(input)});
  if (op.getCondition())
    start.condition = locate(op.getCondition());
  return start;
}
