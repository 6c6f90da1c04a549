// Raises GELU and SiLU, however their products are grouped.

#include "Transforms/Raise/Matching.h"
#include "Transforms/Raise/Patterns.h"

#include <numbers>

using namespace tuner;
using namespace tuner::raising;

/// How deep the expressions below are searched.
constexpr int kMaxDepth = 6;

namespace {

struct Product {
  explicit Product(MulOp root) {
    for (Value operand : root->getOperands())
      include(operand, kMaxDepth);
  }

  void include(Value value, int depth) {
    if (std::optional<double> number = getSplatValue(value)) {
      coefficient *= *number;
      return;
    }
    if (depth > 0 && value.hasOneUse()) {
      if (std::optional<Scaled> scaled = matchScaled(value)) {
        coefficient *= scaled->factor;
        return include(scaled->value, depth - 1);
      }
      if (auto product = value.getDefiningOp<MulOp>()) {
        include(product.getLhs(), depth - 1);
        return include(product.getRhs(), depth - 1);
      }
    }
    factors.push_back(value);
  }

  double coefficient = 1;
  SmallVector<Value> factors;
};

/// The coefficients of `1`, `x`, `x^2` and `x^3`.
using Cubic = std::array<double, 4>;

} // namespace

static std::optional<Cubic> multiply(const Cubic &lhs, const Cubic &rhs) {
  Cubic product{};
  for (auto [i, left] : llvm::enumerate(lhs)) {
    for (auto [j, right] : llvm::enumerate(rhs)) {
      if (i + j < product.size())
        product[i + j] += left * right;
      else if (left * right != 0)
        return std::nullopt;
    }
  }
  return product;
}

/// Expands `value` as a polynomial in `x`.
static std::optional<Cubic> expand(Value value, Value x, int depth) {
  if (value == x)
    return Cubic{0, 1};
  if (std::optional<double> number = getSplatValue(value))
    return Cubic{*number};
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !isa_and_nonnull<AddOp, MulOp, DivOp, PowOp>(op))
    return std::nullopt;
  std::optional<Cubic> lhs = expand(op->getOperand(0), x, depth - 1);
  std::optional<Cubic> rhs = expand(op->getOperand(1), x, depth - 1);
  if (!lhs || !rhs)
    return std::nullopt;
  if (isa<MulOp>(op))
    return multiply(*lhs, *rhs);
  if (isa<AddOp>(op)) {
    for (auto [sum, term] : llvm::zip_equal(*lhs, *rhs))
      sum += term;
    return lhs;
  }
  std::optional<double> number = getSplatValue(op->getOperand(1));
  if (isa<DivOp>(op) && number)
    return multiply(*lhs, {1 / *number});
  if (isa<PowOp>(op) && op->getOperand(0) == x && number == 3)
    return Cubic{0, 0, 0, 1};
  return std::nullopt;
}

/// Matches `1 + erf(x / sqrt(2))` or its approximation, and returns the `erf`
/// or the `tanh`.
static Operation *matchGeluGate(Value gate, Value x) {
  using std::numbers::sqrt2;
  constexpr double kSlope = sqrt2 * std::numbers::inv_sqrtpi;
  constexpr Cubic kExact = {0, 1 / sqrt2};
  constexpr Cubic kApproximate = {0, kSlope, 0, kSlope * 0.044715};
  auto sum = getPrivateOp<AddOp>(gate);
  if (!sum)
    return nullptr;
  for (auto [term, one] : inEitherOrder(sum)) {
    Operation *curve = term.getDefiningOp();
    if (!isa_and_nonnull<ErfOp, TanhOp>(curve) || !term.hasOneUse() ||
        getSplatValue(one) != 1)
      continue;
    std::optional<Cubic> argument = expand(curve->getOperand(0), x, kMaxDepth);
    if (argument &&
        llvm::all_of_zip(*argument, isa<ErfOp>(curve) ? kExact : kApproximate,
                         isClose))
      return curve;
  }
  return nullptr;
}

static LogicalResult raiseActivation(MulOp root, PatternRewriter &rewriter) {
  if (!holdsFloats(root))
    return failure();
  Product product(root);
  if (product.factors.size() != 2)
    return failure();
  for (int first : {0, 1}) {
    Value x = product.factors[first];
    Value gate = product.factors[1 - first];
    if (auto sigmoid = getPrivateOp<SigmoidOp>(gate);
        sigmoid && sigmoid.getInput() == x && product.coefficient == 1) {
      replaceWith(rewriter, root, {sigmoid},
                  [&](TensorBuilder &b) { return b.apply<SiluOp>(x); });
      return success();
    }
    if (Operation *curve = matchGeluGate(gate, x);
        curve && product.coefficient == 0.5) {
      replaceWith(rewriter, root, curve, [&](TensorBuilder &b) {
        return b.apply<GeluOp>(x, /*approximate=*/isa<TanhOp>(curve));
      });
      return success();
    }
  }
  return failure();
}

void raising::populateActivationPatterns(RewritePatternSet &patterns) {
  patterns.add(raiseActivation);
}
