// A bound sub-program, as groups to launch and the buffers that they use.

#ifndef TUNER_LIB_ANALYSIS_ROUTINE_H
#define TUNER_LIB_ANALYSIS_ROUTINE_H

#include "Analysis/Fusion.h"
#include "Analysis/Primitives.h"
#include "mlir/IR/OwningOpRef.h"

namespace tuner {

struct Buffer {
  int64_t bytes = 0;
  /// The slot that it is, or else its fixed content, or else it is temporary.
  /// The content is dense elements, or the axes of a `tuner.mesh_index`.
  SlotOp slot;
  Attribute content;
  /// The first and the last launch that uses it.
  int64_t first = -1, last = -1;
};

/// A result that could not be made in its slot, whose old value was still
/// needed. These copies are the launches after the groups.
struct FinalCopy {
  size_t source = 0, destination = 0;
};

class Routine {
public:
  /// The job adds to the slots in `started`, and sets the binding's other
  /// accumulators, which therefore need no zeroing.
  static FailureOr<Routine> build(BindOp binding, SubprogramOp callee,
                                  const DenseSet<Value> &started,
                                  Libraries libraries = Libraries::BF16Only);

  ArrayRef<Group> getGroups() const { return groups; }
  ArrayRef<FinalCopy> getFinalCopies() const { return finalCopies; }
  ArrayRef<Buffer> getBuffers() const { return buffers; }
  int64_t countLaunches() const {
    return std::ssize(groups) + std::ssize(finalCopies);
  }

  /// The buffers that a launch reads or writes.
  ArrayRef<size_t> getOperands(size_t launch) const { return operands[launch]; }

  /// The collective that a launch is, or null.
  ExchangeOp getExchange(size_t launch) const;

  /// The buffer of a value that a group reads or writes.
  size_t getBufferIndex(Value value) const {
    return bufferIndices.at(getUnderlying(value));
  }

private:
  void assignBuffers(ValueRange argumentSlots, ValueRange resultSlots);
  bool canOverwrite(size_t old, size_t replacement) const;
  bool canOverwrite(ExchangeOp exchange, size_t old, size_t replacement) const;
  void use(size_t buffer, int64_t launch);

  /// The lowered copy of the sub-program, which the groups refer to.
  OwningOpRef<SubprogramOp> function;
  std::vector<Group> groups;
  std::vector<FinalCopy> finalCopies;
  std::vector<Buffer> buffers;
  std::vector<SmallVector<size_t>> operands;
  DenseMap<Value, size_t> bufferIndices;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_ROUTINE_H
