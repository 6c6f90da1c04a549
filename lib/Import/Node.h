// What a converter sees of an ONNX node. Whatever it asks for is checked, and
// throws if it is not what the node has.

#ifndef IMPORT_NODE_H
#define IMPORT_NODE_H

#include "Import/Errors.h"
#include "Import/Graph.h"
#include "Import/Types.h"
#include "tuner/IR/Evaluate.h"
#include "llvm/ADT/SmallBitVector.h"

namespace tuner::importer {

/// The elements that an input may have.
enum class Elements : uint8_t { Any, Numbers, Floats, Integers, Booleans };

class Node {
public:
  Node(const NodeRecord &record, Graph &graph, Location loc)
      : record(record), graph(graph), loc(loc),
        readAttributes(record.attributes.size()) {}

  Graph &getGraph() const { return graph; }

  size_t countInputs() const { return record.inputs.size(); }
  bool hasInput(size_t index) const {
    return index < countInputs() && !record.inputs[index].empty();
  }
  StringRef getInputName(size_t index) const;
  Value getInput(size_t index, Elements elements = Elements::Any);
  /// An input with the element type of `model`.
  Value getInputLike(size_t index, Value model);
  /// An input of integers, as i64.
  Value getIndices(size_t index);

  /// Inputs whose values must not depend on the data.
  HostTensor getKnown(size_t index, Elements elements = Elements::Any);
  SmallVector<int64_t> getKnownIntegers(size_t index);
  /// What is an attribute in earlier opsets, and that input in later ones.
  std::optional<SmallVector<int64_t>> findIntegers(size_t index,
                                                   StringRef attribute);
  int64_t getKnownInteger(size_t index);
  double getKnownReal(size_t index);

  /// `T` is one of the alternatives of `AttributeRecord::value`.
  template <typename T>
  std::optional<T> findAttribute(StringRef name) {
    const AttributeRecord *attribute = takeAttribute(name);
    if (!attribute)
      return std::nullopt;
    require(std::holds_alternative<T>(attribute->value),
            "the attribute '{0}' has the wrong type", name);
    return std::get<T>(attribute->value);
  }
  template <typename T>
  T getAttribute(StringRef name) {
    if (std::optional<T> value = findAttribute<T>(name))
      return *value;
    refuse("the attribute '{0}' is missing", name);
  }
  int64_t getInteger(StringRef name, int64_t fallback) {
    return findAttribute<int64_t>(name).value_or(fallback);
  }
  bool getFlag(StringRef name, bool fallback = false) {
    return getInteger(name, int64_t{fallback}) != 0;
  }
  /// Must be finite.
  double getReal(StringRef name, double fallback);
  /// Must be one of `choices`, of which the first is the default.
  StringRef getChoice(StringRef name, ArrayRef<StringRef> choices);
  /// The attribute `axis`, counted from the first axis of `tensor`.
  int64_t getAxis(Value tensor, int64_t fallback);
  /// Accepts an attribute that has no bearing on the program.
  void ignoreAttribute(StringRef name) { takeAttribute(name); }

  size_t countOutputs() const { return record.outputs.size(); }
  bool isOutputUsed(size_t index) const;
  void setOutput(size_t index, Value tensor);
  void setSequenceOutput(SmallVector<Value> tensors);

  /// Throws if the converter passed over an attribute or a needed output.
  void checkConverted() const;

private:
  const AttributeRecord *takeAttribute(StringRef name);

  const NodeRecord &record;
  Graph &graph;
  Location loc;
  llvm::SmallBitVector readAttributes;
  llvm::SmallBitVector setOutputs{static_cast<unsigned>(countOutputs())};
};

/// Counts a negative axis from the end. Throws if there is no such axis.
int64_t resolveAxis(int64_t axis, int64_t rank);
/// Also throws if an axis is repeated.
Axes resolveAxes(ArrayRef<int64_t> axes, int64_t rank);

/// The shape that NumPy gives to the result of a binary op. Throws if none.
Shape broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs);
/// Whether `shape` broadcasts to `target` without enlarging it.
bool broadcastsTo(ArrayRef<int64_t> shape, ArrayRef<int64_t> target);
/// Throws unless it does.
Value broadcastTo(TensorBuilder &b, Value value, ArrayRef<int64_t> target);

} // namespace tuner::importer

#endif // IMPORT_NODE_H
