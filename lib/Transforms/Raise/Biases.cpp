// Moves a scale or a bias into the op whose result it applies to.

#include "Transforms/Raise/Matching.h"
#include "Transforms/Raise/Patterns.h"

using namespace tuner;
using namespace tuner::raising;

/// Whether the first result of `op` has one use, and the others have none.
static bool isPrivate(Operation *op) {
  return op && op->hasOneUse() && op->getResult(0).hasOneUse();
}

/// The vector that `value` repeats along all axes but `axis`, or null.
static Value matchVector(Value value, int64_t axis) {
  Value source = matchSpreadOver(value, axis);
  // A single row of activations is no bias, and needs its own precision.
  return source && (rankOf(source) == 1 || source.getDefiningOp<ReadOp>())
             ? source
             : Value();
}

/// Replaces `root` by a copy of `op`, to which `attach` gives `vector`.
template <typename Op>
static void absorb(PatternRewriter &rewriter, Operation *root, Op op,
                   Value vector, void (*attach)(Op, Value)) {
  replaceWith(rewriter, root, {op}, [&](TensorBuilder &b) {
    Value flat = b.reshape(vector, countElements(vector));
    auto copy = cast<Op>(rewriter.clone(*op));
    attach(copy, flat);
    return copy.getResult();
  });
}

/// The axis along which an op adds its bias, if it can take one.
static std::optional<int64_t> getBiasAxis(MatmulOp op) {
  // What is added to a product of batches is a mask, as a rule.
  if (rankOf(op.getRhs()) != 2)
    return std::nullopt;
  return rankOf(op) - 1;
}
static std::optional<int64_t> getBiasAxis(ConvolutionOp) { return 1; }
static std::optional<int64_t> getBiasAxis(LayerNormOp op) {
  return op.getLayout().featureAxis;
}

template <typename Op>
static LogicalResult absorbBias(AddOp root, PatternRewriter &rewriter) {
  for (auto [result, addend] : inEitherOrder(root)) {
    auto op = result.template getDefiningOp<Op>();
    if (!isPrivate(op) || op.getBias())
      continue;
    std::optional<int64_t> axis = getBiasAxis(op);
    if (Value bias = axis ? matchVector(addend, *axis) : Value()) {
      absorb<Op>(rewriter, root, op, bias, [](Op copy, Value vector) {
        copy.getBiasMutable().assign(vector);
      });
      return success();
    }
  }
  return failure();
}

static bool isUnscaled(RmsNormOp op) {
  return getSplatValue(op.getScale()) == 1;
}
static bool isUnscaled(LayerNormOp op) {
  return getSplatValue(op.getScale()) == 1 && !op.getBias();
}

template <typename Op>
static LogicalResult absorbScale(MulOp root, PatternRewriter &rewriter) {
  for (auto [result, factor] : inEitherOrder(root)) {
    auto op = result.template getDefiningOp<Op>();
    if (!isPrivate(op) || !isUnscaled(op))
      continue;
    if (Value scale = matchVector(factor, op.getLayout().featureAxis)) {
      absorb<Op>(rewriter, root, op, scale, [](Op copy, Value vector) {
        copy.getScaleMutable().assign(vector);
      });
      return success();
    }
  }
  return failure();
}

void raising::populateBiasPatterns(RewritePatternSet &patterns) {
  patterns.add(absorbBias<MatmulOp>);
  patterns.add(absorbBias<ConvolutionOp>);
  patterns.add(absorbBias<LayerNormOp>);
  patterns.add(absorbScale<LayerNormOp>);
  patterns.add(absorbScale<RmsNormOp>);
}
