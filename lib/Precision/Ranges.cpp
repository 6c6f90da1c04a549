#include "tuner/Precision/Ranges.h"

#include "Support/FlatFile.h"
#include "Support/Names.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace tuner;

constexpr int64_t kFormatVersion = 1;

/// YAML wants a key to be valid Unicode, and less than 1024 characters long.
static std::string buildKey(StringRef kind, StringRef source) {
  constexpr size_t kMaxLength = 160;
  return llvm::json::fixUTF8((kind + " " + source.take_back(kMaxLength)).str());
}

std::string tuner::getRangeKey(Operation *op) {
  return buildKey(op->getName().stripDialect(), describeSource(op->getLoc()));
}

std::string tuner::getRangeKey(StringRef name) {
  return buildKey("tensor", name);
}

FailureOr<Ranges> tuner::readRanges(StringRef path, MLIRContext *context) {
  FailureOr<std::vector<Field>> fields = readVersionedFields(
      path, kFormatVersion, "ranges, as tuner-run --record-ranges", context);
  if (failed(fields))
    return failure();
  Ranges ranges;
  for (const Field &field : *fields) {
    std::optional<SmallVector<double>> figures = parseMagnitudes(field, 2);
    if (!figures)
      return emitError(field.loc)
             << "'" << field.key
             << "' must be [largest, typical], two magnitudes";
    ranges[field.key] = {.largest = figures->front(),
                         .typical = figures->back()};
  }
  return ranges;
}

std::string tuner::encodeRanges(const Ranges &ranges) {
  std::string text = llvm::formatv("{{\n  \"version\": {0}", kFormatVersion);
  for (const auto &[key, range] : ranges)
    text += llvm::formatv(",\n  {0}: [{1:e4}, {2:e4}]", llvm::json::Value(key),
                          range.largest, range.typical);
  return text + "\n}\n";
}
