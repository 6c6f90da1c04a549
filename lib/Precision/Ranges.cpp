#include "tuner/Precision/Ranges.h"

#include "Support/FlatFile.h"
#include "Support/Names.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>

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

static bool parseMagnitude(StringRef text, double &magnitude) {
  return !text.getAsDouble(magnitude) && std::isfinite(magnitude) &&
         magnitude >= 0;
}

FailureOr<Ranges> tuner::readRanges(StringRef path, MLIRContext *context) {
  FailureOr<std::vector<Field>> fields = readFields(path, context);
  if (failed(fields))
    return failure();
  Location start = FileLineColLoc::get(context, path, 1, 1);
  auto version = llvm::find_if(
      *fields, [](const Field &field) { return field.key == "version"; });
  if (version == fields->end() || fields->size() == 1)
    return emitError(start, "expected a 'version' and ranges, as tuner-run "
                            "--record-ranges writes them");
  if (failed(verifyVersion(*version, kFormatVersion)))
    return failure();
  fields->erase(version);

  Ranges ranges;
  for (const Field &field : *fields) {
    Range &range = ranges[field.key];
    if (field.values.size() != 2 ||
        !parseMagnitude(field.values[0], range.largest) ||
        !parseMagnitude(field.values[1], range.typical))
      return emitError(field.loc)
             << "'" << field.key
             << "' must be [largest, typical], two magnitudes";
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
