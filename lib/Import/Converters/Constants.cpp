// Operators whose results do not depend on the data.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

template <typename T>
static DenseElementsAttr toTensor(ArrayRef<int64_t> shape, Type element,
                                  ArrayRef<T> values) {
  return DenseElementsAttr::get(RankedTensorType::get(shape, element), values);
}

static DenseElementsAttr readValue(Node &node, Builder &builder) {
  if (auto tensor = node.findAttribute<TensorRecord>("value"))
    return node.getGraph().readConstant(*tensor);
  if (auto value = node.findAttribute<int64_t>("value_int"))
    return toTensor<int64_t>({}, builder.getI64Type(), *value);
  if (auto values = node.findAttribute<ArrayRef<int64_t>>("value_ints"))
    return toTensor(std::ssize(*values), builder.getI64Type(), *values);
  if (auto value = node.findAttribute<float>("value_float"))
    return toTensor<float>({}, builder.getF32Type(), *value);
  if (auto values = node.findAttribute<ArrayRef<float>>("value_floats"))
    return toTensor(std::ssize(*values), builder.getF32Type(), *values);
  refuse("its value must be a dense tensor, integers or floats");
}

static Value convertConstant(Node &node, TensorBuilder &b) {
  return node.getGraph().getConstant(readValue(node, b.getBuilder()),
                                     b.getLoc());
}

static Value convertConstantOfShape(Node &node, TensorBuilder &b) {
  SmallVector<int64_t> shape = node.getKnownIntegers(0);
  checkShape(shape);
  auto tensor = node.findAttribute<TensorRecord>("value");
  if (!tensor)
    return b.splat(RankedTensorType::get(shape, b.getBuilder().getF32Type()),
                   0);
  DenseElementsAttr value = node.getGraph().readConstant(*tensor);
  require(value.size() == 1, "its value must have one element, not {0}",
          value.size());
  return b.constant(value.resizeSplat(value.getType().clone(shape)));
}

static Value convertShape(Node &node, TensorBuilder &b) {
  ArrayRef<int64_t> shape = shapeOf(node.getInput(0));
  int64_t rank = std::ssize(shape);
  auto readBound = [&](StringRef name, int64_t fallback) {
    int64_t bound = node.getInteger(name, fallback);
    return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  int64_t start = readBound("start", 0);
  shape = shape.take_front(std::max(start, readBound("end", rank)))
              .drop_front(start);
  return node.getGraph().getConstant(
      toTensor(std::ssize(shape), b.getBuilder().getI64Type(), shape),
      b.getLoc());
}

static Value convertSize(Node &node, TensorBuilder &b) {
  return b.integers({}, countElements(node.getInput(0)));
}

Value importer::buildRange(TensorBuilder &b, int64_t start, int64_t step,
                           int64_t count) {
  return b.add(b.mul(b.positions(count, 0), b.integers(count, step)),
               b.integers(count, start));
}

static Value convertIntegerRange(Node &node, TensorBuilder &b) {
  int64_t start = node.getKnownInteger(0);
  int64_t step = node.getKnownInteger(2);
  int64_t distance = 0;
  require(step != 0 &&
              !llvm::SubOverflow(node.getKnownInteger(1), start, distance) &&
              distance != std::numeric_limits<int64_t>::min(),
          "the range has no end");
  int64_t count = std::max<int64_t>(llvm::divideCeilSigned(distance, step), 0);
  checkShape(count);
  return buildRange(b, start, step, count);
}

static Value convertRange(Node &node, TensorBuilder &b) {
  Value first = node.getInput(0, Elements::Numbers);
  if (!holdsFloats(first))
    return b.cast(convertIntegerRange(node, b), elementOf(first));
  double start = node.getKnownReal(0);
  double step = node.getKnownReal(2);
  double count = std::ceil((node.getKnownReal(1) - start) / step);
  require(step != 0 && count <= kMaxElements, "the range has no end");
  Value positions = b.positions(static_cast<int64_t>(std::max(count, 0.0)), 0);
  return b.add(b.mul(b.cast(positions, elementOf(first)), step), start);
}

ArrayRef<Converter> importer::getConstantConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Constant", 0, convertConstant},
      {"ConstantOfShape", 1, convertConstantOfShape},
      {"Range", 3, convertRange},
      {"Shape", 1, convertShape},
      {"Size", 1, convertSize},
  });
  return kConverters;
}
