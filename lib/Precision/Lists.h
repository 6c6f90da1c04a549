// What the lists, the level and the device say about each op.

#ifndef TUNER_LIB_PRECISION_LISTS_H
#define TUNER_LIB_PRECISION_LISTS_H

#include "Precision/Graph.h"
#include "Precision/Reason.h"
#include "tuner/Precision/Passes.h"

namespace tuner {

struct Verdict {
  enum Kind : uint8_t {
    /// Takes narrow operands.
    White,
    /// Left to the placement.
    Gray,
    /// Computes in f32, but may convert narrow operands and results itself.
    Black,
    /// Has no narrow operand or result.
    Barred
  };
  Kind kind = Gray;
  Reason reason;
};

class Lists {
public:
  /// Reports unknown names, and ops that are both allowed and denied.
  static FailureOr<Lists> create(const Device &device,
                                 const MixedPrecisionOptions &options,
                                 const Policy &policy, Location loc);

  /// As if the device had every op.
  Verdict getWish(OperationName op, const PrecisionTraits &traits) const;
  Verdict judge(OperationName op, const PrecisionTraits &traits,
                bool needsGradient) const;
  Verdict judge(const Node &node, const TrainingFacts &training) const;

  /// Warns once of the white ops in `graph` that the device lacks.
  void warnOfMissingOps(const PrecisionGraph &graph, Location loc) const;

private:
  Lists(const Device &device, const MixedPrecisionOptions &options)
      : device(&device), type(options.type), level(options.level) {}

  const Device *device;
  NarrowType type;
  PrecisionLevel level;
  OpSet allowed, denied;
};

/// The values that these names or globs stand for, or an error for one that
/// stands for none. A module's path covers the modules within it.
FailureOr<DenseSet<Value>> findNamedValues(ArrayRef<std::string> patterns,
                                           ModuleOp module,
                                           const TrainingFacts &training);

} // namespace tuner

#endif // TUNER_LIB_PRECISION_LISTS_H
