// Raises `softmax(query key') value`, with what exporters put in between.

#include "Transforms/Raise/Masks.h"
#include "Transforms/Raise/Patterns.h"

using namespace tuner;
using namespace tuner::raising;

/// The most ops between the product of queries and keys and the softmax.
constexpr int kMaxScoreOps = 8;

/// Between `[B, H, S, D]` and `[B, S, H, D]`.
constexpr std::array<int64_t, 4> kSwapHeads = {0, 2, 1, 3};

//===----------------------------------------------------------------------===//
// Building the op
//===----------------------------------------------------------------------===//

namespace {

/// Keys or values in which each head is repeated several times in a row.
struct RepeatedHeads {
  /// Takes `[B, T, H, D]`.
  explicit RepeatedHeads(Value heads);

  /// Returns `[B, T, H / copies, D]`.
  Value buildDistinct(TensorBuilder &b) const;

  Value source;
  int64_t copies = 1;
  /// The source's shape as four axes, and whether they are `[B, G, T, D]`.
  Shape shape;
  bool isSwapped = false;
};

} // namespace

RepeatedHeads::RepeatedHeads(Value heads) : source(heads) {
  if (auto swap = heads.getDefiningOp<TransposeOp>();
      swap && swap.getPermutation() == ArrayRef(kSwapHeads)) {
    isSwapped = true;
    heads = swap.getInput();
  }
  shape.assign(shapeOf(heads).begin(), shapeOf(heads).end());
  int64_t axis = isSwapped ? 1 : 2;
  int64_t headSize = llvm::product_of(ArrayRef(shape).drop_front(axis + 1));
  if (auto reshape = heads.getDefiningOp<ReshapeOp>())
    heads = reshape.getInput();

  // One axis must be a broadcast, with exactly one head's elements after it.
  Spread spread(heads);
  ArrayRef<int64_t> full = shapeOf(heads);
  auto [size, own] = std::ranges::mismatch(full, spread.shape);
  if (size == full.end() || shape[axis] % *size != 0 ||
      countElements(spread.source) * *size != countElements(heads) ||
      llvm::product_of(ArrayRef(size + 1, full.end())) != headSize)
    return;
  source = spread.source;
  copies = *size;
  shape[axis] /= copies;
}

Value RepeatedHeads::buildDistinct(TensorBuilder &b) const {
  Value heads = b.reshape(source, shape);
  return isSwapped ? b.transpose(heads, kSwapHeads) : heads;
}

/// Takes and returns `[B, S, H, D]`.
static Value buildAttention(TensorBuilder &b, Value query, Value key,
                            Value value, double scale,
                            const ScoreModifiers &modifiers, Type element) {
  RepeatedHeads keys(key);
  RepeatedHeads values(value);
  if (keys.copies > 1 && keys.copies == values.copies) {
    key = keys.buildDistinct(b);
    value = values.buildDistinct(b);
  }
  Value bias = modifiers.buildBias(b);
  Value mask = modifiers.buildMask(b);
  ArrayRef<int64_t> shape = shapeOf(query);
  return b
      .create<AttentionOp>(
          RankedTensorType::get(replaceAxis(shape, 3, shapeOf(value)[3]),
                                element),
          RankedTensorType::get({shape[0], shape[2], shape[1]},
                                b.getBuilder().getF32Type()),
          query, key, value, bias, mask, scale, modifiers.isCausal())
      .getResult();
}

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

static bool isBatched(MatmulOp op) {
  return op && !op.getBias() && (rankOf(op) == 3 || rankOf(op) == 4) &&
         rankOf(op.getRhs()) == rankOf(op) && countElements(op) > 0 &&
         op.getDepth() > 0 && !elementOf(op).isF64() &&
         elementOf(op.getLhs()) == elementOf(op);
}

/// Matches `isnan(p) ? 0 : p`, which zeroes the rows without keys, and returns
/// `p`, or null.
static Value matchGuard(Value value) {
  auto select = getPrivateOp<SelectOp>(value);
  if (!select || getSplatValue(select.getOnTrue()) != 0)
    return {};
  Value weights = select.getOnFalse();
  auto test = getPrivateOp<CompareOp>(select.getCondition());
  return test && test.getPredicate() == Predicate::NotEqual &&
                 test.getLhs() == weights && test.getRhs() == weights &&
                 weights.hasNUses(3)
             ? weights
             : Value();
}

static bool isScale(double factor) {
  return factor > 0 && std::isnormal(static_cast<float>(factor));
}

/// Follows the scores back to their product, and lists the way, from the
/// product on, by the operands that carry them.
static MatmulOp traceScores(Value scores, SmallVectorImpl<OpOperand *> &way,
                            int depth) {
  Operation *op = scores.hasOneUse() ? scores.getDefiningOp() : nullptr;
  if (auto product = dyn_cast_or_null<MatmulOp>(op))
    return isBatched(product) ? product : nullptr;
  if (!op || depth == 0)
    return {};
  auto carries = [&](OpOperand &operand) {
    if (isa<SelectOp>(op))
      return operand.getOperandNumber() > 0 &&
             hidesKey(
                 getSplatValue(op->getOperand(3 - operand.getOperandNumber()))
                     .value_or(0));
    if (std::optional<Scaled> scaled = matchScaled(scores))
      return scaled->value == operand.get() && isScale(scaled->factor);
    return isa<AddOp>(op);
  };
  for (OpOperand &operand : op->getOpOperands()) {
    if (!carries(operand))
      continue;
    if (MatmulOp product = traceScores(operand.get(), way, depth - 1)) {
      way.push_back(&operand);
      return product;
    }
  }
  return {};
}

