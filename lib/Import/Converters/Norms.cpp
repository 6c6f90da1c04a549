// Normalization.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

static double readEpsilon(Node &node) { return node.getReal("epsilon", 1e-5); }

static RankedTensorType getStatisticType(Value x, bool overBatch) {
  return RankedTensorType::get(
      selectSizes(shapeOf(x), NormLayout(rankOf(x), overBatch).statisticAxes),
      Float32Type::get(x.getContext()));
}

//===----------------------------------------------------------------------===//
// Norms of rows
//===----------------------------------------------------------------------===//

/// Standardises `x` over the axes from `axis` on or, unless `centers`, divides
/// it by its root mean square. The scale and the bias, either of which may be
/// null, broadcast to `x`.
static Value normalizeRows(TensorBuilder &b, Value x, int64_t axis, Value scale,
                           Value bias, double epsilon, bool centers) {
  ArrayRef<int64_t> shape = shapeOf(x);
  ArrayRef<int64_t> features = shape.drop_front(axis);
  Shape flat(shape.take_front(axis));
  flat.push_back(llvm::product_of(features));
  // The op takes over a scale or a bias that is the same for all rows.
  auto take = [&](Value &operand) {
    if (!operand || !broadcastsTo(shapeOf(operand), features))
      return Value();
    return b.reshape(b.broadcast(std::exchange(operand, {}), features),
                     flat.back());
  };
  Value rowScale = take(scale);
  Value rowBias = scale ? Value() : take(bias);
  if (!rowScale)
    rowScale = b.splat(typeOf(x).clone(flat.back()), 1);

  Value rows = b.reshape(x, flat);
  Type statistic = getStatisticType(rows, /*overBatch=*/false);
  Operation *norm = nullptr;
  if (centers)
    norm = b.create<LayerNormOp>(rows.getType(), statistic, statistic, rows,
                                 rowScale, rowBias, epsilon);
  else
    norm =
        b.create<RmsNormOp>(rows.getType(), statistic, rows, rowScale, epsilon);
  Value result = b.reshape(norm->getResult(0), shape);
  if (scale)
    result = b.mul(result, broadcastTo(b, b.cast(scale, elementOf(x)), shape));
  return bias ? b.add(result, broadcastTo(b, bias, shape)) : result;
}

static void checkStashType(Node &node) {
  constexpr auto kFloat = static_cast<int64_t>(DataType::Float);
  require(node.getInteger("stash_type", kFloat) == kFloat,
          "its stash_type must be float");
}

static Value convertLayerNormalization(Node &node, TensorBuilder &b) {
  checkStashType(node);
  Value x = node.getInput(0, Elements::Floats);
  int64_t axis = node.getAxis(x, -1);
  double epsilon = readEpsilon(node);
  if (node.isOutputUsed(1) || node.isOutputUsed(2)) {
    // The statistics that `tuner.layer_norm` returns have no gradient.
    Axes axes = axisRange(axis, rankOf(x));
    auto average = [&](Value value) {
      return b.reshape(b.mean(value, axes), keepAxes(shapeOf(x), axes));
    };
    Value wide = b.cast(x, b.getBuilder().getF32Type());
    Value mean = average(wide);
    Value centered = b.sub(wide, b.broadcast(mean, shapeOf(x)));
    Value variance = average(b.mul(centered, centered));
    node.setOutput(1, mean);
    node.setOutput(2, b.div(1, b.apply<SqrtOp>(b.add(variance, epsilon))));
  }
  Value scale = node.getInputLike(1, x);
  Value bias = node.hasInput(2) ? node.getInputLike(2, x) : Value();
  return normalizeRows(b, x, axis, scale, bias, epsilon, /*centers=*/true);
}

static Value convertRMSNormalization(Node &node, TensorBuilder &b) {
  checkStashType(node);
  Value x = node.getInput(0, Elements::Floats);
  Value scale = node.getInput(1, Elements::Floats);
  return b.cast(normalizeRows(b, x, node.getAxis(x, -1), scale, Value(),
                              readEpsilon(node), /*centers=*/false),
                elementOf(scale));
}

//===----------------------------------------------------------------------===//
// Norms of channels
//===----------------------------------------------------------------------===//

static Value readPerChannel(Node &node, size_t index, Value x) {
  require(rankOf(x) >= 2, "its input has no axis of channels");
  Value input = node.getInput(index, Elements::Floats);
  require(shapeOf(input) == shapeOf(x).slice(1, 1),
          "the input '{0}' must have the shape [{1}], not {2}",
          node.getInputName(index), shapeOf(x)[1], List{shapeOf(input)});
  return input;
}

static Value convertInstanceNormalization(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Floats);
  auto readSpread = [&](size_t index) {
    return b.broadcast(b.cast(readPerChannel(node, index, x), elementOf(x)),
                       shapeOf(x), 1);
  };
  Value scale = readSpread(1);
  return normalizeRows(b, x, 2, scale, readSpread(2), readEpsilon(node),
                       /*centers=*/true);
}

