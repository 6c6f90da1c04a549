// The indices that an op runs over, and the axes that they run along.

#ifndef TUNER_IR_FACTORMAP_H
#define TUNER_IR_FACTORMAP_H

#include "tuner/IR/Dialect.h"

namespace tuner {

class TensorBuilder;

/// One of an op's tensors: its operands, and then its results.
using TensorIndex = unsigned;

/// An index of an op, like a letter of an einsum. Several can share an axis, as
/// heads and their features do before a reshape.
struct Factor {
  enum class Kind : uint8_t {
    /// Each of its values gives a slice of the results.
    Parallel,
    /// The result is a sum over it, plus the float operands that lack it.
    Sum,
    /// The result picks one of its values. A part gives zeros for the others'.
    Lookup,
    /// The result combines its values. A part exchanges what that takes.
    Classes
  };

  struct Use {
    TensorIndex tensor = 0;
    int64_t axis = 0;
    /// How far along the axis one step of the factor goes.
    int64_t stride = 1;
    /// Where the factor begins, if it runs along a range of the axis alone.
    std::optional<int64_t> start;
  };

  const Use *findUse(TensorIndex tensor) const;

  Kind kind = Kind::Parallel;
  int64_t size = 1;
  SmallVector<Use, 4> uses;
};

class FactorMap {
public:
  /// Asks `op`. One that is neither pointwise nor has the interface has none.
  explicit FactorMap(Operation *op);

  /// Adds a factor, whose uses the caller then lists.
  Factor &add(int64_t size, Factor::Kind kind = Factor::Kind::Parallel);
  /// Adds a factor for each of `axes`, which is that axis of all tensors.
  void addSharedAxes(ArrayRef<int64_t> axes);

  ArrayRef<Factor> getFactors() const { return factors; }
  TensorIndex getResultIndex(unsigned result = 0) const {
    return op->getNumOperands() + result;
  }
  bool isResult(TensorIndex tensor) const { return tensor >= getResultIndex(); }
  Value getTensor(TensorIndex tensor) const;

private:
  Operation *op;
  SmallVector<Factor, 4> factors;
};

/// One rank's share of an op, whose work the tensor axis of the mesh divides.
struct OpPart {
  const Factor &factor;
  ValueRange operands;
  TypeRange resultTypes;
  /// For each tensor, how it is divided, or null if it lacks the factor.
  ArrayRef<SplitAttr> splits;
};

/// Copies `op`, with the part's operands and result types.
Operation *clonePart(TensorBuilder &builder, Operation *op, const OpPart &part);

} // namespace tuner

#endif // TUNER_IR_FACTORMAP_H
