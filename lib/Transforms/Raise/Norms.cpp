// Raises layer, RMS and batch norms.

#include "Transforms/Raise/Matching.h"
#include "Transforms/Raise/Patterns.h"

using namespace tuner;
using namespace tuner::raising;

/// A statistic keeps its order whatever shape it takes on its way.
static Value skipReshape(Value value) {
  auto reshape = value.getDefiningOp<ReshapeOp>();
  return reshape ? reshape.getInput() : value;
}

/// The sum of which `value`, which may be null, is the mean over `axes`.
static ReduceSumOp matchMean(Value value, ArrayRef<int64_t> axes) {
  std::optional<Scaled> scaled =
      value ? matchScaled(skipReshape(value)) : std::nullopt;
  if (!scaled)
    return {};
  auto sum = skipReshape(scaled->value).getDefiningOp<ReduceSumOp>();
  if (!sum || sum.getAxes() != axes)
    return {};
  int64_t count = llvm::product_of(selectSizes(shapeOf(sum.getInput()), axes));
  return isClose(scaled->factor * static_cast<double>(count), 1) ? sum
                                                                 : nullptr;
}

/// What `value` is the square of, or null.
static Value matchSquare(Value value) {
  if (auto product = value.getDefiningOp<MulOp>();
      product && product.getLhs() == product.getRhs())
    return product.getLhs();
  if (auto power = value.getDefiningOp<PowOp>();
      power && getSplatValue(power.getRhs()) == 2)
    return power.getLhs();
  return {};
}

/// Matches `x - mean(x)` and returns `x`, or null.
static Value matchCentered(Value value, const NormLayout &layout) {
  auto difference = value ? value.getDefiningOp<SubOp>() : SubOp();
  if (!difference)
    return {};
  ReduceSumOp sum =
      matchMean(matchSpreadOver(difference.getRhs(), layout.statisticAxes),
                layout.normalizedAxes);
  return sum && sum.getInput() == difference.getLhs() ? sum.getInput()
                                                      : Value();
}

/// Replaces `root` if it divides `x` by a `deviation` that is
/// `sqrt(mean(x^2) + epsilon)`. Other patterns absorb the scale and the bias.
static LogicalResult raiseRowNorm(Operation *root, Value x, Value deviation,
                                  PatternRewriter &rewriter) {
  auto squareRoot = getPrivateOp<SqrtOp>(skipReshape(deviation));
  auto padded = squareRoot
                    ? getPrivateOp<AddOp>(skipReshape(squareRoot.getInput()))
                    : AddOp();
  // The norms keep their statistics in f32.
  if (!padded || elementOf(x).isF64())
    return failure();
  NormLayout layout(rankOf(x), /*overBatch=*/false);
  for (auto [mean, addend] : inEitherOrder(padded)) {
    std::optional<double> epsilon = getSplatValue(addend);
    ReduceSumOp sum = matchMean(mean, layout.normalizedAxes);
    if (!epsilon || !sum || matchSquare(sum.getInput()) != x)
      continue;
    replaceWith(rewriter, root, {sum}, [&](TensorBuilder &b) -> Value {
      Type statistic = typeOf(sum).clone(rewriter.getF32Type());
      Value ones = b.splat(typeOf(x).clone(shapeOf(x).back()), 1);
      if (Value input = matchCentered(x, layout))
        return b
            .create<LayerNormOp>(x.getType(), statistic, statistic, input, ones,
                                 /*bias=*/Value(), *epsilon)
            .getResult();
      return b.create<RmsNormOp>(x.getType(), statistic, x, ones, *epsilon)
          .getResult();
    });
    return success();
  }
  return failure();
}

/// The source of `value`, if that has an element for each row, or null.
static Value matchPerRow(Value value) {
  return rankOf(value) > 0 && value.hasOneUse()
             ? matchSpreadOver(value, axisRange(0, rankOf(value) - 1))
             : Value();
}

static LogicalResult raiseQuotient(DivOp root, PatternRewriter &rewriter) {
  Value deviation = matchPerRow(root.getRhs());
  return deviation ? raiseRowNorm(root, root.getLhs(), deviation, rewriter)
                   : failure();
}

static LogicalResult raiseProduct(MulOp root, PatternRewriter &rewriter) {
  for (auto [x, factor] : inEitherOrder(root)) {
    Value inverse = matchPerRow(factor);
    auto quotient = inverse ? getPrivateOp<DivOp>(inverse) : DivOp();
    if (quotient && getSplatValue(quotient.getLhs()) == 1)
      return raiseRowNorm(root, x, quotient.getRhs(), rewriter);
  }
  return failure();
}

/// Given its input's own statistics, a frozen norm is a batch norm.
static LogicalResult raiseBatchNorm(FrozenNormOp root,
                                    PatternRewriter &rewriter) {
  Value x = root.getInput();
  NormLayout layout = root.getLayout();
  ReduceSumOp sum = matchMean(root.getMean(), layout.normalizedAxes);
  ReduceSumOp squares = matchMean(root.getVariance(), layout.normalizedAxes);
  if (!sum || !squares || sum.getInput() != x ||
      matchCentered(matchSquare(squares.getInput()), layout) != x)
    return failure();
  replaceWith(rewriter, root, {sum, squares}, [&](TensorBuilder &b) {
    Type statistic = root.getMean().getType();
    return b
        .create<BatchNormOp>(root.getType(), statistic, statistic, x,
                             root.getScale(), root.getBias(), root.getEpsilon())
        .getResult();
  });
  return success();
}

void raising::populateNormPatterns(RewritePatternSet &patterns) {
  patterns.add(raiseQuotient);
  patterns.add(raiseProduct);
  patterns.add(raiseBatchNorm);
}
