#include "Import/Node.h"

#include "llvm/ADT/StringExtras.h"

using namespace tuner;
using namespace tuner::importer;

/// The largest tensor from which a shape or the like is computed.
constexpr int64_t kMaxKnownElements = int64_t{1} << 18;

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

/// What `element` should have been, or nothing if it is among `elements`.
static StringRef findMismatch(Type element, Elements elements) {
  bool isBoolean = element.isInteger(1);
  switch (elements) {
  case Elements::Any:
    return "";
  case Elements::Numbers:
    return isBoolean ? "numbers" : "";
  case Elements::Floats:
    return isa<FloatType>(element) ? "" : "floats";
  case Elements::Integers:
    return isBoolean || isa<FloatType>(element) ? "integers" : "";
  case Elements::Booleans:
    return isBoolean ? "" : "booleans";
  }
  llvm_unreachable("unknown kind of elements");
}

StringRef Node::getInputName(size_t index) const {
  require(hasInput(index), "input {0} is missing", index);
  return record.inputs[index];
}

Value Node::getInput(size_t index, Elements elements) {
  Value input = graph.getTensor(getInputName(index), loc);
  StringRef expected = findMismatch(elementOf(input), elements);
  require(expected.empty(), "the input '{0}' must hold {1}, not {2}",
          getInputName(index), expected, elementOf(input));
  return input;
}

Value Node::getInputLike(size_t index, Value model) {
  Value input = getInput(index);
  require(elementOf(input) == elementOf(model),
          "the input '{0}' must hold {1} like the others, not {2}",
          getInputName(index), elementOf(model), elementOf(input));
  return input;
}

Value Node::getIndices(size_t index) {
  OpBuilder &builder = graph.getBuilder();
  return TensorBuilder(builder, loc)
      .cast(getInput(index, Elements::Integers), builder.getI64Type());
}

HostTensor Node::getKnown(size_t index, Elements elements) {
  if (std::optional<HostTensor> known =
          evaluate(getInput(index, elements), kMaxKnownElements))
    return std::move(*known);
  if (DenseElementsAttr setting = graph.readSetting(getInputName(index)))
    return HostTensor(setting);
  refuse("the input '{0}' must be known at import, but depends on data, on "
         "weights or on a tensor of more than {1} elements",
         getInputName(index), kMaxKnownElements);
}

SmallVector<int64_t> Node::getKnownIntegers(size_t index) {
  return SmallVector<int64_t>(
      getKnown(index, Elements::Integers).getIntegers());
}

std::optional<SmallVector<int64_t>> Node::findIntegers(size_t index,
                                                       StringRef attribute) {
  if (hasInput(index))
    return getKnownIntegers(index);
  if (auto given = findAttribute<ArrayRef<int64_t>>(attribute))
    return SmallVector<int64_t>(*given);
  return std::nullopt;
}

static void checkScalar(const HostTensor &known, StringRef name) {
  require(known.size() == 1, "the input '{0}' must have one element, not {1}",
          name, known.size());
}

int64_t Node::getKnownInteger(size_t index) {
  HostTensor known = getKnown(index, Elements::Integers);
  checkScalar(known, getInputName(index));
  return known.getIntegers().front();
}

double Node::getKnownReal(size_t index) {
  HostTensor known = getKnown(index);
  checkScalar(known, getInputName(index));
  return known.getReal(0);
}

//===----------------------------------------------------------------------===//
// Attributes and outputs
//===----------------------------------------------------------------------===//

const AttributeRecord *Node::takeAttribute(StringRef name) {
  for (auto [index, attribute] : llvm::enumerate(record.attributes)) {
    if (attribute.name == name) {
      readAttributes.set(index);
      return &attribute;
    }
  }
  return nullptr;
}

double Node::getReal(StringRef name, double fallback) {
  std::optional<float> value = findAttribute<float>(name);
  if (!value)
    return fallback;
  require(std::isfinite(*value), "the attribute '{0}' must be finite", name);
  return *value;
}

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) {
  StringRef choice = findAttribute<StringRef>(name).value_or(choices.front());
  if (!llvm::is_contained(choices, choice))
    refuse("{0}='{1}' is not supported; it must be '{2}'", name, choice,
           llvm::join(choices, "' or '"));
  return choice;
}

int64_t Node::getAxis(Value tensor, int64_t fallback) {
  return resolveAxis(getInteger("axis", fallback), rankOf(tensor));
}

bool Node::isOutputUsed(size_t index) const {
  return index < countOutputs() && graph.isUsed(record.outputs[index]);
}

void Node::setOutput(size_t index, Value tensor) {
  if (index >= countOutputs() || record.outputs[index].empty())
    return;
  checkShape(shapeOf(tensor));
  graph.define(record.outputs[index], tensor);
  setOutputs.set(index);
}

void Node::setSequenceOutput(SmallVector<Value> tensors) {
  graph.defineSequence(record.outputs.front(), std::move(tensors));
  setOutputs.set(0);
}

void Node::checkConverted() const {
  for (auto [index, attribute] : llvm::enumerate(record.attributes))
    require(readAttributes[index], "the attribute '{0}' is not supported",
            attribute.name);
  for (auto [index, output] : llvm::enumerate(record.outputs))
    require(setOutputs[index] || !isOutputUsed(index),
            "output {0}, '{1}', is not supported", index, output);
}

//===----------------------------------------------------------------------===//
// Axes and broadcasting
//===----------------------------------------------------------------------===//

int64_t importer::resolveAxis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "there is no axis {0} among {1}", axis,
          rank);
  return axis < 0 ? axis + rank : axis;
}

Axes importer::resolveAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Axes resolved;
  for (int64_t axis : axes) {
    require(!llvm::is_contained(resolved, resolveAxis(axis, rank)),
            "axis {0} is given twice", axis);
    resolved.push_back(resolveAxis(axis, rank));
  }
  return resolved;
}

Shape importer::broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  bool isLhsLonger = lhs.size() >= rhs.size();
  Shape shape(isLhsLonger ? lhs : rhs);
  for (auto [size, other] : llvm::zip(llvm::reverse(shape),
                                      llvm::reverse(isLhsLonger ? rhs : lhs))) {
    require(size == other || size == 1 || other == 1,
            "the shapes {0} and {1} do not broadcast together", List{lhs},
            List{rhs});
    if (size == 1)
      size = other;
  }
  checkShape(shape);
  return shape;
}

bool importer::broadcastsTo(ArrayRef<int64_t> shape, ArrayRef<int64_t> target) {
  return shape.size() <= target.size() &&
         llvm::all_of_zip(shape, target.take_back(shape.size()),
                          [](int64_t size, int64_t wanted) {
                            return size == 1 || size == wanted;
                          });
}

Value importer::broadcastTo(TensorBuilder &b, Value value,
                            ArrayRef<int64_t> target) {
  require(broadcastsTo(shapeOf(value), target),
          "the shape {0} does not broadcast to {1}", List{shapeOf(value)},
          List{target});
  return b.broadcast(value, target);
}
