// Refusing a model. Nearly every line of the importer checks something, so a
// fault is thrown, and `importOnnx` turns it into a diagnostic.

#ifndef IMPORT_ERRORS_H
#define IMPORT_ERRORS_H

#include "tuner/Storage/Tensors.h"
#include "tuner/Support/LLVM.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace tuner::importer {

template <typename... Args>
[[noreturn]] void refuse(const char *format, const Args &...args) {
  throw storage::Error(llvm::formatv(format, args...).str());
}

template <typename... Args>
void require(bool condition, const char *format, const Args &...args) {
  if (!condition)
    refuse(format, args...);
}

/// Prints as `[1, 2]` in a message.
struct List {
  friend raw_ostream &operator<<(raw_ostream &stream, const List &list) {
    llvm::interleaveComma(list.entries, stream << '[');
    return stream << ']';
  }

  ArrayRef<int64_t> entries;
};

} // namespace tuner::importer

#endif // IMPORT_ERRORS_H
