// The precision interface for linalg. An op accumulates in the type of its
// `outs`, so one that reads them keeps its results' types.

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "Precision/Upstream/Models.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tuner;
using namespace tuner::upstream;
using linalg::LinalgOp;

/// Gives each result a destination of its type.
static void updateDestinations(LinalgOp op, OpBuilder &builder) {
  builder.setInsertionPoint(op);
  for (auto [use, result] :
       llvm::zip_equal(op.getDpsInitsMutable(), op->getResults())) {
    Value old = use.get();
    auto type = cast<RankedTensorType>(result.getType());
    if (old.getType() == type)
      continue;
    SmallVector<Value> sizes;
    for (int64_t axis = 0; axis < type.getRank(); ++axis)
      if (type.isDynamicDim(axis))
        sizes.push_back(
            builder.createOrFold<tensor::DimOp>(op.getLoc(), old, axis));
    use.set(tensor::EmptyOp::create(builder, op.getLoc(), type, sizes));
    if (auto empty = old.getDefiningOp<tensor::EmptyOp>();
        empty && empty->use_empty())
      empty.erase();
  }
}

static bool multipliesAndAdds(LinalgOp op) {
  return linalg::detail::isContractionBody(
      *op.getBlock(), [](Operation *product, Operation *sum) {
        return isa<arith::MulFOp>(product) && isa<arith::AddFOp>(sum);
      });
}

/// A product of each row with itself, as in a norm, is none.
static bool isContraction(LinalgOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      !multipliesAndAdds(op))
    return false;
  FailureOr<linalg::ContractionDimensions> axes = inferContractionDims(op);
  return (succeeded(axes) && !axes->k.empty() &&
          axes->m.size() + axes->n.size() > 0) ||
         isaConvolutionOpInterface(op);
}

namespace {

struct Structured : Behaviour {
  /// A destination that is written only in part is data, even if it is not
  /// read.
  static OperandUse getUse(Operation *op, unsigned index) {
    auto structured = cast<LinalgOp>(op);
    OpOperand *use = &op->getOpOperand(index);
    return !structured.hasPureTensorSemantics() ||
                   structured.payloadUsesValueFromOperand(use) ||
                   (structured.isDpsInit(use) &&
                    !structured.getMatchingIndexingMap(use).isPermutation())
               ? OperandUse::Data
               : OperandUse::Shape;
  }
  static bool takesNarrow(Operation *op, unsigned index) {
    auto structured = cast<LinalgOp>(op);
    // A named op would multiply in its accumulator's type.
    return structured.hasPureTensorSemantics() &&
           structured.isDpsInput(&op->getOpOperand(index)) &&
           (structured.getNumReductionLoops() == 0 ||
            getElementTypeOrSelf(op->getResult(0)).isF32());
  }
  static bool makesNarrow(Operation *op, unsigned index) {
    return getUse(op, cast<LinalgOp>(op).getNumDpsInputs() + index) ==
           OperandUse::Shape;
  }
};

/// The body stays f32, between casts.
struct WideBody : Structured {
  static void refine(Operation *op, PrecisionTraits &traits) {
    auto structured = cast<LinalgOp>(op);
    if (traits.precisionClass != PrecisionClass::ScalarBody ||
        structured.getNumReductionLoops() == 0)
      return;
    if (isContraction(structured))
      traits = kContracts;
    else if (llvm::any_of(structured.getBlock()->back().getOperands(),
                          [](Value last) {
                            return last.getDefiningOp<arith::AddFOp>();
                          }))
      traits.arithmetic = Arithmetic::Sums;
  }
  static void update(Operation *op, OpBuilder &builder) {
    updateDestinations(cast<LinalgOp>(op), builder);
    Block &body = op->getRegion(0).front();
    builder.setInsertionPointToStart(&body);
    for (auto [scalar, operand] :
         llvm::zip_equal(body.getArguments(), op->getOperands())) {
      Type before = scalar.getType();
      scalar.setType(getElementTypeOrSelf(operand));
      if (before == scalar.getType() || scalar.use_empty())
        continue;
      auto wide = arith::ExtFOp::create(builder, op->getLoc(), before, scalar);
      scalar.replaceAllUsesExcept(wide, wide);
    }
    builder.setInsertionPoint(&body.back());
    for (auto [yielded, result] :
         llvm::zip_equal(body.back().getOpOperands(), op->getResults()))
      if (Type element = getElementTypeOrSelf(result);
          yielded.get().getType() != element)
        yielded.set(arith::TruncFOp::create(builder, op->getLoc(), element,
                                            yielded.get()));
  }
};

/// The op's name says what the body is, for any types.
struct NamedBody : Structured {
  static void update(Operation *op, OpBuilder &builder) {
    auto structured = cast<LinalgOp>(op);
    updateDestinations(structured, builder);
    Block &body = *structured.getBlock();
    body.clear();
    for (auto [scalar, operand] :
         llvm::zip_equal(body.getArguments(), op->getOperands()))
      scalar.setType(getElementTypeOrSelf(operand));
    auto inner = ImplicitLocOpBuilder::atBlockEnd(op->getLoc(), &body);
    structured.getRegionBuilder()(inner, body, op->getAttrs(), {});
  }
};

/// As the op of its kind's name.
struct ByKind : NamedBody {
  static void refine(Operation *op, PrecisionTraits &traits) {
    linalg::ElementwiseKind kind = cast<linalg::ElementwiseOp>(op).getKind();
    using enum linalg::ElementwiseKind;
    if (kind == add || kind == sub)
      traits = kAdds;
    else if (kind == mul)
      traits = kMultiplies;
    else if (kind == abs || kind == negf || kind == select)
      traits = kMoves;
    else if (kind == max_signed || kind == min_signed)
      traits = kClamps;
    else if (kind == tanh || kind == erf)
      traits = kBounded;
    else if (kind == div)
      traits = kDivides;
    else if (kind == exp || kind == powf || kind == square)
      traits = kRaises;
    else if (kind == floor || kind == ceil || kind == round)
      traits = kPeriodic;
  }
};

} // namespace

