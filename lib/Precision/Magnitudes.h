// Estimates, without running anything, how large or small each value is.

#ifndef TUNER_LIB_PRECISION_MAGNITUDES_H
#define TUNER_LIB_PRECISION_MAGNITUDES_H

#include "Precision/Graph.h"

namespace tuner {

/// Marks arithmetic that stays wide until it meets ordinary data again. The
/// later ones are the stronger.
enum class Taint : uint8_t { None, Statistic, Guard, Integer };

struct Magnitude {
  bool operator==(const Magnitude &) const = default;

  /// For a float, its magnitude if that of all unknown data were 1. For an
  /// integer, a bound on its magnitude.
  double gain = 0;
  Taint taint = Taint::None;
  /// Of a constant: whether the narrow type holds all of it exactly, and
  /// whether it has an element that would be as good as lost.
  bool isConstant = false, isExact = false, vanishes = false;
};

/// How much larger than 1 unknown data is taken to be.
constexpr double kHeadroom = 16;

struct FloatLimits {
  explicit FloatLimits(FloatType type);

  double largest, smallestNormal, largestExactInteger;
  /// Below this, fewer than seven bits are left.
  double smallestUseful;
};

class Magnitudes {
public:
  explicit Magnitudes(const PrecisionGraph &graph);

  Magnitude get(Value value) const;

  /// Whether a tainted operand keeps the op wide, and can taint its result.
  /// That includes a contraction with a constant, which is how some spell a
  /// mean.
  bool carriesTaint(const Node &node) const;

  const FloatLimits &getLimits() const { return limits; }

private:
  Magnitude describeSource(Value value) const;
  double computeGain(const Node &node, Value output) const;
  Taint computeTaint(const Node &node, Value output) const;
  bool update(const Node &node);

  const PrecisionGraph &graph;
  FloatLimits limits;
  mutable DenseMap<Value, Magnitude> known;
  DenseMap<const Node *, int64_t> updates;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_MAGNITUDES_H
