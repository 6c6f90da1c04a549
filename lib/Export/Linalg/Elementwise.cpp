// Pointwise ops, data movement and reductions.

#include "Codegen/ScalarEmitter.h"
#include "Export/Linalg/Lowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace tuner;
using arith::CmpIPredicate;

static Value widen(LoopBuilder &b, Value scalar) {
  return b.convert(scalar, getRegisterType(scalar.getType()));
}

static Value lowerPointwise(LoopBuilder &b, Operation *op) {
  RankedTensorType type = typeOf(op->getResult(0));
  auto inputs = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return b.whole(operand); });
  return b.map(inputs, type, [&](ValueRange elements) {
    auto operands = llvm::map_to_vector(
        elements.drop_back(), [&](Value each) { return widen(b, each); });
    return b.convert(ScalarEmitter(b).apply(op, operands),
                     type.getElementType());
  });
}

static Value lower(LoopBuilder &b, IotaOp op) {
  Value flat = b.map({}, op.getType().clone({op.getType().getNumElements()}),
                     [&](ValueRange) { return b.fromIndex(b.counter(0)); });
  return b.reshape(flat, shapeOf(op));
}

static Value lower(LoopBuilder &b, BroadcastOp op) {
  Axes kept;
  for (auto [size, axis] : llvm::zip(shapeOf(op.getInput()), op.getDims()))
    if (size == shapeOf(op)[axis])
      kept.push_back(axis);
  Value input = b.reshape(op.getInput(), selectSizes(shapeOf(op), kept));
  return b.map({{input, b.loops(kept)}}, op.getType(),
               [](ValueRange elements) { return elements[0]; });
}

static Value lower(LoopBuilder &b, SliceOp op) {
  Shape starts(rankOf(op), 0);
  starts[op.getAxis()] = op.getStart();
  return b.slice(op.getInput(), starts, shapeOf(op));
}

/// Where an index points along an axis of `size`. It stays within the axis even
/// if a back end drops the assertion.
static Value resolveIndex(LoopBuilder &b, Value index, int64_t size) {
  ScalarEmitter scalars(b);
  Value zero = scalars.integer(index.getType(), 0);
  Value end = scalars.integer(index.getType(), size);
  Value isNegative = arith::CmpIOp::create(b, CmpIPredicate::slt, index, zero);
  index =
      arith::SelectOp::create(b, isNegative, scalars.add(index, end), index);
  Value isWithin = arith::CmpIOp::create(b, CmpIPredicate::ult, index, end);
  b.require(isWithin, "an index is out of range");
  return b.toIndex(arith::SelectOp::create(b, isWithin, index, zero));
}

static Value lower(LoopBuilder &b, GatherOp op) {
  int64_t axis = op.getAxis();
  int64_t end = axis + rankOf(op.getIndices());
  return b.map({{op.getIndices(), b.loops(axis, end)}}, op.getType(),
               [&](ValueRange elements) {
                 SmallVector<Value> place;
                 for (int64_t loop :
                      otherAxes(rankOf(op), axisRange(axis, end)))
                   place.push_back(b.counter(loop));
                 place.insert(place.begin() + axis,
                              resolveIndex(b, elements[0],
                                           shapeOf(op.getInput())[axis]));
                 return b.extract(op.getInput(), place);
               });
}

/// One slice after another, since indices may repeat.
static Value lower(LoopBuilder &b, ScatterAddOp op) {
  int64_t axis = op.getAxis();
  int64_t outer = llvm::product_of(shapeOf(op).take_front(axis));
  int64_t inner = llvm::product_of(shapeOf(op).drop_front(axis + 1));
  int64_t size = shapeOf(op)[axis];
  int64_t count = countElements(op.getIndices());
  Type wide = getRegisterType(elementOf(op));
  Value indices = b.reshape(op.getIndices(), count);
  Value updates =
      b.reshape(b.cast(op.getUpdates(), wide), {outer, count, inner});
  Value zeros = b.fill(RankedTensorType::get({outer, size, inner}, wide), 0);

  auto at = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  Value first = at(0);
  Value end = at(count);
  auto loop = scf::ForOp::create(b, first, end, at(1), zeros);
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<OpFoldResult> sizes =
      getAsIndexOpFoldResult(b.getContext(), {outer, 1, inner});
  SmallVector<OpFoldResult> strides(3, b.getIndexAttr(1));
  auto getStarts = [&](Value index) -> SmallVector<OpFoldResult> {
    return {b.getIndexAttr(0), index, b.getIndexAttr(0)};
  };
  Value sums = loop.getRegionIterArg(0);
  Value number = loop.getInductionVar();
  auto place = getStarts(resolveIndex(b, b.extract(indices, number), size));
  Value update = tensor::ExtractSliceOp::create(b, updates, getStarts(number),
                                                sizes, strides);
  Value sum = tensor::ExtractSliceOp::create(b, sums, place, sizes, strides);
  sum = b.nest(b.whole(update), b.whole(sum), [&](ValueRange elements) {
    return ScalarEmitter(b).add(elements[0], elements[1]);
  });
  sums = tensor::InsertSliceOp::create(b, sum, sums, place, sizes, strides);
  scf::YieldOp::create(b, sums);
  b.setInsertionPointAfter(loop);
  return b.cast(b.reshape(loop.getResult(0), shapeOf(op)), elementOf(op));
}

