// Rules, read from a file, for ops that have no precision interface.

#ifndef TUNER_LIB_PRECISION_POLICY_H
#define TUNER_LIB_PRECISION_POLICY_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/Precision/Interfaces.h"
#include "llvm/ADT/MapVector.h"

namespace tuner {

/// Which types the operands, or the results, of an op may have.
struct Slots {
  enum Kind : uint8_t { Fixed, Shared, Any };

  bool admits(size_t count) const {
    return repeats ? count + 1 >= kinds.size() : count == kinds.size();
  }
  Kind operator[](size_t index) const {
    return kinds[std::min(index, kinds.size() - 1)];
  }
  bool has(Kind kind) const { return llvm::is_contained(kinds, kind); }

  SmallVector<Kind> kinds = {Shared};
  /// Whether the last stands for any number.
  bool repeats = true;
};

struct Rule {
  enum class Kind : uint8_t {
    Computes,
    /// Applies the one op in its region over and over, as a reduction does.
    Combines,
    /// Holds its value in the attribute `constant`.
    Constant,
    /// Each operand becomes the result of that number.
    Forwards,
    /// The last op of each region hands over the results.
    Branches,
    /// Carries its operands through the arguments of all regions, and the last
    /// op of the last region, to its results.
    Loops
  };

  Location loc;
  Kind kind = Kind::Computes;
  PrecisionTraits traits = {PrecisionClass::Follow, Arithmetic::Other,
                            PrecisionList::Gray, PrecisionList::Gray};
  Slots operands, results;
  std::string constant;
  /// The attributes that have the shared type.
  SmallVector<std::string, 2> attributes;
  /// `NAME` or `NAME=TEXT`: an op with such an attribute stays f32.
  SmallVector<std::string, 2> exceptions;
};

struct Policy {
  /// Takes a path, or the name of a built-in policy. An empty one has no rules.
  static FailureOr<Policy> read(StringRef name, Location loc);

  /// Returns null for an op without a rule, or with the interface.
  const Rule *lookup(Operation *op) const;

  /// Reports an op that its rule does not fit.
  LogicalResult verify(ModuleOp module) const;

  /// The op that converts its one operand to its result's type.
  std::optional<OperationName> cast;
  llvm::MapVector<OperationName, Rule> rules;
};

} // namespace tuner

#endif // TUNER_LIB_PRECISION_POLICY_H
