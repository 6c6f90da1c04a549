// Finds, by following the data, what a narrow type would ruin.

#ifndef TUNER_LIB_PRECISION_SAFETY_H
#define TUNER_LIB_PRECISION_SAFETY_H

#include "Precision/Graph.h"
#include "Precision/Reason.h"
#include "tuner/Precision/Ranges.h"

namespace tuner {

class Safety {
public:
  Safety(const PrecisionGraph &graph, const DenseSet<Value> &deniedValues,
         const Ranges &ranges);

  /// Why the op must not take narrow operands.
  Reason getInputHazard(const Node &node) const;

  /// Why the value must not be made narrow.
  Reason getOutputHazard(Value value) const;

  /// Whether the value is a constant that the narrow type holds exactly.
  bool isExactConstant(Value value) const { return getFacts(value).isExact; }

  /// Whether any value of the program has a recorded range.
  bool usesRanges() const { return hasMatchedRanges; }

private:
  /// Marks arithmetic that stays wide until it meets ordinary data again.
  /// The later ones are the stronger.
  enum class Taint : uint8_t { None, Statistic, Guard, Integer };

  struct Facts {
    bool operator==(const Facts &) const = default;

    /// For a float, its magnitude if that of all unknown data were 1. For an
    /// integer, a bound on its magnitude.
    double gain = 0;
    Taint taint = Taint::None;
    bool isConstant = false, isExact = false, vanishes = false;
  };

  Facts getFacts(Value value) const;
  Facts describeSource(Value value) const;
  double computeGain(const Node &node, Value output) const;
  Taint computeTaint(const Node &node, Value output) const;
  bool update(const Node &node);

  /// Why no op, not even a white one, may round the value.
  Reason getHardHazard(Value value) const;
  void compareRanges(const Ranges &ranges);
  void mark(Value value, Reason reason);
  void markAngles();

  const PrecisionGraph &graph;
  /// The narrow type's limits.
  double largest, smallestNormal, smallestUseful, largestExactInteger;
  mutable DenseMap<Value, Facts> facts;
  DenseMap<const Node *, int> updates;
  /// By name or by recorded range.
  DenseMap<Value, Reason> marked;
  DenseSet<Value> angles;
  DenseSet<const Node *> angleMakers;
  bool hasMatchedRanges = false;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_SAFETY_H
