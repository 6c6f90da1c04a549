// The precision interface for tosa, with the types that version 1.0 of its
// specification allows in the floating-point profile and the bf16 extension.

#include "Precision/Upstream/Models.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tuner;
using namespace tuner::upstream;

namespace {

/// The operands after the first `kData` are a bias, a shift or zero points.
template <unsigned kData>
struct WithSettings : Behaviour {
  static OperandUse getUse(Operation *, unsigned index) {
    return index < kData ? OperandUse::Data : OperandUse::Setting;
  }
};

/// A narrow result would be the accumulator too.
struct Matmul : WithSettings<2> {
  static bool makesNarrow(Operation *, unsigned) { return false; }
};

/// A bound may guard a logarithm, so it must be the same in any 16 bits, or
/// else beyond them.
struct Clamp : Behaviour {
  static bool takesNarrow(Operation *op, unsigned) {
    auto clamp = cast<tosa::ClampOp>(op);
    auto survives = [&](Attribute bound) {
      double value = cast<FloatAttr>(bound).getValueAsDouble();
      auto isExactIn = [&](Type type) {
        return FloatAttr::get(type, value).getValueAsDouble() == value;
      };
      Builder types(op);
      return std::abs(value) >= std::numeric_limits<float>::max() ||
             (isExactIn(types.getF16Type()) && isExactIn(types.getBF16Type()));
    };
    return survives(clamp.getMinVal()) && survives(clamp.getMaxVal());
  }
  static bool makesNarrow(Operation *op, unsigned index) {
    return takesNarrow(op, index);
  }
  static void update(Operation *op, OpBuilder &) {
    auto clamp = cast<tosa::ClampOp>(op);
    auto convert = [&](Attribute bound) {
      return FloatAttr::get(getElementTypeOrSelf(clamp.getInput()),
                            cast<FloatAttr>(bound).getValueAsDouble());
    };
    clamp.setMinValAttr(convert(clamp.getMinVal()));
    clamp.setMaxValAttr(convert(clamp.getMaxVal()));
  }
};

struct TosaCasts : PrecisionDialectInterface {
  using PrecisionDialectInterface::PrecisionDialectInterface;

  Value createCast(OpBuilder &builder, Location loc, Value value,
                   Type resultType) const final {
    if (!isa<TensorType>(resultType))
      return {};
    return builder.createOrFold<tosa::CastOp>(loc, resultType, value);
  }
};

} // namespace

static void attachToTosa(MLIRContext *context, tosa::TosaDialect *dialect) {
  using namespace tosa;
  dialect->addInterfaces<TosaCasts>();
  constexpr PrecisionTraits kConvolves =
      getTraits(PrecisionClass::RoundingContraction, Arithmetic::Other,
                PrecisionList::White);
  // It accumulates in its operand's type.
  constexpr PrecisionTraits kSums =
      follow(Arithmetic::Sums, PrecisionList::ExtraBlack);

  Attach<kContracts, Matmul>::to<MatMulOp>(context);
  Attach<kConvolves, WithSettings<2>>::to<Conv2DOp, Conv3DOp, DepthwiseConv2DOp,
                                          TransposeConv2DOp>(context);
  Attach<kCasts>::to<CastOp>(context);
  Attach<kMoves>::to<AbsOp, ConcatOp, IdentityOp, PadOp, ReshapeOp, ReverseOp,
                     SelectOp, SliceOp, TileOp, TransposeOp>(context);
  Attach<kMoves, WithSettings<1>>::to<NegateOp>(context);
  Attach<kGathers>::to<GatherOp, ScatterOp>(context);
  Attach<kClamps>::to<MaximumOp, MaxPool2dOp, MinimumOp, ReduceMaxOp,
                      ReduceMinOp>(context);
  Attach<kClamps, WithSettings<1>>::to<AvgPool2dOp>(context);
  Attach<kClamps, Clamp>::to<ClampOp>(context);
  Attach<kAdds>::to<AddOp, SubOp>(context);
  Attach<kMultiplies, WithSettings<2>>::to<MulOp>(context);
  Attach<kBounded>::to<ArgMaxOp, EqualOp, ErfOp, GreaterEqualOp, GreaterOp,
                       SigmoidOp, TanhOp>(context);
  Attach<kRaises>::to<ExpOp, PowOp>(context);
  Attach<kSensitive>::to<LogOp, ReciprocalOp, RsqrtOp>(context);
  Attach<kPeriodic>::to<CeilOp, CosOp, FloorOp, SinOp>(context);
  Attach<kSums>::to<ReduceSumOp>(context);
}

void upstream::addTosaModels(DialectRegistry &registry) {
  registry.addExtension(attachToTosa);
}
