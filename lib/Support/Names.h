// The names that users know things by.

#ifndef TUNER_LIB_SUPPORT_NAMES_H
#define TUNER_LIB_SUPPORT_NAMES_H

#include "mlir/IR/Location.h"
#include "tuner/Support/LLVM.h"

#include <string>

namespace tuner {

/// Returns `; did you mean 'x'?` for the candidate that is closest to `name`,
/// or nothing if none is close.
std::string suggest(StringRef name, ArrayRef<std::string> candidates);

/// The names in a location: the source node's, then its module's path.
SmallVector<StringRef, 2> getSourceNames(Location loc);

/// The first of those names or, failing that, `line L, column C`.
std::string describeSource(Location loc);

} // namespace tuner

#endif // TUNER_LIB_SUPPORT_NAMES_H
