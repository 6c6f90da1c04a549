#include "IR/Verification.h"
#include "tuner/IR/TensorBuilder.h"

using namespace tuner;

#define GET_OP_CLASSES
#include "tuner/IR/CollectiveOps.cpp.inc"

void TunerDialect::registerCollectiveOps() {
  addOperations<
#define GET_OP_LIST
#include "tuner/IR/CollectiveOps.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

LogicalResult ExchangeOp::verify() {
  if (getInputs().empty() || getInputs().size() != getOutputs().size())
    return emitOpError("must have a result for each of one or more inputs");
  bool keepsShape =
      getKind() == ExchangeKind::Sum || getKind() == ExchangeKind::Max;
  bool adds =
      getKind() == ExchangeKind::Sum || getKind() == ExchangeKind::ScatterSum;
  for (auto [input, output] : llvm::zip_equal(getInputs(), getOutputs())) {
    if (elementOf(input) != elementOf(output) ||
        (keepsShape && input.getType() != output.getType()))
      return emitOpError("cannot turn ")
             << input.getType() << " into " << output.getType();
    if (getKind() != ExchangeKind::Gather && !holdsFloats(input))
      return emitOpError("can combine only floats, got ") << input.getType();
    if (getAsF16() && !(adds && elementOf(input).isF32()))
      return emitOpError("can travel as f16 only if it adds up f32");
  }
  return success();
}

template <typename Op>
static LogicalResult verifyAlongAxis(Op op) {
  if (failed(verifyAxis(op, op.getAxis(), rankOf(op.getInput()))))
    return failure();
  // The axis of the ranks comes on top, while the op is spelled out.
  if (rankOf(op.getInput()) == kMaxRank)
    return op.emitOpError("takes at most ") << kMaxRank - 1 << " axes";
  if (countElements(op.getInput()) == 0)
    return op.emitOpError("must have elements");
  return verifyPart(op, op.getInput(), op.getResult(), op.getAxis());
}

LogicalResult AllGatherOp::verify() { return verifyAlongAxis(*this); }
LogicalResult ReduceScatterOp::verify() { return verifyAlongAxis(*this); }
LogicalResult OwnPartOp::verify() { return verifyAlongAxis(*this); }

//===----------------------------------------------------------------------===//
// Derivatives
//===----------------------------------------------------------------------===//

void AllReduceOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), gradient);
}

void FanOutOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.apply<AllReduceOp>(gradient, getAxes()));
}

void AllGatherOp::differentiate(GradientBuilder &b, Value gradient) {
  Type type = getInput().getType();
  b.contribute(
      getInput(),
      getShared()
          ? b.apply<OwnPartOp>(type, gradient, getAxes(), getAxis())
          : b.apply<ReduceScatterOp>(type, gradient, getAxes(), getAxis()));
}

template <typename Op>
static void gatherGradient(GradientBuilder &b, Op op, Value gradient) {
  b.contribute(op.getInput(),
               b.apply<AllGatherOp>(op.getInput().getType(), gradient,
                                    op.getAxes(), op.getAxis()));
}

void ReduceScatterOp::differentiate(GradientBuilder &b, Value gradient) {
  gatherGradient(b, *this, gradient);
}

void OwnPartOp::differentiate(GradientBuilder &b, Value gradient) {
  gatherGradient(b, *this, gradient);
}

//===----------------------------------------------------------------------===//
// Decompositions
//===----------------------------------------------------------------------===//

SmallVector<Value> AllReduceOp::decompose(TensorBuilder &b) {
  return b.sumOverRanks(getInput(), getAxes());
}

SmallVector<Value> FanOutOp::decompose(TensorBuilder &) { return {getInput()}; }

namespace {
/// A whole as `[outer, ranks, inner]`, of which a part is `[outer, inner]`.
struct Parts {
  Parts(Value part, Value whole, int64_t axis)
      : outer(llvm::product_of(shapeOf(part).take_front(axis))),
        ranks(countElements(whole) / countElements(part)),
        inner(countElements(part) / outer) {}

  int64_t outer, ranks, inner;
};
} // namespace

static Value exchange(TensorBuilder &b, ExchangeKind kind, Value input,
                      MeshAxes axes, ArrayRef<int64_t> shape) {
  return b
      .create<ExchangeOp>(typeOf(input).clone(shape), kind, input, axes,
                          /*as_f16=*/false, /*condition=*/nullptr)
      .getResult(0);
}

/// Exchanges the first two of three axes, which may move nothing.
static Value swapLeading(TensorBuilder &b, Value value) {
  bool moves = shapeOf(value)[0] > 1 && shapeOf(value)[1] > 1;
  return moves ? b.transpose(value, {1, 0, 2}) : value;
}

SmallVector<Value> AllGatherOp::decompose(TensorBuilder &b) {
  auto [outer, ranks, inner] = Parts(getInput(), getResult(), getAxis());
  Value all = exchange(b, ExchangeKind::Gather, getInput(), getAxes(),
                       {ranks, outer, inner});
  return {b.reshape(swapLeading(b, all), shapeOf(getResult()))};
}

SmallVector<Value> ReduceScatterOp::decompose(TensorBuilder &b) {
  auto [outer, ranks, inner] = Parts(getResult(), getInput(), getAxis());
  Value all = swapLeading(b, b.reshape(getInput(), {outer, ranks, inner}));
  return {exchange(b, ExchangeKind::ScatterSum, all, getAxes(),
                   shapeOf(getResult()))};
}

SmallVector<Value> OwnPartOp::decompose(TensorBuilder &b) {
  auto [outer, ranks, inner] = Parts(getResult(), getInput(), getAxis());
  Value all = b.reshape(getInput(), {outer, ranks, inner});
  Value own = b.gather(all, b.create<MeshIndexOp>(getAxes()), 1);
  return {b.reshape(own, shapeOf(getResult()))};
}
