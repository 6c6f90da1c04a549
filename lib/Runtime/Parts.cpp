#include "Runtime/Parts.h"

#include "Runtime/Memory.h"

#include <algorithm>

namespace tuner::runtime {

namespace {

/// A tensor as a matrix whose rows are split. One that is not split is a single
/// unit for a single rank.
struct SplitRows {
  SplitRows(const PlacedTensor &tensor, const Mesh &mesh);

  int64_t countHeldElements() const { return rows * rowUnit * heldUnits; }

  int64_t rows = 1, units = 1, heldUnits = 1;
  /// The elements in a unit of each segment, and their sum.
  std::vector<int64_t> segmentUnits;
  int64_t rowUnit = 0;
};

} // namespace

SplitRows::SplitRows(const PlacedTensor &tensor, const Mesh &mesh) {
  const int64_t elements = tensor.type.countElements();
  if (!tensor.layout.split || elements == 0) {
    segmentUnits = {elements};
    rowUnit = elements;
    return;
  }
  const Split &split = *tensor.layout.split;
  for (int64_t axis = 0; axis < split.axis; ++axis)
    rows *= tensor.type.shape[axis];
  units = split.units;
  heldUnits = divideUp(units, mesh.tensor);
  const int64_t inner = elements / rows / tensor.type.shape[split.axis];
  for (const int64_t segment : split.segments)
    rowUnit += segmentUnits.emplace_back(segment / units * inner);
}

static int64_t countPartElements(const SplitRows &matrix, const Layout &layout,
                                 const Mesh &mesh) {
  return divideUp(matrix.countHeldElements(),
                  layout.isSharded ? mesh.sharding : 1);
}

int64_t countPartBytes(const PlacedTensor &tensor, const Mesh &mesh) {
  return countPartElements({tensor, mesh}, tensor.layout, mesh) *
         sizeOf(tensor.type.element);
}

void forEachRun(const PlacedTensor &tensor, const Mesh &mesh,
                const Place &place,
                const std::function<void(const Run &)> &visit) {
  const SplitRows matrix(tensor, mesh);
  const int64_t firstUnit =
      tensor.layout.split ? place.tensor * matrix.heldUnits : 0;
  const int64_t realUnits =
      std::clamp<int64_t>(matrix.units - firstUnit, 0, matrix.heldUnits);

  // The shard is a window on what the split leaves.
  const int64_t size = countPartElements(matrix, tensor.layout, mesh);
  const int64_t shard = tensor.layout.isSharded ? place.sharding * size : 0;
  int64_t whole = 0;
  int64_t held = 0;
  for (int64_t row = 0; row < matrix.rows; ++row)
    for (const int64_t unit : matrix.segmentUnits) {
      const int64_t begin = std::max(held, shard);
      const int64_t end = std::min(held + (realUnits * unit), shard + size);
      if (begin < end)
        visit({.inWhole = whole + (firstUnit * unit) + (begin - held),
               .inPart = begin - shard,
               .elements = end - begin});
      whole += matrix.units * unit;
      held += matrix.heldUnits * unit;
    }
}

} // namespace tuner::runtime
