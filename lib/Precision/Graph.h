// A module's dataflow, as mixed precision sees it.

#ifndef TUNER_LIB_PRECISION_GRAPH_H
#define TUNER_LIB_PRECISION_GRAPH_H

#include "Precision/Oracle.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <deque>

namespace tuner {

inline bool isFloat(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}
inline bool isWide(Value value) { return getElementTypeOrSelf(value).isF32(); }

/// 1 for a scalar, and a stand-in for each size that is not static.
double estimateElements(Value value);

/// Returns null for an indirect call.
FunctionOpInterface findCallee(CallOpInterface call,
                               SymbolTableCollection &symbols);

/// How many ops name each symbol. MLIR's own search for a symbol's uses gives
/// up at an unregistered op.
DenseMap<StringAttr, size_t> countMentions(ModuleOp module);

/// An op that the oracle describes, or else a junction: the uses and values
/// that a call or a region's boundary makes one, which share a type.
///
/// An op with a scalar body has a port in place of that node for each way into
/// and out of its body, whose ops are nodes with nothing free.
struct Node {
  bool isJunction() const { return !op; }
  bool is(PrecisionClass which) const { return traits.precisionClass == which; }
  /// Whether it computes in f32, whatever types come and go.
  bool isTolerant() const { return is(PrecisionClass::Tolerant) || isPort(); }
  bool isPort() const { return is(PrecisionClass::ScalarBody); }
  bool contracts() const {
    return is(PrecisionClass::Contraction) ||
           is(PrecisionClass::RoundingContraction);
  }
  /// Whether the free outputs have the type of the free inputs.
  bool tiesResults() const {
    return is(PrecisionClass::Follow) ||
           is(PrecisionClass::RoundingContraction);
  }

  /// Null for a junction.
  Operation *op = nullptr;
  PrecisionTraits traits;
  /// The operands that are data.
  SmallVector<OpOperand *, 3> inputs;
  SmallVector<Value, 1> outputs;
  /// The operands, settings too, and results that are floats and may be narrow.
  SmallVector<OpOperand *, 3> freeInputs;
  SmallVector<Value, 1> freeOutputs;
};

class PrecisionGraph {
public:
  PrecisionGraph(ModuleOp module, FloatType narrow, const Oracle &oracle);
  PrecisionGraph(const PrecisionGraph &) = delete;
  PrecisionGraph &operator=(const PrecisionGraph &) = delete;

  const Oracle &getOracle() const { return oracle; }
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

  bool isFree(OpOperand &use) const {
    const Node *user = getUser(use);
    return user && llvm::is_contained(user->freeInputs, &use);
  }
  bool takesOnlyShape(OpOperand &use) const { return shapeUses.contains(&use); }

  /// The narrow value that `value` is an f32 copy of, or null.
  Value getWidened(Value value) const;
  /// Whether `node`, which may be null, casts an f32 to the narrow type.
  bool isNarrowing(const Node *node) const;

  /// Calls `update` on each node, and again on the users of one for which it
  /// returned true, until nothing changes.
  void propagate(function_ref<bool(const Node &)> update) const;

private:
  Node describe(Operation *op, const PrecisionTraits &traits);
  void addPorts(const Node &whole);
  void addJunctions(ModuleOp module);
  void add(Node node);

  const Oracle &oracle;
  FloatType narrow;
  std::deque<Node> nodes;
  SmallVector<FunctionOpInterface> functions;
  TrainingFacts training;
  DenseMap<Value, const Node *> producers;
  DenseMap<OpOperand *, const Node *> users;
  DenseSet<OpOperand *> shapeUses;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_GRAPH_H
