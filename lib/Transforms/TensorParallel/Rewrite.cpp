// Each divided op is replaced by its part and by the collective that makes the
// results whole again. A later op that needs a part looks through that
// collective, so most of them are dead at the end.

#include "Analysis/Slicing.h"
#include "Transforms/TensorParallel/Division.h"
#include "tuner/IR/TensorBuilder.h"

using namespace tuner;

constexpr MeshAxes kTensor = MeshAxes::Tensor;

/// Turns each segment of `value`, of the size that `getSize` gives, into what
/// `convert` makes of it. Equal segments go together, along another axis.
static Value
mapSegments(TensorBuilder &b, Value value, SplitAttr split,
            function_ref<int64_t(int64_t)> getSize,
            function_ref<Value(Value, int64_t axis, int64_t segment)> convert) {
  int64_t axis = split.getAxis();
  ArrayRef<int64_t> shape = shapeOf(value);
  SmallVector<Value> runs;
  int64_t start = 0;
  for (ArrayRef<int64_t> rest = split.getSegments(); !rest.empty();) {
    int64_t segment = rest.front();
    int64_t count = std::ssize(
        rest.take_while([&](int64_t each) { return each == segment; }));
    int64_t size = getSize(segment);
    Value run = b.slice(value, axis, start, count * size);
    if (count == 1) {
      runs.push_back(convert(run, axis, segment));
    } else {
      Shape stacked = {count * llvm::product_of(shape.take_front(axis)), size,
                       llvm::product_of(shape.drop_front(axis + 1))};
      run = convert(b.reshape(run, stacked), 1, segment);
      runs.push_back(
          b.reshape(run, replaceAxis(shape, axis, count * shapeOf(run)[1])));
    }
    start += count * size;
    rest = rest.drop_front(count);
  }
  return b.concat(runs, axis);
}

/// This rank's part of `whole`, by `OwnPartOp` or `ReduceScatterOp`.
template <typename Op>
static Value scatter(TensorBuilder &b, Value whole, SplitAttr split) {
  auto convert = [&](Value run, int64_t axis, int64_t segment) {
    int64_t size = split.getPartSize(segment);
    run = b.pad(run, axis, 0, (size * split.getParts()) - segment);
    return b.apply<Op>(typeOf(run).clone(replaceAxis(shapeOf(run), axis, size)),
                       run, kTensor, axis);
  };
  return mapSegments(b, whole, split, std::identity(), convert);
}

static Value gather(TensorBuilder &b, Value part, SplitAttr split,
                    bool isShared) {
  auto convert = [&](Value run, int64_t axis, int64_t segment) {
    Shape padded =
        replaceAxis(shapeOf(run), axis, shapeOf(run)[axis] * split.getParts());
    run = b.apply<AllGatherOp>(typeOf(run).clone(padded), run, kTensor, axis,
                               isShared);
    return b.slice(run, axis, 0, segment);
  };
  return mapSegments(
      b, part, split, [&](int64_t size) { return split.getPartSize(size); },
      convert);
}

/// Padding can turn into a NaN, forward or backward, which a later sum would
/// spread. So it is cleared in the operands of each op that computes, and
/// thereby in their gradients. A stored weight's is zero, and a contraction
/// keeps it so.
static bool needsClearPadding(Operation *op, const Factor &factor,
                              Value operand) {
  if (!holdsFloats(operand) || onlyMoves(op) || isa<CastOp>(op) ||
      factor.kind == Factor::Kind::Classes)
    return false;
  Operation *source = operand.getDefiningOp();
  while (isa_and_nonnull<CastOp, TransposeOp, ReshapeOp>(source))
    source = source->getOperand(0).getDefiningOp();
  return !isa<ContractionOpInterface>(op) || !isa_and_nonnull<ReadOp>(source);
}

namespace {

class Rewriter {
public:
  Rewriter(ProgramOp program, const Division &division)
      : builder(program.getContext()), b(builder, program.getLoc()),
        division(division), active(program.getActiveValues()) {}

  void rewrite(Operation *op) {
    builder.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (auto divided = division.ops.find(op); divided != division.ops.end())
      return rewrite(op, divided->second);
    auto read = dyn_cast<ReadOp>(op);
    if (SplitAttr split =
            read ? division.parameters.lookup(read.getParameterAttr())
                 : nullptr) {
      Value part = builder.clone(*op)->getResult(0);
      part.setType(split.getPartType(read.getType()));
      replace(read, {part, split});
    }
  }

private:
  /// What a whole value is made from: parts or, without a split, partial sums.
  struct Source {
    Value local;
    SplitAttr split;
  };

