// Decides what the ranks of the tensor axis divide. It leaves the IR alone.

#ifndef TUNER_LIB_TRANSFORMS_TENSORPARALLEL_DIVISION_H
#define TUNER_LIB_TRANSFORMS_TENSORPARALLEL_DIVISION_H

#include "Analysis/Dataflow.h"
#include "llvm/ADT/MapVector.h"

namespace tuner {

struct DividedOp {
  /// An index into the op's factor map.
  size_t factor = 0;
  /// For each tensor, how it is divided, or null if it lacks the factor.
  SmallVector<SplitAttr, 4> splits;
};

/// One index that is divided, through all ops that have it.
struct DividedIndex {
  Operation *seed = nullptr;
  int64_t units = 0;
  size_t ops = 0, parameters = 0;
};

struct Division {
  DenseMap<Operation *, DividedOp> ops;
  /// By symbol.
  llvm::MapVector<Attribute, SplitAttr> parameters;
  SmallVector<DividedIndex> layers, sequences;
};

/// Divides the layers among `degree` ranks and, with `sequences`, the tokens
/// between those.
Division divide(const Dataflow &dataflow, int64_t degree, bool sequences);

/// Turns the program into that of one rank.
void applyDivision(ProgramOp program, const Division &division);

/// The factor along `axis` of the op's result, if no operand has it. A rank can
/// then make its part without the whole, as it can that of a broadcast.
const Factor *findNewFactor(const FactorMap &map, int64_t axis);

} // namespace tuner

#endif // TUNER_LIB_TRANSFORMS_TENSORPARALLEL_DIVISION_H
