#include "Analysis/Primitives.h"

#include "Analysis/Materialization.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "tuner/IR/Evaluate.h"
#include "tuner/IR/TensorBuilder.h"

using namespace tuner;

bool tuner::isOpaque(Operation *op) {
  return !isa_and_present<TunerDialect>(op->getDialect()) &&
         !isa<DecomposableOpInterface>(op);
}

/// A power with a small constant exponent, without the library's slow call.
static Value expandPower(TensorBuilder &b, PowOp op) {
  constexpr double kMaxExponent = 4;
  std::optional<double> exponent = getSplatValue(op.getRhs());
  if (!exponent)
    return {};
  double magnitude = std::abs(*exponent);
  bool isRoot = magnitude == 0.5;
  if (!isRoot &&
      (magnitude != std::floor(magnitude) || magnitude > kMaxExponent))
    return {};
  Value base = b.widen(op.getLhs());
  Value power = isRoot ? b.apply<SqrtOp>(base) : b.splatLike(base, 1);
  for (int factors = static_cast<int>(magnitude); factors > 0; --factors)
    power = b.mul(power, base);
  return *exponent < 0 ? b.div(1, power) : power;
}

/// The result of an op that has no elements to work on.
static Value foldEmpty(TensorBuilder &b, Operation *op) {
  if (op->getNumResults() != 1 || isa<ConstantOp>(op))
    return {};
  RankedTensorType type = typeOf(op->getResult(0));
  if (type.getNumElements() == 0)
    return b.constant(DenseElementsAttr::get(type, ArrayRef<Attribute>()));
  if (!isa<ReduceSumOp, ReduceMaxOp>(op) ||
      countElements(op->getOperand(0)) > 0)
    return {};
  return b.splat(type, isa<ReduceSumOp>(op)
                           ? 0
                           : -std::numeric_limits<double>::infinity());
}

/// Whether the runtime takes `tensor`, a 16-bit float, as it is.
static bool takesNarrow(Operation *op, Value tensor, bool isNarrowable,
                        Libraries libraries) {
  return isa<GatherOp>(op) ||
         (isa<ContractionOpInterface>(op) && isNarrowable &&
          (elementOf(tensor).isBF16() || libraries == Libraries::WithFP16));
}

/// Casts around a library call whatever the runtime takes only in f32.
static LogicalResult widenCall(TensorBuilder &b, Operation *op,
                               Libraries libraries) {
  if (isa<ExchangeOp, MeshIndexOp>(op))
    return success();
  if (isOpaque(op))
    return op->emitOpError(
        "cannot be run or costed, since it does not "
        "decompose into tuner's ops; --export-linalg hands it on as it is");
  if (!isa<ContractionOpInterface, MaxPoolOp, MaxPoolGradOp, GatherOp,
           ScatterAddOp, CheckLabelsOp, CumSumOp, TopKOp>(op))
    return op->emitOpError("cannot run on any back end");
  auto isF64 = [](Value tensor) { return elementOf(tensor).isF64(); };
  if (!isa<GatherOp, CumSumOp>(op) && (llvm::any_of(op->getOperands(), isF64) ||
                                       llvm::any_of(op->getResults(), isF64)))
    return op->emitOpError("cannot run in f64");

  auto precision = dyn_cast<PrecisionOpInterface>(op);
  for (OpOperand &use : op->getOpOperands())
    if (!takesNarrow(op, use.get(),
                     precision &&
                         precision.isOperandNarrowable(use.getOperandNumber()),
                     libraries))
      use.set(b.widen(use.get()));

  b.getBuilder().setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    RankedTensorType type = typeOf(result);
    if (type.getElementTypeBitWidth() != 16 ||
        takesNarrow(op, result, true, libraries))
      continue;
    result.setType(type.clone(b.getBuilder().getF32Type()));
    auto narrow = b.create<CastOp>(type, result);
    result.replaceAllUsesExcept(narrow, narrow);
  }
  return success();
}

static void replace(TensorBuilder &b, Operation *op, ValueRange values) {
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
    result.replaceAllUsesWith(b.cast(value, elementOf(result)));
  op->erase();
}

LogicalResult tuner::lowerToPrimitives(SubprogramOp subprogram,
                                       Libraries libraries) {
  IRRewriter rewriter(subprogram.getContext());
  auto forEachOp = [&](auto visit) {
    for (Operation &op : llvm::make_early_inc_range(
             subprogram.getBody().front().without_terminator())) {
      rewriter.setInsertionPoint(&op);
      TensorBuilder b(rewriter, op.getLoc());
      if (failed(visit(b, &op)))
        return failure();
    }
    return success();
  };
  auto legalize = [&](TensorBuilder &b, Operation *op) {
    if (!isFusible(op))
      return widenCall(b, op, libraries);
    Value simpler = foldEmpty(b, op);
    if (auto power = dyn_cast<PowOp>(op); power && !simpler)
      simpler = expandPower(b, power);
    if (simpler)
      replace(b, op, simpler);
    return success();
  };
  decomposeOps(subprogram);
  if (failed(forEachOp(legalize)))
    return failure();

  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, subprogram);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(subprogram.getBody().front())))
    if (isOpTriviallyDead(&op))
      op.erase();
  return success();
}
