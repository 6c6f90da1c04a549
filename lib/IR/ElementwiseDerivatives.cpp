// The derivatives of elementwise ops, data movement and reductions.

#include "tuner/IR/TensorBuilder.h"

#include <numbers>

using namespace tuner;

static Value isPositive(TensorBuilder &b, Value value) {
  return b.compare(Predicate::Less, b.splatLike(value, 0), value);
}

static Value isNonZero(TensorBuilder &b, Value value) {
  return b.compare(Predicate::NotEqual, value, b.splatLike(value, 0));
}

//===----------------------------------------------------------------------===//
// One operand
//===----------------------------------------------------------------------===//

void NegOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.apply<NegOp>(gradient));
}

void AbsOp::differentiate(GradientBuilder &b, Value gradient) {
  Value positive = isPositive(b, getInput());
  Value withSign = b.select(positive, gradient, b.apply<NegOp>(gradient));
  b.contribute(getInput(), b.keepWhere(isNonZero(b, getInput()), withSign));
}

// These use the result, which the next op mostly saves anyway.

void ReluOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.keepWhere(isPositive(b, getResult()), gradient));
}

void TanhOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(),
               b.mul(gradient, b.sub(1, b.mul(getResult(), getResult()))));
}

void SigmoidOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(),
               b.mul(gradient, b.mul(getResult(), b.sub(1, getResult()))));
}

void ExpOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.mul(gradient, getResult()));
}

void SqrtOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.div(gradient, b.mul(getResult(), 2)));
}

void LogOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.div(gradient, getInput()));
}

void ErfOp::differentiate(GradientBuilder &b, Value gradient) {
  Value bell = b.apply<ExpOp>(b.apply<NegOp>(b.mul(getInput(), getInput())));
  b.contribute(getInput(),
               b.mul(gradient, b.mul(bell, 2 * std::numbers::inv_sqrtpi)));
}

void SinOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.mul(gradient, b.apply<CosOp>(getInput())));
}

void CosOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(),
               b.mul(gradient, b.apply<NegOp>(b.apply<SinOp>(getInput()))));
}

/// A gradient of zeros, unlike none at all, still lets weights decay.
void FloorOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.splatLike(gradient, 0));
}

void CastOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), gradient);
}

//===----------------------------------------------------------------------===//
// Several operands
//===----------------------------------------------------------------------===//

void AddOp::differentiate(GradientBuilder &b, Value gradient) {
  b.derive(getLhs(), [&] { return gradient; });
  b.derive(getRhs(), [&] { return gradient; });
}

void SubOp::differentiate(GradientBuilder &b, Value gradient) {
  b.derive(getLhs(), [&] { return gradient; });
  b.derive(getRhs(), [&] { return b.apply<NegOp>(gradient); });
}

void MulOp::differentiate(GradientBuilder &b, Value gradient) {
  b.derive(getLhs(), [&] { return b.mul(gradient, getRhs()); });
  b.derive(getRhs(), [&] { return b.mul(gradient, getLhs()); });
}

void DivOp::differentiate(GradientBuilder &b, Value gradient) {
  Value quotient = b.div(gradient, getRhs());
  b.derive(getLhs(), [&] { return quotient; });
  b.derive(getRhs(),
           [&] { return b.apply<NegOp>(b.mul(quotient, getResult())); });
}

/// Where the formulas give 0 * infinity, the slope is 0, as in PyTorch.
void PowOp::differentiate(GradientBuilder &b, Value gradient) {
  b.derive(getLhs(), [&] {
    Value lower = b.apply<PowOp>(getLhs(), b.add(getRhs(), -1));
    Value slope = b.mul(getRhs(), lower);
    return b.mul(gradient, b.keepWhere(isNonZero(b, getRhs()), slope));
  });
  b.derive(getRhs(), [&] {
    Value slope = b.mul(getResult(), b.apply<LogOp>(getLhs()));
    return b.mul(gradient, b.keepWhere(isNonZero(b, getLhs()), slope));
  });
}

