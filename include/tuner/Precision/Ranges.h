// The magnitudes that a program's values had on real data.

#ifndef TUNER_PRECISION_RANGES_H
#define TUNER_PRECISION_RANGES_H

#include "mlir/IR/Operation.h"
#include "tuner/Support/LLVM.h"

#include <map>

namespace tuner {

struct Range {
  /// The largest finite magnitude, and the mean of those that are not zero.
  double largest = 0, typical = 0;
};

/// By a key that survives autodiff, mixed precision and splitting.
using Ranges = std::map<std::string, Range>;

/// The key of an op's first result.
std::string getRangeKey(Operation *op);

/// The key of an input or a parameter.
std::string getRangeKey(StringRef name);

FailureOr<Ranges> readRanges(StringRef path, MLIRContext *context);
std::string encodeRanges(const Ranges &ranges);

} // namespace tuner

#endif // TUNER_PRECISION_RANGES_H
