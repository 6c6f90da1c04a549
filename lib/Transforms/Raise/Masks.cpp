#include "Transforms/Raise/Masks.h"

#include "mlir/IR/Matchers.h"

using namespace tuner;
using namespace tuner::raising;
using Shown = MaskAnalysis::Shown;

constexpr int64_t kQueryAxis = 2;
constexpr int64_t kKeyAxis = 3;

/// How deep conjunctions and sums are taken apart.
constexpr int kMaxDepth = 6;

//===----------------------------------------------------------------------===//
// MaskAnalysis
//===----------------------------------------------------------------------===//

static int64_t getPosition(ArrayRef<int64_t> shape, int64_t axis,
                           int64_t index) {
  return (axis == kKeyAxis ? index : index / shape[kKeyAxis]) % shape[axis];
}

namespace {

/// One side of a comparison of integers, without its broadcast.
struct Side {
  /// The number `c`, if each element is `c` plus its position on `axis`.
  std::optional<int64_t> findOffset(int64_t axis, int64_t length) const {
    ArrayRef<int64_t> elements = values.getIntegers();
    if (shape[axis] != length || !std::in_range<int32_t>(elements[0]))
      return std::nullopt;
    for (int64_t index : llvm::seq(values.size()))
      if (elements[index] != elements[0] + getPosition(shape, axis, index))
        return std::nullopt;
    return elements[0];
  }

  Shape shape;
  HostTensor values;
};

} // namespace

static std::optional<Side> evaluateSide(Value value, ArrayRef<int64_t> frame) {
  Spread side(value, frame);
  if (SplatElementsAttr splat; matchPattern(side.source, m_Constant(&splat)))
    return Side{Shape(frame.size(), 1),
                HostTensor(splat.resizeSplat(splat.getType().clone({1})))};
  if (std::optional<HostTensor> values = evaluate(side.source))
    return Side{side.shape, std::move(*values)};
  return std::nullopt;
}

/// Judges a comparison by its sides, which are far smaller than its result if
/// one runs over the queries and the other over the keys.
static std::optional<Shown> classifyComparison(const Spread &mask,
                                               bool isNegated) {
  auto op = mask.source.getDefiningOp<CompareOp>();
  if (!op || holdsFloats(op.getLhs()))
    return std::nullopt;
  std::optional<Side> lhs = evaluateSide(op.getLhs(), mask.shape);
  std::optional<Side> rhs = evaluateSide(op.getRhs(), mask.shape);
  if (!lhs || !rhs)
    return Shown::Unknown;
  if (isNegated)
    std::swap(lhs, rhs);
  auto [lhsLeast, lhsMost] = std::ranges::minmax(lhs->values.getIntegers());
  auto [rhsLeast, rhsMost] = std::ranges::minmax(rhs->values.getIntegers());

  Predicate predicate = op.getPredicate();
  if (predicate == Predicate::Equal || predicate == Predicate::NotEqual) {
    if ((predicate == Predicate::Equal) != isNegated &&
        llvm::all_equal({lhsLeast, lhsMost, rhsLeast, rhsMost}))
      return Shown::All;
    return std::nullopt;
  }
  bool isStrict = (predicate == Predicate::Less) != isNegated;
  if (isStrict ? lhsMost < rhsLeast : lhsMost <= rhsLeast)
    return Shown::All;
  std::optional<int64_t> key = lhs->findOffset(kKeyAxis, mask.shape[kKeyAxis]);
  std::optional<int64_t> query =
      rhs->findOffset(kQueryAxis, mask.shape[kQueryAxis]);
  if (!key || !query)
    return std::nullopt;
  return *key + (isStrict ? 1 : 0) == *query ? Shown::Past : Shown::Unknown;
}

static MaskAnalysis::Answer classifyElements(const Spread &tensor,
                                             bool isNegated) {
  std::optional<HostTensor> values = evaluate(tensor.source);
  if (!values)
    return {};
  bool showsAll = true;
  bool showsPast = true;
  bool isAbsolute = true;
  for (int64_t index : llvm::seq(values->size())) {
    double value = values->getReal(index);
    bool isShown = (value != 0) != isNegated;
    if (values->holdsFloats()) {
      isShown = value == 0;
      if (!isShown && !hidesKey(value))
        return {};
      isAbsolute &= isShown || std::isinf(value);
    }
    showsAll &= isShown;
    showsPast &= isShown == (getPosition(tensor.shape, kKeyAxis, index) <=
                             getPosition(tensor.shape, kQueryAxis, index));
  }
  if (showsAll)
    return {Shown::All};
  return {showsPast ? Shown::Past : Shown::Unknown, isAbsolute};
}

MaskAnalysis::Answer MaskAnalysis::classify(const Spread &tensor,
                                            bool isNegated) {
  if (getSplatValue(tensor.source) ==
      (holdsFloats(tensor.source) || isNegated ? 0 : 1))
    return {Shown::All};
  auto [entry, isNew] = answers.try_emplace(
      {tensor.source, typeOf(tensor.source).clone(tensor.shape), isNegated});
  if (isNew) {
    std::optional<Shown> shown = classifyComparison(tensor, isNegated);
    entry->second =
        shown ? Answer{*shown} : classifyElements(tensor, isNegated);
  }
  return entry->second;
}

//===----------------------------------------------------------------------===//
// ScoreModifiers
//===----------------------------------------------------------------------===//

