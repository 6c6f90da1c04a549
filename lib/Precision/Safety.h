// Finds, by following the data, what a narrow type would ruin.

#ifndef TUNER_LIB_PRECISION_SAFETY_H
#define TUNER_LIB_PRECISION_SAFETY_H

#include "Precision/Magnitudes.h"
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
  bool isExactConstant(Value value) const {
    return magnitudes.get(value).isExact;
  }

  /// Whether the ranges look like this program's.
  bool usesRanges() const { return hasMatchedRanges; }

private:
  /// Why no op, not even a white one, may round the value.
  Reason getHardHazard(Value value) const;
  void compareRanges(const Ranges &ranges);
  void mark(Value value, Reason reason);
  void markAngles();
  void markResults();

  const PrecisionGraph &graph;
  Magnitudes magnitudes;
  /// By name or by recorded range.
  DenseMap<Value, Reason> marked;
  DenseSet<Value> angles;
  DenseSet<const Node *> angleMakers, resultMakers;
  bool hasMatchedRanges = false;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_SAFETY_H
