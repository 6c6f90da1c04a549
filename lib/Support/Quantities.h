// Numbers with units, as people write and read them.

#ifndef TUNER_LIB_SUPPORT_QUANTITIES_H
#define TUNER_LIB_SUPPORT_QUANTITIES_H

#include "mlir/IR/Location.h"
#include "tuner/Support/LLVM.h"

#include <string>

namespace tuner {

/// Reads a positive number, a decimal or binary prefix, and `unit`.
std::optional<double> parseQuantity(StringRef text, StringRef unit);

/// Reads the bytes that a pass's option gives, or reports what it should be.
FailureOr<int64_t> parseSize(StringRef text, StringRef option, Location loc);

/// Three digits and a prefix, such as `12.3 M` or `4.00 Ki`.
std::string abbreviate(double value, bool isBinary = false);

/// Such as `4.00 KiB`.
inline std::string formatBytes(double bytes) {
  return abbreviate(bytes, /*isBinary=*/true) + "B";
}

/// Such as `12.3 ms`.
std::string formatSeconds(double seconds);

} // namespace tuner

#endif // TUNER_LIB_SUPPORT_QUANTITIES_H
