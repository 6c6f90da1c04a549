// Which elements of a tensor make up the part that a rank holds.

#ifndef TUNER_LIB_RUNTIME_PARTS_H
#define TUNER_LIB_RUNTIME_PARTS_H

#include "Runtime/Mesh.h"

#include <functional>

namespace tuner::runtime {

/// Elements that are in a row both in the whole tensor and in a part.
struct Run {
  int64_t inWhole = 0, inPart = 0, elements = 0;
};

/// The size of each rank's part, with its padding.
int64_t countPartBytes(const PlacedTensor &tensor, const Mesh &mesh);

/// Visits all of the part at `place` that is not padding.
void forEachRun(const PlacedTensor &tensor, const Mesh &mesh,
                const Place &place,
                const std::function<void(const Run &)> &visit);

/// Whether the rank at `place` is the first of its stage with its content.
inline bool isFirstHolder(const Layout &layout, const Place &place) {
  return (layout.isPerReplica || place.data == 0) &&
         (layout.isSharded || place.sharding == 0) &&
         (layout.split || place.tensor == 0);
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_PARTS_H
