#include "Transforms/TensorParallel/Region.h"

using namespace tuner;

WeightUses::WeightUses(const Dataflow &dataflow) : dataflow(dataflow) {
  for (Operation *op : dataflow.getLiveOps()) {
    auto read = dyn_cast<ReadOp>(op);
    if (read)
      reads[read.getParameterAttr()].push_back(read);
    if (read || llvm::any_of(getInputs(op), [&](Value input) {
          return weighted.contains(input);
        }))
      weighted.insert_range(op->getResults());
  }
}

const Factor *tuner::findNewFactor(const FactorMap &map, int64_t axis) {
  for (const Factor &factor : map.getFactors())
    if (factor.uses.size() == 1 && factor.uses[0].axis == axis &&
        factor.uses[0].tensor == map.getResultIndex())
      return &factor;
  return nullptr;
}

/// Ranks add up floats only.
static bool canJoinParts(Operation *op, const Factor &factor) {
  return factor.kind == Factor::Kind::Parallel || holdsFloats(op->getResult(0));
}

void SplitRegion::enter(Operation *op, const FactorMap &map,
                        const FactorSlicing &slicing) {
  ops[op] = slicing;
  units = slicing.countUnits(units);
  for (const Factor::Use &use : map.getFactors()[slicing.factor].uses) {
    Value value = map.getTensor(use.tensor);
    if (!use.start) {
      pending.emplace_back(value, slicing.apply(map, use));
      continue;
    }
    // Two slices of one range that disagree leave it without segments.
    auto [range, isNew] =
        ranges[{value, use.axis}].try_emplace(*use.start, slicing.segments);
    if (!isNew && range->second != slicing.segments)
      range->second.clear();
  }
}

/// Returns whether `op` takes or makes `tensor` in parts, as an op of the
/// region.
bool SplitRegion::reach(Operation *op, TensorIndex tensor,
                        const Slicing &slicing) {
  if (division.ops.contains(op))
    return false;
  FactorMap map(op);
  std::optional<FactorSlicing> found = findFactor(map, tensor, slicing, units);
  if (auto *known = ops.find(op); known != ops.end() || !found)
    return found && known->second == *found;
  const Factor &factor = map.getFactors()[found->factor];
  if (!canJoinParts(op, factor))
    return false;
  if (kind == Kind::Sequence &&
      (factor.kind != Factor::Kind::Parallel ||
       isa<ContractionOpInterface>(op) || facts.dataflow.isInvariant(op)))
    return false;
  enter(op, map, *found);
  return true;
}

bool SplitRegion::reachParameter(ReadOp read, const Slicing &slicing) {
  Attribute symbol = read.getParameterAttr();
  if (kind == Kind::Sequence || division.parameters.contains(symbol) ||
      facts.dataflow.getChangingBuffer(read))
    return false;
  auto [entry, isNew] = parameters.try_emplace(symbol, slicing);
  if (isNew)
    for (ReadOp other : facts.reads.at(symbol))
      pending.emplace_back(other, slicing);
  return entry->second == slicing;
}

bool SplitRegion::reachProducer(OpResult result, const Slicing &slicing) {
  Operation *op = result.getOwner();
  if (auto read = dyn_cast<ReadOp>(op))
    return reachParameter(read, slicing);
  return reach(op, op->getNumOperands() + result.getResultNumber(), slicing);
}

/// Follows a value that an op of the region makes or needs in parts.
bool SplitRegion::visit(Value value, const Slicing &slicing) {
  if (auto known = values.find(value); known != values.end())
    return known->second == slicing || kind == Kind::Sequence;
  Operation *producer = value.getDefiningOp();
  if (!ops.contains(producer) &&
      (!facts.weighted.contains(value) ||
       findNewFactor(FactorMap(producer), slicing.axis)))
    return true;
  if (!reachProducer(cast<OpResult>(value), slicing)) {
    borrowed.push_back(value);
    return kind != Kind::Layer;
  }
  values[value] = slicing;
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    return reach(use.getOwner(), use.getOperandNumber(), slicing) ||
           kind == Kind::Sequence;
  });
}

/// Divides the values that slices take ranges of. The ranges of each must fill
/// its axis, or the slices are left out and their results borrowed.
bool SplitRegion::joinRanges() {
  for (auto &[key, parts] : ranges.takeVector()) {
    auto [value, axis] = key;
    if (auto known = values.find(value);
        known != values.end() && known->second.axis == axis) {
      sliced[key] = known->second;
      continue;
    }
    Slicing joined{axis};
    int64_t end = 0;
    for (const auto &[start, segments] : parts) {
      end = start == end ? end + llvm::sum_of(segments) : -1;
      llvm::append_range(joined.segments, segments);
    }
    if (end == shapeOf(value)[axis]) {
      sliced[key] = joined;
      pending.emplace_back(value, joined);
    } else if (kind == Kind::Layer) {
      return false;
    }
  }
  return true;
}

bool SplitRegion::grow(Operation *seed, size_t factor) {
  FactorMap map(seed);
  if (!canJoinParts(seed, map.getFactors()[factor]))
    return false;
  enter(seed, map, {factor, {map.getFactors()[factor].size}});
  while (!pending.empty()) {
    auto [value, slicing] = pending.pop_back_val();
    if (!visit(value, slicing) || (pending.empty() && !joinRanges()))
      return false;
  }
  return true;
}

DividedIndex SplitRegion::addTo(Division &target, int64_t degree) const {
  Operation *seed = ops.front().first;
  auto toSplit = [&](const Slicing &slicing) {
    return SplitAttr::get(seed->getContext(), slicing.axis, degree, units,
                          slicing.segments);
  };
  for (const auto &[symbol, slicing] : parameters)
    target.parameters[symbol] = toSplit(slicing);
  for (const auto &[op, slicing] : ops) {
    FactorMap map(op);
    DividedOp divided{slicing.factor};
    divided.splits.resize(map.getResultIndex(op->getNumResults()));
    bool isDivided = true;
    for (const Factor::Use &use : map.getFactors()[slicing.factor].uses) {
      auto whole = sliced.find({map.getTensor(use.tensor), use.axis});
      // A slice must begin and end where segments of its operand do.
      if (use.start &&
          (whole == sliced.end() ||
           findFactor(map, use.tensor, whole->second, units) != slicing))
        isDivided = false;
      else
        divided.splits[use.tensor] =
            toSplit(use.start ? whole->second : slicing.apply(map, use));
    }
    if (isDivided)
      target.ops[op] = std::move(divided);
  }
  return {seed, units, ops.size(), parameters.size()};
}
