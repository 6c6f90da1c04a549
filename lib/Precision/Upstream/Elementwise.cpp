// The precision interface for arith, math and tensor.

#include "Precision/Upstream/Models.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "tuner/Precision/Upstream.h"

using namespace tuner;
using namespace tuner::upstream;

namespace {

struct Truncation : Behaviour {
  /// A cast that rounds in a way of its own cannot be shared.
  static bool takesNarrow(Operation *op, unsigned) {
    return !cast<arith::TruncFOp>(op).getRoundingmode();
  }
};

struct ShapeQuery : Behaviour {
  static OperandUse getUse(Operation *, unsigned) { return OperandUse::Shape; }
};

/// The padding comes from a region, so it must suit any float type.
struct Padding : Behaviour {
  static bool takesNarrow(Operation *op, unsigned) {
    Value value = cast<tensor::PadOp>(op).getConstantPaddingValue();
    APFloat number(0.0);
    return value && matchPattern(value, m_ConstantFloat(&number)) &&
           (number.isZero() || number.isInfinity());
  }
  static bool makesNarrow(Operation *op, unsigned index) {
    return takesNarrow(op, index);
  }
  static void update(Operation *op, OpBuilder &builder) {
    auto pad = cast<tensor::PadOp>(op);
    OpOperand &yielded = pad.getBody()->back().getOpOperand(0);
    builder.setInsertionPoint(op);
    Value constant =
        builder.clone(*yielded.get().getDefiningOp())->getResult(0);
    yielded.set(builder.createOrFold<arith::TruncFOp>(
        op->getLoc(), pad.getType().getElementType(), constant));
    if (constant.use_empty())
      constant.getDefiningOp()->erase();
  }
};

} // namespace

static void attachToArith(MLIRContext *context, arith::ArithDialect *) {
  using namespace arith;
  Attach<kCasts>::to<ExtFOp, SIToFPOp, UIToFPOp>(context);
  Attach<kCasts, Truncation>::to<TruncFOp>(context);
  // The integer ops carry bounds to where integers become floats.
  Attach<kMoves>::to<SelectOp, NegFOp, ExtSIOp, ExtUIOp, IndexCastOp>(context);
  Attach<kClamps>::to<MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp>(context);
  Attach<kAdds>::to<AddFOp, SubFOp, AddIOp, SubIOp>(context);
  Attach<kMultiplies>::to<MulFOp, MulIOp>(context);
  Attach<kBounded>::to<CmpFOp>(context);
  Attach<kDivides>::to<DivFOp>(context);
  Attach<kPeriodic>::to<RemFOp>(context);
}

static void attachToMath(MLIRContext *context, math::MathDialect *) {
  using namespace math;
  Attach<kMoves>::to<AbsFOp, CopySignOp>(context);
  Attach<kBounded>::to<TanhOp, ErfOp, ErfcOp, AtanOp>(context);
  Attach<kRaises>::to<ExpOp, Exp2Op, ExpM1Op, PowFOp, FPowIOp, SinhOp, CoshOp>(
      context);
  Attach<kSensitive>::to<LogOp, Log2Op, Log10Op, Log1pOp, SqrtOp, RsqrtOp,
                         CbrtOp>(context);
  Attach<kPeriodic>::to<SinOp, CosOp, TanOp, FloorOp, CeilOp, RoundOp,
                        RoundEvenOp, TruncOp>(context);
}

static void attachToTensor(MLIRContext *context, tensor::TensorDialect *) {
  using namespace tensor;
  Attach<kMoves>::to<CastOp, CollapseShapeOp, ConcatOp, ExpandShapeOp,
                     ExtractOp, ExtractSliceOp, FromElementsOp, InsertOp,
                     InsertSliceOp, ReshapeOp, SplatOp>(context);
  Attach<kMoves, Padding>::to<PadOp>(context);
  Attach<kGathers>::to<GatherOp, ScatterOp>(context);
  Attach<kBounded, ShapeQuery>::to<DimOp, RankOp>(context);
}

void tuner::registerUpstreamPrecisionModels(DialectRegistry &registry) {
  registry.addExtension(attachToArith);
  registry.addExtension(attachToMath);
  registry.addExtension(attachToTensor);
  addLinalgModels(registry);
  addTosaModels(registry);
}
