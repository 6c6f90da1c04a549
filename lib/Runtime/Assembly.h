// Puts the ranks' parts of a tensor together again.

#ifndef TUNER_LIB_RUNTIME_ASSEMBLY_H
#define TUNER_LIB_RUNTIME_ASSEMBLY_H

#include "Runtime/Transport.h"

#include <functional>

namespace tuner::runtime {

/// All processes assemble the same tensors in the same order, and only that of
/// rank 0 gets them. The others return nothing.
class Assembler {
public:
  /// Returns a rank's part, or null if the rank is in another process.
  using PartFinder = std::function<const std::byte *(size_t rank)>;

  Assembler(const Mesh &mesh, Transport &transport, bool hasFirstRank)
      : mesh(mesh), transport(transport), hasFirstRank(hasFirstRank) {}

  /// Returns the tensor of each replica that has its own, one after another.
  std::vector<std::byte> stack(size_t stage, const PlacedTensor &tensor,
                               const PartFinder &findPart) const;

  /// Returns the sum of those tensors divided by `divisor`, computed in f64. A
  /// tensor that is not per replica is returned as it is.
  std::vector<std::byte> add(size_t stage, const PlacedTensor &tensor,
                             const PartFinder &findPart, double divisor) const;

private:
  void assembleReplica(size_t stage, int64_t replica,
                       const PlacedTensor &tensor, const PartFinder &findPart,
                       std::byte *whole) const;

  Mesh mesh;
  Transport &transport;
  bool hasFirstRank;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_ASSEMBLY_H
