// Reads text and JSON within limits.

#ifndef TUNER_TOOLS_SCHEDULE_INPUT_H
#define TUNER_TOOLS_SCHEDULE_INPUT_H

#include "tuner/Storage/Tensors.h"
#include "tuner/Support/LLVM.h"
#include "llvm/Support/FormatVariadic.h"

#include <nlohmann/json_fwd.hpp>

namespace tuner {

/// Throws a message in the format of `llvm::formatv`.
template <typename... Values>
[[noreturn]] void refuse(const char *format, const Values &...values) {
  throw storage::Error(llvm::formatv(format, values...));
}

/// The path or, for `-`, `<stdin>`.
StringRef getInputName(StringRef path);

/// Reads a file, a pipe or for `-` standard input. Throws if it cannot, and as
/// soon as there is more than `maxMiB`.
std::string readBoundedText(StringRef path, size_t maxMiB);

/// Throws at a fault of syntax, a repeated key or deep nesting.
nlohmann::json parseJson(StringRef text);

/// The start of a user's text, with escapes for what a terminal would act on.
std::string excerpt(StringRef text);

/// Such as `slices[3].forward`. The root's path is empty.
std::string appendKey(StringRef path, StringRef key);

} // namespace tuner

#endif // TUNER_TOOLS_SCHEDULE_INPUT_H
