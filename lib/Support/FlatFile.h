// Reads a YAML or JSON file that maps keys to scalars and to lists of scalars.

#ifndef TUNER_LIB_SUPPORT_FLATFILE_H
#define TUNER_LIB_SUPPORT_FLATFILE_H

#include "mlir/IR/Location.h"
#include "tuner/Support/LLVM.h"

#include <string>
#include <vector>

namespace tuner {

struct Field {
  Location loc;
  std::string key;
  /// A scalar counts as a list of one, and no value as an empty list.
  SmallVector<std::string, 2> values;
  std::vector<std::vector<Field>> records;
};

/// Reports a repeated key, and any deeper structure. Locations use `name`. The
/// key `listOfRecords`, in any letter case, has a list of flat mappings.
FailureOr<std::vector<Field>> parseFields(StringRef text, StringRef name,
                                          MLIRContext *context,
                                          StringRef listOfRecords = {});

FailureOr<std::vector<Field>> readFields(StringRef path, MLIRContext *context);

/// Reads a file that one of the tools wrote, and returns its fields but for the
/// version. `contents` completes "expected a 'version' and ... writes them".
FailureOr<std::vector<Field>> readVersionedFields(StringRef path,
                                                  int64_t newest,
                                                  StringRef contents,
                                                  MLIRContext *context);

/// The field's values, if they are `count` finite numbers that are not
/// negative.
std::optional<SmallVector<double>> parseMagnitudes(const Field &field,
                                                   size_t count);

/// Reports a file that is missing, too large or not text.
FailureOr<std::string> readText(StringRef path, uint64_t maxMiB,
                                MLIRContext *context);

/// Checks a `version` field against the newest that this release reads.
LogicalResult verifyVersion(const Field &field, int64_t newest);

} // namespace tuner

#endif // TUNER_LIB_SUPPORT_FLATFILE_H
