// Why an op has its precision.

#ifndef TUNER_LIB_PRECISION_REASON_H
#define TUNER_LIB_PRECISION_REASON_H

#include "tuner/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

namespace tuner {

/// A phrase for the user. An empty one means that there is nothing to say.
using Reason = StringRef;

namespace reasons {
constexpr Reason kWhite = "white list";
constexpr Reason kAllowed = "allow=";
constexpr Reason kDenied = "deny=";
constexpr Reason kDeniedName = "deny-names=";
constexpr Reason kBlack = "black list";
constexpr Reason kExtraBlack = "extra-black list";
constexpr Reason kLevelOD = "not white, at level OD";
constexpr Reason kMissing = "the device lacks it";
constexpr Reason kMissingGradient = "the device lacks its gradient";

constexpr Reason kOverflow = "a value could overflow";
constexpr Reason kVanishing = "a value could vanish";
constexpr Reason kGuard = "guarded by a tiny constant";
constexpr Reason kStatistic = "a square, a sum, or made from one";
constexpr Reason kInteger = "made from large integers";
constexpr Reason kAngle = "leads to a periodic function";
constexpr Reason kResult = "a sum that leaves as f32";
constexpr Reason kSeenLarge = "recorded values would overflow";
constexpr Reason kSeenSmall = "recorded values would underflow";

constexpr Reason kStream = "a residual stream";
constexpr Reason kWideOperand = "an operand is f32";
constexpr Reason kCost = "fewest bytes cast and saved";
constexpr Reason kGiven = "its types were given";
} // namespace reasons

} // namespace tuner

#endif // TUNER_LIB_PRECISION_REASON_H
