// Follows the division of an axis through an op's factors.

#ifndef TUNER_LIB_ANALYSIS_SLICING_H
#define TUNER_LIB_ANALYSIS_SLICING_H

#include "tuner/IR/FactorMap.h"

namespace tuner {

/// The sizes of ranges that lie in a row, each of which is divided on its own.
using Segments = SmallVector<int64_t, 3>;

/// A division of one axis of a tensor.
struct Slicing {
  bool operator==(const Slicing &) const = default;

  int64_t axis = 0;
  Segments segments;
};

/// A division of one of an op's factors.
struct FactorSlicing {
  /// The number of units that all segments can be cut into, and that divides
  /// `units` unless that is 0.
  int64_t countUnits(int64_t units) const;

  /// What this does to the tensor of a use that runs along a whole axis.
  Slicing apply(const FactorMap &map, const Factor::Use &use) const;

  bool operator==(const FactorSlicing &) const = default;

  size_t factor = 0;
  Segments segments;
};

/// Finds the factor whose division slices `tensor` in this way, and leaves more
/// than one of `units`.
std::optional<FactorSlicing> findFactor(const FactorMap &map,
                                        TensorIndex tensor,
                                        const Slicing &slicing, int64_t units);

/// Whether the op only rearranges elements, as a reshape or a gather does.
bool onlyMoves(Operation *op);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_SLICING_H