/// Adds the biases and masks on `way`, and returns what it scales the product
/// by, or nothing if it scales a mask down so far that it no longer hides.
static std::optional<double> collectModifiers(ArrayRef<OpOperand *> way,
                                              ArrayRef<int64_t> frame,
                                              ScoreModifiers &modifiers) {
  double factor = 1;
  for (OpOperand *scores : llvm::reverse(way)) {
    Operation *op = scores->getOwner();
    unsigned index = scores->getOperandNumber();
    if (std::optional<Scaled> scaled = matchScaled(op->getResult(0))) {
      factor *= scaled->factor;
    } else if (isa<AddOp>(op)) {
      modifiers.addBias(op->getOperand(1 - index), frame, factor);
    } else {
      double fill =
          getSplatValue(op->getOperand(3 - index)).value_or(0) * factor;
      if (!hidesKey(fill))
        return std::nullopt;
      modifiers.addMask(op->getOperand(0), frame, /*isNegated=*/index == 2,
                        fill);
    }
  }
  return factor;
}

/// Moves the numbers that `operand` is multiplied by into `scale`.
static Value takeScales(Value operand, double &scale) {
  while (std::optional<Scaled> scaled = matchScaled(operand)) {
    if (!isScale(scale * scaled->factor))
      break;
    scale *= scaled->factor;
    operand = scaled->value;
  }
  return operand;
}

/// Turns `[B, H, S, D]` or `[B, S, D]`, whose last two axes may be the other
/// way round, into `[B, S, H, D]`.
static Value splitHeads(TensorBuilder &b, Value operand, bool isTransposed) {
  if (rankOf(operand) == 4)
    return b.transpose(operand, isTransposed
                                    ? std::array<int64_t, 4>{0, 3, 1, 2}
                                    : kSwapHeads);
  if (isTransposed)
    operand = b.transpose(operand, {0, 2, 1});
  ArrayRef<int64_t> shape = shapeOf(operand);
  return b.reshape(operand, {shape[0], shape[1], 1, shape[2]});
}

static bool raiseProduct(MatmulOp root, MaskAnalysis &analysis,
                         RewriterBase &rewriter) {
  if (!isBatched(root) || root.getTransposeLhs())
    return false;
  Value guarded = matchGuard(root.getLhs());
  auto softmax = guarded ? guarded.getDefiningOp<SoftmaxOp>()
                         : getPrivateOp<SoftmaxOp>(root.getLhs());
  if (!softmax || softmax.getAxis() != rankOf(root) - 1)
    return false;
  SmallVector<OpOperand *> way;
  MatmulOp product = traceScores(softmax.getInput(), way, kMaxScoreOps);
  if (!product || elementOf(product) != elementOf(root))
    return false;

  Shape frame(shapeOf(product));
  if (frame.size() == 3)
    frame.insert(frame.begin() + 1, 1);
  ScoreModifiers modifiers(analysis, frame);
  double scale = collectModifiers(way, frame, modifiers).value_or(0);
  if (!isScale(scale) ||
      failed(modifiers.resolve(/*zeroesEmptyRows=*/guarded != nullptr)))
    return false;

  replaceWith(rewriter, root, {softmax, product}, [&](TensorBuilder &b) {
    Value query = splitHeads(b, takeScales(product.getLhs(), scale),
                             product.getTransposeLhs());
    Value key = splitHeads(b, takeScales(product.getRhs(), scale),
                           !product.getTransposeRhs());
    Value value = splitHeads(b, root.getRhs(), root.getTransposeRhs());
    Value result =
        buildAttention(b, query, key, value, scale, modifiers, elementOf(root));
    return rankOf(root) == 4 ? b.transpose(result, kSwapHeads)
                             : b.reshape(result, shapeOf(root));
  });
  return true;
}

static bool simplify(AttentionOp op, MaskAnalysis &analysis,
                     RewriterBase &rewriter) {
  if (!op.getLogsumexp().use_empty() || countElements(op.getQuery()) == 0 ||
      countElements(op.getKey()) == 0 || countElements(op.getValue()) == 0)
    return false;
  Shape scores(shapeOf(op.getLogsumexp()));
  scores.push_back(shapeOf(op.getKey())[1]);
  ScoreModifiers modifiers(analysis, scores);
  if (op.getCausal())
    modifiers.addCausal();
  if (Value bias = op.getBias())
    modifiers.addBias(bias, shapeOf(bias));
  if (Value mask = op.getMask())
    modifiers.addMask(mask, shapeOf(mask));
  if (failed(modifiers.resolve(/*zeroesEmptyRows=*/true)))
    return false;
  replaceWith(rewriter, op, {}, [&](TensorBuilder &b) {
    return buildAttention(b, op.getQuery(), op.getKey(), op.getValue(),
                          op.getScale(), modifiers, elementOf(op.getResult()));
  });
  return true;
}

bool raising::raiseAttention(Operation *root) {
  IRRewriter rewriter(root->getContext());
  MaskAnalysis analysis;
  bool isChanged = false;
  root->walk([&](Operation *op) {
    if (auto product = dyn_cast<MatmulOp>(op))
      isChanged |= raiseProduct(product, analysis, rewriter);
    else if (auto attention = dyn_cast<AttentionOp>(op))
      isChanged |= simplify(attention, analysis, rewriter);
  });
  return isChanged;
}
