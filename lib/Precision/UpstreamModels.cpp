// The precision interface for ops of upstream dialects.

#include "mlir/Dialect/Linalg/IR/Linalg.h"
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
};

} // namespace

void tuner::registerUpstreamPrecisionModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, arith::ArithDialect *) {
    arith::ExtFOp::attachInterface<ArithCast<arith::ExtFOp>>(*context);
    arith::TruncFOp::attachInterface<ArithCast<arith::TruncFOp>>(*context);
  });
  registry.addExtension(+[](MLIRContext *context, linalg::LinalgDialect *) {
    using linalg::BatchMatmulOp, linalg::MatmulOp;
    MatmulOp::attachInterface<LinalgContraction<MatmulOp>>(*context);
    BatchMatmulOp::attachInterface<LinalgContraction<BatchMatmulOp>>(*context);
  });
}