MaskAnalysis::Answer ScoreModifiers::classify(const Spread &tensor,
                                              bool isNegated) {
  MaskAnalysis::Answer answer = analysis.classify(tensor, isNegated);
  // A triangle that is repeated along queries or keys is none.
  if (answer.shown == Shown::Past &&
      ArrayRef(tensor.shape).take_back(2) != ArrayRef(scores).take_back(2))
    return {};
  return answer;
}

void ScoreModifiers::split(const Spread &mask, bool isNegated,
                           Conjunction &terms, int depth) {
  Operation *op = mask.source.getDefiningOp();
  if (op && depth > 0 &&
      (isa<NotOp>(op) || (isNegated ? isa<OrOp>(op) : isa<AndOp>(op)))) {
    for (Value operand : op->getOperands())
      split(Spread(operand, mask.shape), isNegated != isa<NotOp>(op), terms,
            depth - 1);
    return;
  }
  Shown shown = classify(mask, isNegated).shown;
  if (shown == Shown::Past)
    terms.isCausal = true;
  else if (shown == Shown::Unknown)
    terms.others.push_back({mask, isNegated});
}

void ScoreModifiers::addMask(Value mask, ArrayRef<int64_t> frame,
                             bool isNegated, double fill) {
  split(Spread(mask, frame), isNegated, std::isinf(fill) ? definite : finite,
        kMaxDepth);
}

/// Takes a bias that selects between 0 and a number that hides a key.
bool ScoreModifiers::splitSelection(const Spread &bias, double factor) {
  auto select = bias.source.getDefiningOp<SelectOp>();
  if (!select)
    return false;
  bool isNegated = getSplatValue(select.getOnFalse()) == 0;
  std::optional<double> fill =
      getSplatValue(isNegated ? select.getOnTrue() : select.getOnFalse());
  if ((!isNegated && getSplatValue(select.getOnTrue()) != 0) || !fill ||
      !hidesKey(*fill * factor))
    return false;
  Conjunction terms;
  split(Spread(select.getCondition(), bias.shape), isNegated,
        std::isinf(*fill) ? definite : terms, kMaxDepth);
  if (terms.isCausal || !terms.others.empty())
    addends.push_back({bias, factor, /*isCausal=*/terms.others.empty()});
  return true;
}

void ScoreModifiers::splitBias(const Spread &bias, double factor, int depth) {
  if (auto sum = bias.source.getDefiningOp<AddOp>(); sum && depth > 0) {
    for (Value operand : sum->getOperands())
      splitBias(Spread(operand, bias.shape), factor, depth - 1);
    return;
  }
  if (splitSelection(bias, factor))
    return;
  auto [shown, isAbsolute] = classify(bias, /*isNegated=*/false);
  if (shown == Shown::Past && isAbsolute)
    definite.isCausal = true;
  else if (shown != Shown::All)
    addends.push_back(
        {bias, factor, /*isCausal=*/shown == Shown::Past && factor >= 1});
}

void ScoreModifiers::addBias(Value bias, ArrayRef<int64_t> frame,
                             double factor) {
  splitBias(Spread(bias, frame), factor, kMaxDepth);
}

/// Whether `bias` is looked up in a parameter, as one for relative positions
/// is. Like the scores, such a bias is taken to be too small to hide a key.
static bool isLearned(Value bias) {
  while (isa_and_nonnull<ReshapeOp, TransposeOp, SliceOp, BroadcastOp>(
      bias.getDefiningOp()))
    bias = bias.getDefiningOp()->getOperand(0);
  auto gather = bias.getDefiningOp<GatherOp>();
  return gather && gather.getInput().getDefiningOp<ReadOp>();
}

LogicalResult ScoreModifiers::resolve(bool zeroesEmptyRows) {
  if (!finite.others.empty() || (!zeroesEmptyRows && !definite.others.empty()))
    return failure();
  // A finite penalty hides the future only if nothing else can hide the past.
  bool keepsPast =
      definite.others.empty() && llvm::all_of(addends, [](const Addend &each) {
        return each.isCausal || isLearned(each.tensor.source);
      });
  if (!keepsPast)
    return failure(finite.isCausal);
  size_t count = addends.size();
  llvm::erase_if(addends, [](const Addend &each) { return each.isCausal; });
  definite.isCausal |= finite.isCausal || addends.size() < count;
  return success();
}

/// Combines two tensors of four axes, at the smallest shape that holds both.
template <typename Op>
static Value combine(TensorBuilder &b, Value lhs, Value rhs) {
  if (!lhs)
    return rhs;
  Shape shape;
  for (auto [left, right] : llvm::zip_equal(shapeOf(lhs), shapeOf(rhs)))
    shape.push_back(std::max(left, right));
  lhs = b.broadcast(lhs, shape);
  return b.apply<Op>(lhs, b.broadcast(rhs, shape));
}

Value ScoreModifiers::buildBias(TensorBuilder &b) const {
  Value bias;
  for (const Addend &addend : addends) {
    Value term = b.reshape(addend.tensor.source, addend.tensor.shape);
    bias = combine<AddOp>(b, bias, b.mul(term, addend.factor));
  }
  return bias;
}

Value ScoreModifiers::buildMask(TensorBuilder &b) const {
  Value mask;
  for (const auto &[tensor, isNegated] : definite.others) {
    Value term = b.reshape(tensor.source, tensor.shape);
    mask = combine<AndOp>(b, mask, isNegated ? b.apply<NotOp>(term) : term);
  }
  return mask;
}
