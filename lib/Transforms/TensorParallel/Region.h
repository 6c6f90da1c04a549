// Follows one divided index from op to op, in both directions.

#ifndef TUNER_LIB_TRANSFORMS_TENSORPARALLEL_REGION_H
#define TUNER_LIB_TRANSFORMS_TENSORPARALLEL_REGION_H

#include "Analysis/Slicing.h"
#include "Transforms/TensorParallel/Division.h"

#include <map>

namespace tuner {

/// What regions need to know of a program.
struct WeightUses {
  explicit WeightUses(const Dataflow &dataflow);

  const Dataflow &dataflow;
  /// The values that depend on a parameter. Any other is cheap enough to make
  /// whole, and take a part of.
  DenseSet<Value> weighted;
  /// By symbol.
  DenseMap<Attribute, SmallVector<ReadOp, 1>> reads;
};

class SplitRegion {
public:
  enum class Kind : uint8_t {
    /// Passes through parameters and contractions, and never communicates but
    /// to add up what a contraction leaves.
    Layer,
    /// The same, but it may take its part of a value that stays whole.
    BorrowingLayer,
    /// Ends at parameters and contractions, where ranks gather and scatter.
    Sequence
  };

  /// The region stays clear of what `division` has divided already.
  SplitRegion(const WeightUses &facts, const Division &division, Kind kind)
      : facts(facts), division(division), kind(kind) {}

  /// Starts from a whole factor of `seed`, and returns whether the index can be
  /// divided wherever it leads.
  bool grow(Operation *seed, size_t factor);

  const llvm::MapVector<Operation *, FactorSlicing> &getOps() const {
    return ops;
  }
  bool hasParameters() const { return !parameters.empty(); }
  /// The values that ops of the region take a part of.
  ArrayRef<Value> getBorrowed() const { return borrowed; }

  DividedIndex addTo(Division &target, int64_t degree) const;

private:
  using Ranges = std::map<int64_t, Segments>;

  void enter(Operation *op, const FactorMap &map, const FactorSlicing &slicing);
  bool reach(Operation *op, TensorIndex tensor, const Slicing &slicing);
  bool reachProducer(OpResult result, const Slicing &slicing);
  bool reachParameter(ReadOp read, const Slicing &slicing);
  bool visit(Value value, const Slicing &slicing);
  bool joinRanges();

  const WeightUses &facts;
  const Division &division;
  Kind kind;
  /// Each segment of each tensor in the region has this many.
  int64_t units = 0;
  llvm::MapVector<Operation *, FactorSlicing> ops;
  llvm::MapVector<Attribute, Slicing> parameters;
  DenseMap<Value, Slicing> values;
  SmallVector<Value> borrowed;
  SmallVector<std::pair<Value, Slicing>> pending;
  /// For an axis of a value, the ranges that slices take, by their start.
  llvm::MapVector<std::pair<Value, int64_t>, Ranges> ranges;
  /// How the operand of each slice that takes a range is divided.
  DenseMap<std::pair<Value, int64_t>, Slicing> sliced;
};

} // namespace tuner

#endif // TUNER_LIB_TRANSFORMS_TENSORPARALLEL_REGION_H