  void replace(Value old, Source source) {
    Value whole = source.split
                      ? gather(b, source.local, source.split, /*isShared=*/true)
                      : b.apply<AllReduceOp>(source.local, kTensor);
    sources[whole] = source;
    substitute(old, whole);
  }

  void substitute(Value old, Value whole) {
    if (active.contains(old))
      active.insert(whole);
    old.replaceAllUsesWith(whole);
  }

  /// `value`, as an op needs it that each rank runs on other parts.
  Value provide(Value value, SplitAttr split) {
    if (Value known = provided.lookup({value, split}))
      return known;
    Value made = split ? makePart(value, split) : makeOwnCopy(value);
    return provided[{value, split}] = made;
  }

  Value makeOwnCopy(Value value) {
    if (!active.contains(value))
      return value;
    if (Source source = sources.lookup(value); source.split)
      return gather(b, source.local, source.split, /*isShared=*/false);
    return b.apply<FanOutOp>(value, kTensor);
  }

  Value makePart(Value value, SplitAttr split) {
    auto [local, had] = sources.lookup(value);
    if (local && !had)
      return scatter<ReduceScatterOp>(b, local, split);
    if (had == split)
      return local;
    Operation *producer = value.getDefiningOp();
    if (!producer)
      return scatter<OwnPartOp>(b, value, split);
    FactorMap map(producer);
    const Factor *factor = findNewFactor(map, split.getAxis());
    if (!factor)
      return scatter<OwnPartOp>(b, value, split);
    SmallVector<SplitAttr> splits(
        map.getResultIndex(producer->getNumResults()));
    splits[map.getResultIndex()] = split;
    Value part = buildPart(producer, *factor, splits).front();
    part.getDefiningOp()->removeDiscardableAttr(
        TunerDialect::StageAttrHelper(builder.getContext()).getName());
    return part;
  }

  /// What is added to a sum must be added once.
  Value keepOnFirstRank(Value value) {
    Value rank = b.create<MeshIndexOp>(kTensor);
    Value isFirst = b.compare(Predicate::Equal, rank, b.integers({}, 0));
    return b.keepWhere(b.broadcast(isFirst, shapeOf(value)), value);
  }

  Value clearPadding(Value part, SplitAttr split) {
    Value &known = cleared[{part, split}];
    if (!known)
      known = b.fillPadding(part, split);
    return known;
  }

  SmallVector<Value> buildPart(Operation *op, const Factor &factor,
                               ArrayRef<SplitAttr> splits) {
    SmallVector<Value> operands;
    for (auto [operand, split] : llvm::zip_first(op->getOperands(), splits)) {
      Value own = provide(operand, split);
      if (factor.kind == Factor::Kind::Sum && !split)
        own = keepOnFirstRank(own);
      else if (split && needsClearPadding(op, factor, own))
        own = clearPadding(own, split);
      operands.push_back(own);
    }
    SmallVector<Type> types;
    for (auto [result, split] :
         llvm::zip_equal(op->getResults(), splits.drop_front(operands.size())))
      types.push_back(split ? split.getPartType(typeOf(result))
                            : result.getType());
    OpPart part{factor, operands, types, splits};
    if (auto described = dyn_cast<FactorMapOpInterface>(op))
      return described.buildPart(b, part);
    return clonePart(b, op, part)->getResults();
  }

  void rewrite(Operation *op, const DividedOp &divided) {
    FactorMap map(op);
    const Factor &factor = map.getFactors()[divided.factor];
    SmallVector<Value> parts = buildPart(op, factor, divided.splits);
    for (auto [result, part, split] : llvm::zip_equal(
             op->getResults(), parts,
             ArrayRef(divided.splits).drop_front(op->getNumOperands()))) {
      if (factor.kind == Factor::Kind::Classes)
        substitute(result, part);
      else
        replace(result, {part, split});
    }
  }

  OpBuilder builder;
  TensorBuilder b;
  const Division &division;
  DenseSet<Value> active;
  DenseMap<Value, Source> sources;
  DenseMap<std::pair<Value, SplitAttr>, Value> provided, cleared;
};

} // namespace

void tuner::applyDivision(ProgramOp program, const Division &division) {
  Block &body = program.getBody().front();
  Rewriter rewriter(program, division);
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(body)))
    rewriter.rewrite(op);
  for (ParameterOp parameter : program.getParentOp().getOps<ParameterOp>())
    parameter.setSplitAttr(
        division.parameters.lookup(FlatSymbolRefAttr::get(parameter)));
}
