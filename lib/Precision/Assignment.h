// Decides which values become narrow. It leaves the IR alone.

#ifndef TUNER_LIB_PRECISION_ASSIGNMENT_H
#define TUNER_LIB_PRECISION_ASSIGNMENT_H

#include "Precision/Lists.h"
#include "Precision/Placement.h"
#include "Precision/Safety.h"
#include "llvm/ADT/SetVector.h"

namespace tuner {

/// Only f32 values are narrowed. The rest keep the types that they have.
class PrecisionAssignment {
public:
  PrecisionAssignment(const PrecisionGraph &graph, const Lists &lists,
                      const Safety &safety, PrecisionLevel level);

  /// Whether this f32 value is to be made narrow.
  bool isNarrowed(Value value) const { return solution[getChoice(value)]; }

  /// Whether this use of an f32 value needs it narrow or wide. Returns nothing
  /// if it takes either.
  std::optional<bool> needsNarrow(OpOperand &use) const;

  /// The f32 values that a node makes or uses, and the copies among them.
  ArrayRef<Value> getValues() const { return values.getArrayRef(); }

  Reason getReason(const Node &node) const {
    return decisions.at(&node).reason;
  }
  PlacementProblem::Cost getCost() const { return problem.evaluate(solution); }

private:
  /// The widest type that a value is computed from, past the last contraction.
  enum class Arrival : uint8_t { Constant, Narrow, Wide };

  struct Decision {
    /// That of the free inputs, unless the op takes them as they come.
    std::optional<Choice> inputs;
    /// Whether the free outputs must be wide.
    bool isBarred = false;
    Reason reason;
  };

  Decision fix(const Node &node, const Lists &lists) const;
  Reason findHazard(const Node &node) const;
  bool isResidualAdd(const Node &node) const;
  Arrival getArrival(Value value) const;
  Arrival joinArrivals(const Node &node) const;
  bool updateArrival(const Node &node);
  void addChoices(const Node &node);
  void addTensors();

  Choice getChoice(Value value) const;
  std::optional<Choice> getChoice(OpOperand &use) const;

  const PrecisionGraph &graph;
  const Safety &safety;
  PrecisionLevel level;
  DenseMap<const Node *, Decision> decisions;
  DenseMap<Value, Arrival> arrivals;
  DenseMap<Value, Choice> outputChoices;
  /// Those that may be narrow only if all of their users round them anyway.
  SmallVector<Value> conditional;
  llvm::SetVector<Value> values;
  PlacementProblem problem;
  std::vector<bool> solution;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_ASSIGNMENT_H