/// The gradient goes to `lhs` where `lhsWins` holds, and is halved at a tie.
static void differentiateChoice(GradientBuilder &b, Value gradient, Value lhs,
                                Value rhs, Value lhsWins) {
  Value tie = b.compare(Predicate::Equal, lhs, rhs);
  Value half = b.mul(gradient, 0.5);
  Value zero = b.splatLike(gradient, 0);
  b.derive(lhs, [&] {
    return b.select(tie, half, b.select(lhsWins, gradient, zero));
  });
  b.derive(rhs, [&] {
    return b.select(tie, half, b.select(lhsWins, zero, gradient));
  });
}

void MaxOp::differentiate(GradientBuilder &b, Value gradient) {
  differentiateChoice(b, gradient, getLhs(), getRhs(),
                      b.compare(Predicate::Less, getRhs(), getLhs()));
}

void MinOp::differentiate(GradientBuilder &b, Value gradient) {
  differentiateChoice(b, gradient, getLhs(), getRhs(),
                      b.compare(Predicate::Less, getLhs(), getRhs()));
}

void SelectOp::differentiate(GradientBuilder &b, Value gradient) {
  b.derive(getOnTrue(), [&] { return b.keepWhere(getCondition(), gradient); });
  b.derive(getOnFalse(), [&] {
    return b.select(getCondition(), b.splatLike(gradient, 0), gradient);
  });
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

void ReshapeOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.reshape(gradient, shapeOf(getInput())));
}

void TransposeOp::differentiate(GradientBuilder &b, Value gradient) {
  Axes inverse(getPermutation().size());
  for (int64_t axis : llvm::seq(rankOf(gradient)))
    inverse[getPermutation()[axis]] = axis;
  b.contribute(getInput(), b.transpose(gradient, inverse));
}

void BroadcastOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.sumTo(gradient, shapeOf(getInput()), getDims(),
                                   b.getGradientElement(getInput())));
}

void SliceOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contributeSlice(getInput(), gradient, getAxis(), getStart());
}

void ConcatOp::differentiate(GradientBuilder &b, Value gradient) {
  int64_t start = 0;
  for (Value input : getInputs()) {
    int64_t size = shapeOf(input)[getAxis()];
    b.derive(input, [&] { return b.slice(gradient, getAxis(), start, size); });
    start += size;
  }
}

void GatherOp::differentiate(GradientBuilder &b, Value gradient) {
  RankedTensorType type = b.getGradientType(getInput());
  Value updates = b.cast(gradient, type.getElementType());
  b.contribute(getInput(),
               b.apply<ScatterAddOp>(type, updates, getIndices(), getAxis()));
}

void ScatterAddOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getUpdates(), b.gather(gradient, getIndices(), getAxis()));
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

void ReduceSumOp::differentiate(GradientBuilder &b, Value gradient) {
  Value small = b.cast(gradient, b.getGradientElement(getInput()));
  b.contribute(getInput(),
               b.broadcast(small, shapeOf(getInput()),
                           otherAxes(rankOf(getInput()), getAxes())));
}

void ReduceMaxOp::differentiate(GradientBuilder &b, Value gradient) {
  Axes kept = otherAxes(rankOf(getInput()), getAxes());
  auto spread = [&](Value value) {
    return b.broadcast(value, shapeOf(getInput()), kept);
  };
  Value isMaximum =
      b.compare(Predicate::Equal, getInput(), spread(getResult()));
  Value wide = b.widen(gradient);
  Value ties = b.sum(b.cast(isMaximum, elementOf(wide)), getAxes());
  b.contribute(getInput(), b.keepWhere(isMaximum, spread(b.div(wide, ties))));
}

void CumSumOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(),
               b.apply<CumSumOp>(gradient, getAxis(), !getReverse()));
}
