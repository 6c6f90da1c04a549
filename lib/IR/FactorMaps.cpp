// The indices that each op runs over, and one rank's share of its work.

#include "tuner/IR/TensorBuilder.h"

#include <numeric>

using namespace tuner;

const Factor::Use *Factor::findUse(TensorIndex tensor) const {
  const auto *use = llvm::find_if(
      uses, [&](const Use &each) { return each.tensor == tensor; });
  return use == uses.end() ? nullptr : use;
}

static void describePointwise(Operation *op, FactorMap &map) {
  map.addSharedAxes(axisRange(0, rankOf(op->getResult(0))));
}

FactorMap::FactorMap(Operation *op) : op(op) {
  if (auto described = dyn_cast<FactorMapOpInterface>(op))
    described.describeFactors(*this);
  else if (op->hasTrait<Pointwise>())
    describePointwise(op, *this);
}

Factor &FactorMap::add(int64_t size, Factor::Kind kind) {
  return factors.emplace_back(kind, size);
}

void FactorMap::addSharedAxes(ArrayRef<int64_t> axes) {
  for (int64_t axis : axes) {
    Factor &factor = add(shapeOf(op->getResult(0))[axis]);
    for (TensorIndex tensor : llvm::seq(getResultIndex(op->getNumResults())))
      factor.uses.push_back({tensor, axis});
  }
}

Value FactorMap::getTensor(TensorIndex tensor) const {
  return isResult(tensor) ? op->getResult(tensor - getResultIndex())
                          : op->getOperand(tensor);
}

Operation *tuner::clonePart(TensorBuilder &builder, Operation *op,
                            const OpPart &part) {
  Operation *copy = builder.getBuilder().clone(*op);
  copy->setOperands(part.operands);
  for (auto [result, type] :
       llvm::zip_equal(copy->getResults(), part.resultTypes))
    result.setType(type);
  return copy;
}

//===----------------------------------------------------------------------===//
// Contractions
//===----------------------------------------------------------------------===//

void MatmulOp::describeFactors(FactorMap &map) {
  TensorIndex result = map.getResultIndex();
  ArrayRef<int64_t> shape = shapeOf(getResult());
  int64_t rows = std::ssize(shape) - 2;
  int64_t rhsRows = rankOf(getRhs()) - 2;
  for (int64_t axis : llvm::seq(rows)) {
    Factor &batch = map.add(shape[axis]);
    batch.uses = {{0, axis}, {result, axis}};
    if (axis < rhsRows)
      batch.uses.push_back({1, axis});
  }
  int64_t lhsFlip = getTransposeLhs() ? 1 : 0;
  int64_t rhsFlip = getTransposeRhs() ? 1 : 0;
  map.add(shape[rows]).uses = {{0, rows + lhsFlip}, {result, rows}};
  map.add(getDepth(), Factor::Kind::Sum).uses = {{0, rows + 1 - lhsFlip},
                                                 {1, rhsRows + rhsFlip}};
  Factor &columns = map.add(shape.back());
  columns.uses = {{1, rhsRows + 1 - rhsFlip}, {result, rows + 1}};
  if (getBias())
    columns.uses.push_back({2, 0});
}

void ConvolutionOp::describeFactors(FactorMap &map) {
  TensorIndex result = map.getResultIndex();
  map.add(shapeOf(getInput())[0]).uses = {{0, 0}, {result, 0}};
  if (getGroups() != 1)
    return;
  map.add(shapeOf(getInput())[1], Factor::Kind::Sum).uses = {{0, 1}, {1, 1}};
  Factor &filters = map.add(shapeOf(getFilter())[0]);
  filters.uses = {{1, 0}, {result, 1}};
  if (getBias())
    filters.uses.push_back({2, 0});
}

void MaxPoolOp::describeFactors(FactorMap &map) { map.addSharedAxes({0, 1}); }

