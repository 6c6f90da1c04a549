// The precision interface for ops of upstream dialects.

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "tuner/Precision/Interfaces.h"
#include "tuner/Precision/Passes.h"

using namespace tuner;

namespace {

/// A linalg contraction accumulates in the type of its `outs`, so only its
/// inputs may be narrow. Its body widens each element.
template <typename Op>
struct LinalgContraction
    : PrecisionOpInterface::ExternalModel<LinalgContraction<Op>, Op> {
  static PrecisionTraits getPrecisionTraits() {
    return {PrecisionClass::Contraction, Arithmetic::Other,
            PrecisionList::White, PrecisionList::White};
  }

  bool isOperandNarrowable(Operation *op, unsigned index) const {
    auto contraction = cast<Op>(op);
    return contraction.hasPureTensorSemantics() &&
           contraction.isDpsInput(&op->getOpOperand(index));
  }

  bool isResultNarrowable(Operation *, unsigned) const { return false; }

  void updateAfterRetyping(Operation *op, OpBuilder &builder) const {
    Block &body = op->getRegion(0).front();
    builder.setInsertionPointToStart(&body);
    for (auto [scalar, operand] :
         llvm::zip_equal(body.getArguments(), op->getOperands())) {
      Type before = scalar.getType();
      if (before == getElementTypeOrSelf(operand))
        continue;
      scalar.setType(getElementTypeOrSelf(operand));
      auto wide = arith::ExtFOp::create(builder, op->getLoc(), before, scalar);
      scalar.replaceAllUsesExcept(wide, wide);
    }
  }
};

template <typename Op>
struct ArithCast : PrecisionOpInterface::ExternalModel<ArithCast<Op>, Op> {
  static PrecisionTraits getPrecisionTraits() {
    return {PrecisionClass::Cast, Arithmetic::Moves, PrecisionList::Gray,
            PrecisionList::Gray};
  }

  /// A cast that rounds in a way of its own cannot be shared.
  bool isOperandNarrowable(Operation *op, unsigned) const {
    auto truncation = dyn_cast<arith::TruncFOp>(op);
    return !truncation || !truncation.getRoundingmode();
  }
};

template <typename Op, Arithmetic kArithmetic, PrecisionList kList>
struct Follower
    : PrecisionOpInterface::ExternalModel<Follower<Op, kArithmetic, kList>,
                                          Op> {
  static PrecisionTraits getPrecisionTraits() {
    return {PrecisionClass::Follow, kArithmetic, kList, kList};
  }
};

template <typename Op>
using Mover = Follower<Op, Arithmetic::Moves, PrecisionList::Gray>;
template <typename Op>
using PeriodicFunction =
    Follower<Op, Arithmetic::Periodic, PrecisionList::Black>;

} // namespace

template <template <typename> typename Model, typename... Ops>
static void attach(MLIRContext *context) {
  (Ops::template attachInterface<Model<Ops>>(*context), ...);
}

static void attachToLinalg(MLIRContext *context, linalg::LinalgDialect *) {
  using namespace linalg;
  attach<LinalgContraction, MatmulOp, BatchMatmulOp, BatchReduceMatmulOp,
         ContractOp, DotOp, MatvecOp, VecmatOp, BatchMatvecOp, BatchVecmatOp,
         Mmt4DOp, BatchMmt4DOp>(context);
  attach<LinalgContraction, Conv1DOp, Conv1DNcwFcwOp, Conv1DNwcWcfOp, Conv2DOp,
         Conv2DNchwFchwOp, Conv2DNhwcFhwcOp, Conv2DNhwcHwcfOp,
         Conv2DNgchwFgchwOp, Conv2DNgchwGfchwOp, Conv2DNhwgcGfhwcOp, Conv3DOp,
         Conv3DNcdhwFcdhwOp, Conv3DNdhwcDhwcfOp>(context);
  attach<LinalgContraction, DepthwiseConv1DNcwCwOp, DepthwiseConv1DNwcWcOp,
         DepthwiseConv1DNwcWcmOp, DepthwiseConv2DNchwChwOp,
         DepthwiseConv2DNhwcHwcOp, DepthwiseConv2DNhwcHwcmOp,
         DepthwiseConv3DNcdhwCdhwOp, DepthwiseConv3DNdhwcDhwcOp,
         DepthwiseConv3DNdhwcDhwcmOp>(context);
}

void tuner::registerUpstreamPrecisionModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, arith::ArithDialect *) {
    attach<ArithCast, arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp,
           arith::UIToFPOp>(context);
    attach<Mover, arith::SelectOp>(context);
  });
  registry.addExtension(+[](MLIRContext *context, math::MathDialect *) {
    attach<PeriodicFunction, math::SinOp, math::CosOp>(context);
  });
  registry.addExtension(attachToLinalg);
}
