// A module's dataflow, as mixed precision sees it.

#ifndef TUNER_LIB_PRECISION_GRAPH_H
#define TUNER_LIB_PRECISION_GRAPH_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tuner/Precision/Interfaces.h"

#include <deque>

namespace tuner {

inline bool isFloat(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}
inline bool isWide(Value value) { return getElementTypeOrSelf(value).isF32(); }

/// 1 for a scalar, and a stand-in for each size that is not static.
double estimateElements(Value value);

/// An op that has the precision interface, or else a junction: the uses and
/// values that a call or a region's boundary makes one, which share a type.
struct Node {
  bool isJunction() const { return !op; }
  bool is(PrecisionClass which) const { return traits.precisionClass == which; }

  /// Null for a junction.
  PrecisionOpInterface op;
  PrecisionTraits traits;
  SmallVector<OpOperand *, 3> inputs;
  SmallVector<Value, 1> outputs;
  /// Those that are floats, and may be narrow.
  SmallVector<OpOperand *, 3> freeInputs;
  SmallVector<Value, 1> freeOutputs;
};

class PrecisionGraph {
public:
  PrecisionGraph(ModuleOp module, FloatType narrow);
  PrecisionGraph(const PrecisionGraph &) = delete;
  PrecisionGraph &operator=(const PrecisionGraph &) = delete;

  FloatType getNarrowType() const { return narrow; }
  bool isNarrow(Value value) const {
    return getElementTypeOrSelf(value) == narrow;
  }

  const std::deque<Node> &getNodes() const { return nodes; }
  ArrayRef<FunctionOpInterface> getFunctions() const { return functions; }
  const TrainingFacts &getTraining() const { return training; }

  /// These return null if there is none.
  const Node *getProducer(Value value) const { return producers.lookup(value); }
  const Node *getUser(OpOperand &use) const { return users.lookup(&use); }

  /// The narrow value that `value` is an f32 copy of, or null.
  Value getWidened(Value value) const;
  /// Whether `node`, which may be null, casts an f32 to the narrow type.
  bool isNarrowing(const Node *node) const;

  /// Calls `update` on each node, and again on the users of one for which it
  /// returned true, until nothing changes.
  void propagate(function_ref<bool(const Node &)> update) const;

private:
  void addOp(PrecisionOpInterface op);
  void addJunctions(ModuleOp module);
  void add(Node node);

  FloatType narrow;
  std::deque<Node> nodes;
  SmallVector<FunctionOpInterface> functions;
  TrainingFacts training;
  DenseMap<Value, const Node *> producers;
  DenseMap<OpOperand *, const Node *> users;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_GRAPH_H