/// Opset 18 has a scale and a bias for each group, and 21 for each channel.
static Value convertGroupNormalization(Node &node, TensorBuilder &b) {
  checkStashType(node);
  Value x = readFloats(node);
  auto groups = node.getAttribute<int64_t>("num_groups");
  require(rankOf(x) >= 2 && groups > 0 && shapeOf(x)[1] % groups == 0,
          "cannot make {0} groups of channels in the shape {1}", groups,
          List{shapeOf(x)});
  Shape shape = replaceAxis(shapeOf(x), 1, {groups, shapeOf(x)[1] / groups});
  checkShape(shape);
  auto readSpread = [&](size_t index) {
    Value input = node.getInputLike(index, x);
    if (shapeOf(input) != ArrayRef(groups))
      input = readPerChannel(node, index, x);
    input = b.reshape(input, {groups, countElements(input) / groups});
    return b.broadcast(input, shape, {1, 2});
  };
  Value scale = readSpread(1);
  Value bias = readSpread(2);
  return b.reshape(normalizeRows(b, b.reshape(x, shape), 2, scale, bias,
                                 readEpsilon(node), /*centers=*/true),
                   shapeOf(x));
}

static Value convertLpNormalization(Node &node, TensorBuilder &b) {
  Value input = readFloats(node);
  Value x = b.widen(input);
  int64_t axis = node.getAxis(x, -1);
  int64_t power = node.getInteger("p", 2);
  require(power == 1 || power == 2, "p must be 1 or 2, not {0}", power);
  Value sum = b.sum(power == 1 ? b.apply<AbsOp>(x) : b.mul(x, x), axis);
  sum = b.select(isPositive(b, sum), sum, b.splatLike(sum, 1));
  Value norm = power == 1 ? sum : b.apply<SqrtOp>(sum);
  return b.cast(
      b.div(x, b.broadcast(norm, shapeOf(x), otherAxes(rankOf(x), axis))),
      elementOf(input));
}

/// Blends a statistic of the batch into the running one, which is input
/// `index`. The output follows ONNX. The buffer follows PyTorch, which first
/// multiplies the statistic by `correction`.
static void updateRunning(Node &node, TensorBuilder &b, size_t index,
                          Value statistic, double correction) {
  double momentum = node.getReal("momentum", 0.9);
  Value running = node.getInput(index);
  Value kept = b.mul(b.cast(running, elementOf(statistic)), momentum);
  auto blend = [&](double factor) {
    return b.cast(b.add(kept, b.mul(statistic, factor * (1 - momentum))),
                  elementOf(running));
  };
  if (node.isOutputUsed(index - 2))
    node.setOutput(index - 2, blend(1));
  if (ParameterOp buffer =
          node.getGraph().findStatisticBuffer(node.getInputName(index)))
    b.create<AssignOp>(buffer.getSymName(), blend(correction));
}

static Value convertBatchNormalization(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Floats);
  Value scale = readPerChannel(node, 1, x);
  Value bias = readPerChannel(node, 2, x);
  Value mean = readPerChannel(node, 3, x);
  Value variance = readPerChannel(node, 4, x);
  RankedTensorType statistic = getStatisticType(x, /*overBatch=*/true);
  // Before opset 14, only the number of outputs tells the modes apart.
  if (!node.getFlag("training_mode", node.getGraph().getOpset() < 14 &&
                                         node.countOutputs() > 1)) {
    node.ignoreAttribute("momentum");
    mean = b.cast(mean, statistic.getElementType());
    variance = b.cast(variance, statistic.getElementType());
    return b.apply<FrozenNormOp>(x.getType(), x, scale, bias, mean, variance,
                                 readEpsilon(node));
  }
  auto norm = b.create<BatchNormOp>(x.getType(), statistic, statistic, x, scale,
                                    bias, readEpsilon(node));
  auto count =
      static_cast<double>(llvm::product_of(replaceAxis(shapeOf(x), 1, {})));
  updateRunning(node, b, 3, norm.getMean(), 1);
  updateRunning(
      node, b, 4, norm.getVariance(),
      node.getFlag(kBiasedVariance) ? 1 : count / std::max(count - 1, 1.0));
  return norm.getResult();
}

ArrayRef<Converter> importer::getNormConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"BatchNormalization", 5, convertBatchNormalization},
      {"GroupNormalization", 3, convertGroupNormalization},
      {"InstanceNormalization", 3, convertInstanceNormalization},
      {"LayerNormalization", 3, convertLayerNormalization},
      {"LpNormalization", 1, convertLpNormalization},
      {"RMSNormalization", 2, convertRMSNormalization},
  });
  return kConverters;
}
