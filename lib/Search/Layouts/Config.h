// Reads the sizes of a decoder from a Hugging Face config.json.

#ifndef TUNER_LIB_SEARCH_LAYOUTS_CONFIG_H
#define TUNER_LIB_SEARCH_LAYOUTS_CONFIG_H

#include "tuner/Search/Layout.h"
#include "tuner/Support/LLVM.h"

#include <optional>

namespace tuner::search {

struct Config {
  ModelShape shape;
  /// What was assumed or left out.
  std::vector<std::string> warnings;
};

/// `tokens` takes the place of the model's longest sequence. Throws
/// `storage::Error`, with the file's `name` and the key.
Config parseConfig(StringRef text, StringRef name,
                   std::optional<int64_t> tokens);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_LAYOUTS_CONFIG_H
