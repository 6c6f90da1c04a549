// What the ops tell tuner about themselves.

#include "Mini.h"

#include "MiniDialect.cpp.inc"

#define GET_OP_CLASSES
#include "MiniOps.cpp.inc"

using namespace mini;
using namespace tuner;

void MiniDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "MiniOps.cpp.inc"
      >();
}

LogicalResult DenseOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  ArrayRef<int64_t> weight = shapeOf(getWeight());
  if (input.size() != 2 || weight.size() != 2 || input[1] != weight[0] ||
      shapeOf(getResult()) != ArrayRef({input[0], weight[1]}))
    return emitOpError("needs [rows, in] and [in, out] to make [rows, out]");
  return success();
}

double DenseOp::getFlops() {
  return 2 * static_cast<double>(countElements(getResult())) *
         static_cast<double>(shapeOf(getInput())[1]);
}

/// A rule may build ops of any dialect. Whatever forward values they use are
/// saved, or sent along, for it.
void DenseOp::differentiate(GradientBuilder &b, Value gradient) {
  gradient = b.cast(gradient, elementOf(getInput()));
  auto transpose = [&](Value matrix) { return b.transpose(matrix, {1, 0}); };
  b.derive(getInput(), [&] {
    return b.create<DenseOp>(b.getGradientType(getInput()), gradient,
                             transpose(getWeight()));
  });
  b.derive(getWeight(), [&] {
    return b.create<DenseOp>(b.getGradientType(getWeight()),
                             transpose(getInput()), gradient);
  });
}

SmallVector<Value> DenseOp::decompose(TensorBuilder &b) {
  return {b.matmul(getInput(), getWeight(), /*transposeLhs=*/false,
                   /*transposeRhs=*/false, elementOf(getResult()))};
}

static Value buildDenominator(TensorBuilder &b, Value x) {
  return b.add(b.apply<AbsOp>(b.widen(x)), 1);
}

void SoftsignOp::differentiate(GradientBuilder &b, Value gradient) {
  Value denominator = buildDenominator(b, getInput());
  b.contribute(getInput(),
               b.div(b.widen(gradient), b.mul(denominator, denominator)));
}

SmallVector<Value> SoftsignOp::decompose(TensorBuilder &b) {
  return {b.div(b.widen(getInput()), buildDenominator(b, getInput()))};
}

void SquaredErrorOp::differentiate(GradientBuilder &b, Value gradient) {
  Value slope = b.mul(b.sub(getOutput(), getTarget()), b.mul(gradient, 2));
  b.derive(getOutput(), [&] { return slope; });
  b.derive(getTarget(), [&] { return b.mul(slope, -1); });
}

SmallVector<Value> SquaredErrorOp::decompose(TensorBuilder &b) {
  Value error = b.sub(getOutput(), getTarget());
  return {b.mul(error, error)};
}