static void attachContractions(MLIRContext *context) {
  using namespace linalg;
  Attach<kContracts, WideBody>::to<
      MatmulOp, BatchMatmulOp, BatchReduceMatmulOp, ContractOp, DotOp, MatvecOp,
      VecmatOp, BatchMatvecOp, BatchVecmatOp, Mmt4DOp, BatchMmt4DOp, Conv1DOp,
      Conv1DNcwFcwOp, Conv1DNwcWcfOp, Conv2DOp, Conv2DNchwFchwOp,
      Conv2DNhwcFhwcOp, Conv2DNhwcHwcfOp, Conv2DNgchwFgchwOp,
      Conv2DNgchwGfchwOp, Conv2DNhwgcGfhwcOp, Conv3DOp, Conv3DNcdhwFcdhwOp,
      Conv3DNdhwcDhwcfOp, DepthwiseConv1DNcwCwOp, DepthwiseConv1DNwcWcOp,
      DepthwiseConv1DNwcWcmOp, DepthwiseConv2DNchwChwOp,
      DepthwiseConv2DNhwcHwcOp, DepthwiseConv2DNhwcHwcmOp,
      DepthwiseConv3DNcdhwCdhwOp, DepthwiseConv3DNdhwcDhwcOp,
      DepthwiseConv3DNdhwcDhwcmOp>(context);
}

static void attachToLinalg(MLIRContext *context, linalg::LinalgDialect *) {
  using namespace linalg;
  attachContractions(context);
  constexpr PrecisionTraits kRunsBody = getTraits(
      PrecisionClass::ScalarBody, Arithmetic::Moves, PrecisionList::Gray);
  Attach<kRunsBody, WideBody>::to<GenericOp, MapOp, ReduceOp, PoolingNchwMaxOp,
                                  PoolingNchwSumOp, PoolingNhwcMaxOp,
                                  PoolingNhwcMinOp, PoolingNhwcSumOp>(context);
  Attach<kMoves, NamedBody>::to<AbsOp, BroadcastOp, CopyOp, FillOp, NegFOp,
                                SelectOp, TransposeOp>(context);
  Attach<kClamps, NamedBody>::to<MaxOp, MinOp>(context);
  Attach<kAdds, NamedBody>::to<AddOp, SubOp>(context);
  Attach<kMultiplies, NamedBody>::to<MulOp>(context);
  Attach<kBounded, NamedBody>::to<ErfOp, TanhOp>(context);
  Attach<kDivides, NamedBody>::to<DivOp>(context);
  Attach<kRaises, NamedBody>::to<ExpOp, PowFOp, SquareOp>(context);
  Attach<kSensitive, NamedBody>::to<LogOp, ReciprocalOp, RsqrtOp, SqrtOp>(
      context);
  Attach<kPeriodic, NamedBody>::to<CeilOp, FloorOp, RoundOp>(context);
  Attach<kSensitive, ByKind>::to<ElementwiseOp>(context);
}

void upstream::addLinalgModels(DialectRegistry &registry) {
  registry.addExtension(attachToLinalg);
}