void AttentionOp::describeFactors(FactorMap &map) {
  constexpr TensorIndex kFirstOptional = 3;
  TensorIndex result = map.getResultIndex();
  // Adds a factor of the queries, which is `scoreAxis` of the scores.
  auto add = [&](int64_t size, int64_t axis, int64_t scoreAxis,
                 int64_t stride) -> Factor & {
    Factor &factor = map.add(size);
    factor.uses = {{0, axis, stride},
                   {result, axis, stride},
                   {result + 1, scoreAxis, stride}};
    for (TensorIndex tensor : llvm::seq(kFirstOptional, result))
      if (shapeOf(getOperand(tensor))[scoreAxis] == shapeOf(getQuery())[axis])
        factor.uses.push_back({tensor, scoreAxis, stride});
    return factor;
  };
  add(shapeOf(getQuery())[0], 0, 0, 1).uses.append({{1, 0}, {2, 0}});
  int64_t groups = shapeOf(getKey())[2];
  if (groups == 0)
    return;
  int64_t headsInGroup = shapeOf(getQuery())[2] / groups;
  add(groups, 2, 1, headsInGroup).uses.append({{1, 2}, {2, 2}});
  add(headsInGroup, 2, 1, 1);
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

void ConstantOp::describeFactors(FactorMap &map) {
  if (getValue().isSplat())
    describePointwise(*this, map);
}

SmallVector<Value> ConstantOp::buildPart(TensorBuilder &b, const OpPart &part) {
  return {
      b.constant(cast<DenseElementsAttr>(getValue())
                     .resizeSplat(cast<ShapedType>(part.resultTypes.front())))};
}

/// Both shapes cut one row of elements at some strides. A factor lies between
/// two strides at which either cuts, if both can.
void ReshapeOp::describeFactors(FactorMap &map) {
  if (countElements(getInput()) == 0)
    return;
  ArrayRef<int64_t> from = shapeOf(getInput());
  ArrayRef<int64_t> to = shapeOf(getResult());
  Shape fromStrides = rowMajorStrides(from);
  Shape toStrides = rowMajorStrides(to);
  for (int64_t source : llvm::seq(std::ssize(from))) {
    for (int64_t target : llvm::seq(std::ssize(to))) {
      int64_t span = std::gcd(from[source] * fromStrides[source],
                              to[target] * toStrides[target]);
      int64_t divisor = std::gcd(fromStrides[source], toStrides[target]);
      int64_t step = 0;
      if (llvm::MulOverflow(fromStrides[source] / divisor, toStrides[target],
                            step) ||
          span <= step || span % step != 0)
        continue;
      map.add(span / step).uses = {{0, source, step / fromStrides[source]},
                                   {1, target, step / toStrides[target]}};
    }
  }
}

void TransposeOp::describeFactors(FactorMap &map) {
  for (int64_t axis : llvm::seq(rankOf(getResult())))
    map.add(shapeOf(getResult())[axis]).uses = {{0, getPermutation()[axis]},
                                                {1, axis}};
}

void BroadcastOp::describeFactors(FactorMap &map) {
  for (int64_t axis : llvm::seq(rankOf(getResult()))) {
    Factor &factor = map.add(shapeOf(getResult())[axis]);
    factor.uses = {{1, axis}};
    int64_t source = llvm::find(getDims(), axis) - getDims().begin();
    if (source < rankOf(getInput()) &&
        shapeOf(getInput())[source] == factor.size)
      factor.uses.push_back({0, source});
  }
}

void SliceOp::describeFactors(FactorMap &map) {
  map.addSharedAxes(otherAxes(rankOf(getInput()), getAxis()));
  map.add(shapeOf(getResult())[getAxis()]).uses = {
      {0, getAxis(), 1, getStart()}, {1, getAxis()}};
}

SmallVector<Value> SliceOp::buildPart(TensorBuilder &b, const OpPart &part) {
  auto copy = cast<SliceOp>(clonePart(b, *this, part));
  if (part.factor.findUse(0)->start)
    copy.setStart(part.splits.front().getPartSize(getStart()));
  return {copy.getResult()};
}

void ConcatOp::describeFactors(FactorMap &map) {
  map.addSharedAxes(otherAxes(rankOf(getResult()), getAxis()));
}

void GatherOp::describeFactors(FactorMap &map) {
  TensorIndex result = map.getResultIndex();
  int64_t added = rankOf(getIndices());
  for (int64_t axis : llvm::seq(rankOf(getInput()))) {
    int64_t size = shapeOf(getInput())[axis];
    if (axis == getAxis())
      map.add(size, Factor::Kind::Lookup).uses = {{0, axis}};
    else
      map.add(size).uses = {
          {0, axis}, {result, axis < getAxis() ? axis : axis + added - 1}};
  }
  for (int64_t axis : llvm::seq(added))
    map.add(shapeOf(getIndices())[axis]).uses = {{1, axis},
                                                 {result, getAxis() + axis}};
}

/// For each place along the axis of the whole, where it is in this rank's part,
/// or -1 if another rank has it.
static Value buildPartPositions(TensorBuilder &b, SplitAttr split) {
  Value rank = b.create<MeshIndexOp>(MeshAxes::Tensor);
  SmallVector<Value> segments;
  int64_t start = 0;
  for (int64_t size : split.getSegments()) {
    int64_t held = split.getPartSize(size);
    Value first = b.broadcast(b.mul(rank, b.integers({}, held)), size);
    Value within = b.sub(b.positions(size, 0), first);
    Value isHeld = b.apply<AndOp>(
        b.compare(Predicate::LessEqual, b.integers(size, 0), within),
        b.compare(Predicate::Less, within, b.integers(size, held)));
    segments.push_back(b.select(isHeld, b.add(within, b.integers(size, start)),
                                b.integers(size, -1)));
    start += held;
  }
  return b.concat(segments, 0);
}

SmallVector<Value> GatherOp::buildPart(TensorBuilder &b, const OpPart &part) {
  if (part.factor.kind != Factor::Kind::Lookup)
    return clonePart(b, *this, part)->getResults();
  // The first lookup checks the indices against the whole table.
  Value places =
      b.gather(buildPartPositions(b, part.splits.front()), part.operands[1], 0);
  auto copy = cast<GatherOp>(clonePart(b, *this, part));
  copy.getIndicesMutable().assign(places);
  Value isHeld =
      b.compare(Predicate::LessEqual, b.splatLike(places, 0), places);
  Axes dims = axisRange(getAxis(), getAxis() + rankOf(places));
  return {b.keepWhere(b.broadcast(isHeld, shapeOf(copy), dims), copy)};
}

template <typename Op>
static void describeKeptAxes(Op op, FactorMap &map) {
  int64_t kept = 0;
  for (int64_t axis : otherAxes(rankOf(op.getInput()), op.getAxes()))
    map.add(shapeOf(op.getInput())[axis]).uses = {{0, axis}, {1, kept++}};
}

void ReduceSumOp::describeFactors(FactorMap &map) {
  describeKeptAxes(*this, map);
  for (int64_t axis : getAxes())
    map.add(shapeOf(getInput())[axis], Factor::Kind::Sum).uses = {{0, axis}};
}

void ReduceMaxOp::describeFactors(FactorMap &map) {
  describeKeptAxes(*this, map);
}

void CumSumOp::describeFactors(FactorMap &map) {
  map.addSharedAxes(otherAxes(rankOf(getInput()), getAxis()));
}

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

void GeluOp::describeFactors(FactorMap &map) { describePointwise(*this, map); }

void SiluOp::describeFactors(FactorMap &map) { describePointwise(*this, map); }

void DropoutOp::describeFactors(FactorMap &map) {
  for (int64_t axis : llvm::seq(rankOf(getInput())))
    map.add(shapeOf(getInput())[axis]).uses = {{0, axis},
                                               {map.getResultIndex(), axis}};
}

SmallVector<Value> DropoutOp::buildPart(TensorBuilder &b, const OpPart &part) {
  auto copy = cast<DropoutOp>(clonePart(b, *this, part));
  copy.setSplitAttr(part.splits.front());
  return {copy.getResult()};
}

/// Adds a factor for each of `axes`. The operands after the first have the
/// feature axis alone, and the results after the first the statistics' axes.
template <typename Op>
static void describeNorm(Op op, FactorMap &map, ArrayRef<int64_t> axes) {
  TensorIndex result = map.getResultIndex();
  for (int64_t index : llvm::seq(std::ssize(axes))) {
    int64_t axis = axes[index];
    Factor &factor = map.add(shapeOf(op.getInput())[axis]);
    factor.uses = {{0, axis}, {result, axis}};
    if (axis == op.getLayout().featureAxis)
      for (TensorIndex tensor : llvm::seq(1U, result))
        factor.uses.push_back({tensor, 0});
    for (unsigned statistic : llvm::seq(1U, op->getNumResults()))
      factor.uses.push_back({result + statistic, index});
  }
}

void LayerNormOp::describeFactors(FactorMap &map) {
  describeNorm(*this, map, getLayout().statisticAxes);
}

void RmsNormOp::describeFactors(FactorMap &map) {
  describeNorm(*this, map, getLayout().statisticAxes);
}

void BatchNormOp::describeFactors(FactorMap &map) {
  describeNorm(*this, map, getLayout().statisticAxes);
}

void FrozenNormOp::describeFactors(FactorMap &map) {
  describeNorm(*this, map, axisRange(0, rankOf(getInput())));
}

void SoftmaxOp::describeFactors(FactorMap &map) {
  map.addSharedAxes(otherAxes(rankOf(getInput()), getAxis()));
}

void CrossEntropyOp::describeFactors(FactorMap &map) {
  int64_t axis = rankOf(getLabels());
  map.addSharedAxes(axisRange(0, axis));
  map.add(shapeOf(getLogits())[axis], Factor::Kind::Classes).uses = {{0, axis}};
}

SmallVector<Value> CrossEntropyOp::buildPart(TensorBuilder &b,
                                             const OpPart &part) {
  auto copy = cast<CrossEntropyOp>(clonePart(b, *this, part));
  if (part.factor.kind == Factor::Kind::Classes)
    copy.setSplitAttr(part.splits.front());
  return copy->getResults();
}
