#include "Analysis/Slicing.h"

#include "tuner/IR/Ops.h"

#include <numeric>

using namespace tuner;

/// A slicing of more segments than this would be no gain, and slow to handle.
constexpr int64_t kMaxSegments = 1 << 16;

int64_t FactorSlicing::countUnits(int64_t units) const {
  for (int64_t size : segments)
    units = std::gcd(units, size);
  return units;
}

/// How often the factor runs from end to end along the axis of a use.
static int64_t countRepeats(const FactorMap &map, const Factor &factor,
                            const Factor::Use &use) {
  return shapeOf(map.getTensor(use.tensor))[use.axis] /
         (factor.size * use.stride);
}

Slicing FactorSlicing::apply(const FactorMap &map,
                             const Factor::Use &use) const {
  Slicing slicing{use.axis};
  for (int64_t left = countRepeats(map, map.getFactors()[factor], use);
       left > 0; --left)
    for (int64_t size : segments)
      slicing.segments.push_back(size * use.stride);
  return slicing;
}

/// The segments that make up the range in which a factor first runs along the
/// axis, in steps of the factor.
static std::optional<Segments> takeRange(const Segments &segments,
                                         const Factor &factor,
                                         const Factor::Use &use) {
  int64_t begin = use.start.value_or(0);
  int64_t end = begin + (factor.size * use.stride);
  Segments taken;
  int64_t position = 0;
  for (int64_t size : segments) {
    int64_t start = std::exchange(position, position + size);
    if (position <= begin || start >= end)
      continue;
    if (start < begin || position > end || size % use.stride != 0)
      return std::nullopt;
    taken.push_back(size / use.stride);
  }
  return taken;
}

std::optional<FactorSlicing> tuner::findFactor(const FactorMap &map,
                                               TensorIndex tensor,
                                               const Slicing &slicing,
                                               int64_t units) {
  for (auto [index, factor] : llvm::enumerate(map.getFactors())) {
    const Factor::Use *use = factor.findUse(tensor);
    if (!use || use->axis != slicing.axis || factor.size < 2)
      continue;
    std::optional<Segments> segments =
        takeRange(slicing.segments, factor, *use);
    if (!segments)
      continue;
    FactorSlicing found{index, *segments};
    auto isTooFine = [&](const Factor::Use &each) {
      return !each.start &&
             countRepeats(map, map.getFactors()[found.factor], each) >
                 kMaxSegments / std::ssize(found.segments);
    };
    if (found.countUnits(units) > 1 && llvm::none_of(factor.uses, isTooFine) &&
        (use->start || found.apply(map, *use) == slicing))
      return found;
  }
  return std::nullopt;
}

bool tuner::onlyMoves(Operation *op) {
  auto precision = dyn_cast<PrecisionOpInterface>(op);
  return precision && !op->hasTrait<Pointwise>() &&
         precision.getPrecisionTraits().arithmetic == Arithmetic::Moves;
}