static Value lower(LoopBuilder &b, CheckLabelsOp op) {
  return b.map(b.whole(op.getLabels()), op.getType(), [&](ValueRange elements) {
    Value label = elements[0];
    auto compare = [&](CmpIPredicate predicate, int64_t value) -> Value {
      return arith::CmpIOp::create(
          b, predicate, label,
          ScalarEmitter(b).integer(label.getType(), value));
    };
    Value isClass = compare(CmpIPredicate::ult, op.getClasses());
    b.require(arith::OrIOp::create(
                  b, isClass, compare(CmpIPredicate::eq, op.getIgnoreIndex())),
              "a label is no class");
    return label;
  });
}

/// Accumulates in f32 or wider, from `identity`.
static Value reduce(LoopBuilder &b, const Element &input, Value result,
                    const Indices &indices, double identity,
                    function_ref<Value(Value, Value)> combine) {
  Type wide =
      getRegisterType(elementOf(input.tensor).isF64() ? elementOf(input.tensor)
                                                      : elementOf(result));
  Value start = b.fill(typeOf(result).clone(wide), identity);
  Value reduced = b.nest(input, {start, indices}, [&](ValueRange elements) {
    return combine(b.convert(elements[0], wide), elements[1]);
  });
  return b.cast(reduced, elementOf(result));
}

template <typename Op>
static Value lowerReduction(LoopBuilder &b, Op op) {
  constexpr bool kSums = std::is_same_v<Op, ReduceSumOp>;
  Indices kept = b.loops(otherAxes(rankOf(op.getInput()), op.getAxes()));
  return reduce(b, b.whole(op.getInput()), op, kept, kSums ? 0 : -HUGE_VAL,
                [&](Value term, Value total) -> Value {
                  if (kSums)
                    return ScalarEmitter(b).add(term, total);
                  if (holdsFloats(op))
                    return arith::MaximumFOp::create(b, term, total);
                  return arith::MaxSIOp::create(b, term, total);
                });
}

/// Linalg has no scan, so each result is a sum of its own.
static Value lower(LoopBuilder &b, CumSumOp op) {
  int64_t rank = rankOf(op);
  Element terms = b.whole(op.getInput());
  terms.indices[op.getAxis()] = b.getAffineDimExpr(rank);
  return reduce(b, terms, op, b.loops(0, rank), 0, [&](Value term, Value sum) {
    Value number = b.counter(rank);
    Value counts = arith::CmpIOp::create(
        b, op.getReverse() ? CmpIPredicate::uge : CmpIPredicate::ule, number,
        b.counter(op.getAxis()));
    return ScalarEmitter(b).add(
        arith::SelectOp::create(b, counts, term, b.number(term.getType(), 0)),
        sum);
  });
}

Value tuner::lowerElementwise(LoopBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ConstantOp constant) {
        return arith::ConstantOp::create(b,
                                         cast<TypedAttr>(constant.getValue()));
      })
      .Case(
          [&](CastOp cast) { return b.cast(cast.getInput(), elementOf(cast)); })
      .Case([&](ReshapeOp view) {
        return b.reshape(view.getInput(), shapeOf(view));
      })
      .Case([&](TransposeOp view) {
        return b.transpose(view.getInput(), view.getPermutation());
      })
      .Case([&](ConcatOp concat) {
        return b.concat(concat.getInputs(), concat.getAxis());
      })
      .Case<ReduceSumOp, ReduceMaxOp>(
          [&](auto reduction) { return lowerReduction(b, reduction); })
      .Case<IotaOp, BroadcastOp, SliceOp, GatherOp, ScatterAddOp, CheckLabelsOp,
            CumSumOp>([&](auto each) { return lower(b, each); })
      .Default([&](Operation *) {
        return op->hasTrait<Pointwise>() ? lowerPointwise(b, op) : Value();
      });
}
