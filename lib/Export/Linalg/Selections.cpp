// Attention and top-k, which the runtime has whole, in terms of simpler ops.

#include "Export/Linalg/Lowering.h"
#include "tuner/IR/TensorBuilder.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace tuner;

namespace {

/// Works on `[B, H, S, ...]`, with a key and a value for each query head.
class Attention {
public:
  template <typename Op>
  Attention(TensorBuilder &b, Op op)
      : b(b), groups(shapeOf(op.getKey())[2]), query(swapHeads(op.getQuery())),
        key(shareOut(op.getKey())), value(shareOut(op.getValue())) {
    Value scores = b.mul(multiply(query, key, false, true), op.getScale());
    Shape shape(shapeOf(scores));
    if (op.getBias())
      scores = b.add(
          scores, b.broadcast(b.cast(op.getBias(), elementOf(scores)), shape));
    Value hidden = b.splatLike(scores, -HUGE_VAL);
    if (op.getMask())
      scores = b.select(b.broadcast(op.getMask(), shape), scores, hidden);
    if (op.getCausal())
      scores = b.select(b.compare(Predicate::LessEqual, b.positions(shape, 3),
                                  b.positions(shape, 2)),
                        scores, hidden);
    normalize(scores);
  }

  SmallVector<Value> attend() {
    return {swapHeads(multiply(probabilities, value, false, false)), logsumexp};
  }

  SmallVector<Value> differentiate(Value gradient, double scale) {
    gradient = swapHeads(gradient);
    Value slopes = multiply(gradient, value, false, true);
    Value expected = b.sum(b.mul(slopes, probabilities), 3);
    Value scores =
        b.mul(probabilities, b.sub(slopes, perRow(expected, slopes)));
    return {swapHeads(b.mul(multiply(scores, key, false, false), scale)),
            collect(b.mul(multiply(scores, query, true, false), scale)),
            collect(multiply(probabilities, gradient, true, false)), scores};
  }

private:
  /// A row that sees nothing gets zeros.
  void normalize(Value scores) {
    Value peak = b.maximum(scores, 3);
    Value sees =
        b.compare(Predicate::NotEqual, peak, b.splatLike(peak, -HUGE_VAL));
    Value weights =
        b.apply<ExpOp>(b.sub(scores, perRow(b.keepWhere(sees, peak), scores)));
    Value total = b.select(sees, b.sum(weights, 3), b.splatLike(peak, 1));
    probabilities = b.div(weights, perRow(total, scores));
    logsumexp = b.add(peak, b.apply<LogOp>(total));
  }

  Value perRow(Value rows, Value model) {
    return b.broadcast(rows, shapeOf(model), {0, 1, 2});
  }
  Value multiply(Value lhs, Value rhs, bool swapsLhs, bool swapsRhs) {
    return b.matmul(b.cast(lhs, elementOf(rhs)), rhs, swapsLhs, swapsRhs,
                    b.getBuilder().getF32Type());
  }
  Value swapHeads(Value tensor) { return b.transpose(tensor, {0, 2, 1, 3}); }

  Value shareOut(Value shared) {
    shared = swapHeads(shared);
    int64_t heads = shapeOf(query)[1];
    Shape shape(shapeOf(shared));
    shared = b.broadcast(
        shared, replaceAxis(shape, 1, {groups, heads / groups}), {0, 1, 3, 4});
    return b.reshape(shared, replaceAxis(shape, 1, heads));
  }
  Value collect(Value perHead) {
    Shape shape(shapeOf(perHead));
    return swapHeads(b.sum(
        b.reshape(perHead, replaceAxis(shape, 1, {groups, shape[1] / groups})),
        2));
  }

  TensorBuilder &b;
  int64_t groups;
  Value query, key, value, probabilities, logsumexp;
};

} // namespace

/// An element's place in the result is the number of those that beat it.
static Value expandTopK(TensorBuilder &b, TopKOp op) {
  Value x = op.getInput();
  int64_t last = rankOf(x) - 1;
  Shape pairs(shapeOf(x));
  pairs.push_back(pairs.back());
  Value own = b.broadcast(x, pairs, axisRange(0, last + 1));
  Value other = b.broadcast(x, pairs, otherAxes(last + 2, last));
  Value isEarlier = b.compare(Predicate::Less, b.positions(pairs, last + 1),
                              b.positions(pairs, last));
  auto exceeds = [&](Value lhs, Value rhs) {
    Value isNumber = b.compare(Predicate::Equal, rhs, rhs);
    return b.apply<AndOp>(
        isNumber, b.apply<NotOp>(b.compare(Predicate::LessEqual, lhs, rhs)));
  };
  Value loses = b.apply<NotOp>(exceeds(own, other));
  loses = b.select(isEarlier, loses, exceeds(other, own));
  Value places = b.sum(b.cast(loses, elementOf(op)), last + 1);

  pairs[last] = shapeOf(op).back();
  places = b.broadcast(places, pairs, otherAxes(last + 2, last));
  Value isChosen =
      b.compare(Predicate::Equal, places, b.positions(pairs, last));
  return b.sum(b.keepWhere(isChosen, b.positions(pairs, last + 1)), last + 1);
}

void tuner::expandSelections(Operation *root) {
  root->walk([](Operation *op) {
    OpBuilder builder(op);
    TensorBuilder b(builder, op->getLoc());
    SmallVector<Value> values;
    TypeSwitch<Operation *>(op)
        .Case([&](AttentionOp each) { values = Attention(b, each).attend(); })
        .Case([&](AttentionGradOp each) {
          values = Attention(b, each).differentiate(each.getGradient(),
                                                    each.getScale());
        })
        .Case([&](TopKOp each) { values = {expandTopK(b, each)}; });
    if (values.empty())
      return;
    for (auto [result, value] : llvm::zip(op->getResults(), values))
      result.replaceAllUsesWith(b.cast(value, elementOf(result)));
    op->erase();
  });
}
