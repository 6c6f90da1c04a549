// What the external models of upstream ops share.

#ifndef TUNER_LIB_PRECISION_UPSTREAM_MODELS_H
#define TUNER_LIB_PRECISION_UPSTREAM_MODELS_H

#include "mlir/IR/DialectRegistry.h"
#include "tuner/Precision/Interfaces.h"

namespace tuner::upstream {

constexpr PrecisionTraits getTraits(PrecisionClass precisionClass,
                                    Arithmetic arithmetic, PrecisionList list) {
  return {precisionClass, arithmetic, list, list};
}
constexpr PrecisionTraits follow(Arithmetic arithmetic,
                                 PrecisionList list = PrecisionList::Gray) {
  return getTraits(PrecisionClass::Follow, arithmetic, list);
}

constexpr PrecisionTraits kMoves = follow(Arithmetic::Moves);
constexpr PrecisionTraits kClamps = follow(Arithmetic::Clamps);
constexpr PrecisionTraits kAdds = follow(Arithmetic::Adds);
constexpr PrecisionTraits kMultiplies = follow(Arithmetic::Multiplies);
/// Activations and comparisons.
constexpr PrecisionTraits kBounded = follow(Arithmetic::Other);
// Softmax and the norms are spelled out in these, so they are black in bf16
// too.
constexpr PrecisionTraits kDivides =
    follow(Arithmetic::Divides, PrecisionList::Black);
constexpr PrecisionTraits kRaises =
    follow(Arithmetic::Raises, PrecisionList::Black);
constexpr PrecisionTraits kSensitive =
    follow(Arithmetic::Other, PrecisionList::Black);
constexpr PrecisionTraits kPeriodic =
    follow(Arithmetic::Periodic, PrecisionList::Black);
constexpr PrecisionTraits kGathers =
    follow(Arithmetic::Moves, PrecisionList::ExtraBlack);
constexpr PrecisionTraits kCasts =
    getTraits(PrecisionClass::Cast, Arithmetic::Moves, PrecisionList::Gray);
constexpr PrecisionTraits kContracts = getTraits(
    PrecisionClass::Contraction, Arithmetic::Other, PrecisionList::White);

/// The interface's defaults. A behaviour hides those that it changes.
struct Behaviour {
  static void refine(Operation *, PrecisionTraits &) {}
  static OperandUse getUse(Operation *, unsigned) { return OperandUse::Data; }
  static bool takesNarrow(Operation *, unsigned) { return true; }
  static bool makesNarrow(Operation *, unsigned) { return true; }
  static void update(Operation *, OpBuilder &) {}
};

/// One model serves all ops that behave alike, which keeps the code small.
template <PrecisionTraits kTraits, typename How>
struct Model : PrecisionOpInterface::FallbackModel<Model<kTraits, How>> {
  static PrecisionTraits getPrecisionTraits() { return kTraits; }
  void refinePrecisionTraits(Operation *op, PrecisionTraits &traits) const {
    How::refine(op, traits);
  }
  OperandUse getOperandUse(Operation *op, unsigned index) const {
    return How::getUse(op, index);
  }
  bool isOperandNarrowable(Operation *op, unsigned index) const {
    return How::takesNarrow(op, index);
  }
  bool isResultNarrowable(Operation *op, unsigned index) const {
    return How::makesNarrow(op, index);
  }
  void updateAfterRetyping(Operation *op, OpBuilder &builder) const {
    How::update(op, builder);
  }
};

template <PrecisionTraits kTraits, typename How = Behaviour>
struct Attach {
  template <typename... Ops>
  static void to(MLIRContext *context) {
    (Ops::template attachInterface<Model<kTraits, How>>(*context), ...);
  }
};

void addLinalgModels(DialectRegistry &registry);
void addTosaModels(DialectRegistry &registry);

} // namespace tuner::upstream

#endif // TUNER_LIB_PRECISION_UPSTREAM_MODELS_H
