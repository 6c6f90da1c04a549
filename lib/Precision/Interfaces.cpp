#include "tuner/Precision/Interfaces.h"

#include <cmath>

#include "tuner/Precision/Interfaces.cpp.inc"

using namespace tuner;

LogicalResult
LossScaler::verify(function_ref<InFlightDiagnostic()> emitError) const {
  auto require = [&](StringRef what, double value, bool holds,
                     StringRef range) {
    if (!holds)
      emitError() << "the loss scaler's " << what << " must be " << range
                  << ", got " << value;
    return holds;
  };
  auto requireFactor = [&](StringRef what, double value) {
    return require(what, value,
                   value >= 1 && value <= std::numeric_limits<float>::max(),
                   "1 or more, and finite in f32");
  };
  auto requireInterval = [&](StringRef what, double value) {
    return require(what, value,
                   value >= 1 && value <= 0x1p31 && value == std::floor(value),
                   "a whole number from 1 to 2^31");
  };
  return success(
      requireFactor("scale", scale) && requireFactor("growth", growth) &&
      require("backoff", backoff, backoff > 0 && backoff <= 1, "in (0, 1]") &&
      requireInterval("growth interval", growthInterval) &&
      requireInterval("backoff interval", backoffInterval));
}
