// The values of a layout's enumerations, as flags and tables spell them.

#ifndef TUNER_LIB_SEARCH_LAYOUTS_NAMES_H
#define TUNER_LIB_SEARCH_LAYOUTS_NAMES_H

#include "tuner/Search/Layout.h"
#include "tuner/Support/LLVM.h"
#include "llvm/ADT/STLForwardCompat.h"
#include "llvm/ADT/StringRef.h"

#include <array>

namespace tuner::search {

/// In the order of their declaration.
constexpr auto listNames(Family) { return std::array{"gpt", "llama"}; }
constexpr auto listNames(Recompute) {
  return std::array{"none", "selective", "full"};
}
constexpr auto listNames(Precision) {
  return std::array{"f32", "bf16", "fp16", "fp8"};
}
constexpr auto listNames(Split) {
  return std::array{"even", "balanced", "anywhere"};
}

template <typename Enum>
StringRef getName(Enum value) {
  return listNames(value)[llvm::to_underlying(value)];
}

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_LAYOUTS_NAMES_H
