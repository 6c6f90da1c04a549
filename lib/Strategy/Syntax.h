// The syntax of strategy files, before any key is looked up.

#ifndef TUNER_LIB_STRATEGY_SYNTAX_H
#define TUNER_LIB_STRATEGY_SYNTAX_H

#include "Support/FlatFile.h"

namespace tuner {

/// How deep sections may nest, which bounds the readers' recursion.
constexpr int kMaxSectionDepth = 8;
/// Every entry repeats the path of its section, so that must be short.
constexpr size_t kMaxSectionLength = 256;

/// A field whose key is a whole path. A section comes before its contents.
struct Entry : Field {
  enum class Shape : uint8_t { Nothing, Scalar, List, Section };
  Shape shape = Shape::Nothing;
};

/// YAML includes JSON.
FailureOr<std::vector<Entry>> parseYaml(StringRef text, StringAttr name);

/// Protobuf's text format, in which a list repeats its key.
FailureOr<std::vector<Entry>> parsePrototxt(StringRef text, StringAttr name);

} // namespace tuner

#endif // TUNER_LIB_STRATEGY_SYNTAX_H
