// Chooses forward ops to repeat in the backward pass, and repeats them.

#ifndef TUNER_LIB_PIPELINE_RECOMPUTE_H
#define TUNER_LIB_PIPELINE_RECOMPUTE_H

#include "Pipeline/Placement.h"

namespace tuner {

/// Has the backward ops use copies of the `chosen` forward ops in place of
/// their results. Returns how many anchored ops it copied.
size_t repeatInBackward(const Dataflow &dataflow, ArrayRef<Operation *> chosen);

/// What the attached device computes in the time in which it moves a byte.
FailureOr<double> getFlopsPerByte(const ForwardChain &chain);

/// Forward ops that can be repeated, segment by segment.
using SegmentOps = std::vector<SmallVector<Operation *>>;

/// Cuts the chain, and lists in each segment, the one after the last cut too,
/// the ops without effects whose results no later segment needs.
SegmentOps findRepeatableOps(const ForwardChain &chain, ArrayRef<size_t> cuts);

/// The same, with more cuts wherever the chunk changes.
SegmentOps findRepeatableOps(const ForwardChain &chain,
                             const Placement &placement,
                             std::vector<size_t> cuts);

/// The cuts after the nodes and modules that match the patterns.
FailureOr<std::vector<size_t>>
findCheckpointCuts(const ForwardChain &chain, ArrayRef<std::string> patterns);

/// Choices of ops to repeat, from none to those that leave the fewest bytes
/// saved. Each takes one more step in one segment: of the steps that are left,
/// one of those that free the most bytes for their time.
class RecomputeLadder {
public:
  /// The device does `flopsPerByte` in the time in which it moves a byte.
  RecomputeLadder(const Dataflow &dataflow, const SegmentOps &candidates,
                  double flopsPerByte);

  /// The ladder of the segments whose ops `holds` is true of.
  RecomputeLadder filter(function_ref<bool(Operation *)> holds) const;

  /// The rungs at which all segments have taken the steps of one price.
  ArrayRef<size_t> getLandings() const { return landings; }

  size_t getTopRung() const { return steps.size(); }
  SmallVector<Operation *> getChoice(size_t rung) const;

private:
  RecomputeLadder() = default;

  /// A segment, and all that it then repeats.
  std::vector<std::pair<size_t, SmallVector<Operation *>>> steps;
  std::vector<size_t> landings;
};

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_RECOMPUTE_H
