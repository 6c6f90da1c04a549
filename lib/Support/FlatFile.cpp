#include "Support/FlatFile.h"

#include "Support/YamlFile.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>

using namespace tuner;
namespace yaml = llvm::yaml;

namespace {

/// Stops at the first fault. It never skips a node, so nesting costs no stack.
class FieldReader : YamlFile {
public:
  using YamlFile::YamlFile;

  FailureOr<std::vector<Field>> read(StringRef listOfRecords) {
    std::vector<Field> fields;
    if (failed(readMapping(getRoot(), listOfRecords, fields)) ||
        failed(finish()))
      return failure();
    return fields;
  }

private:
  LogicalResult readMapping(yaml::Node *node, StringRef listOfRecords,
                            std::vector<Field> &fields) {
    auto *mapping = dyn_cast_or_null<yaml::MappingNode>(node);
    if (!mapping)
      return refuse(node, "expected lines of `key: value`");
    llvm::StringSet<> keys;
    for (yaml::KeyValueNode &entry : *mapping) {
      auto *key = dyn_cast_or_null<yaml::ScalarNode>(entry.getKey());
      if (!key)
        return refuse(entry.getKey(), "expected a key");
      Field &field = fields.emplace_back(Field{locate(key), getText(key)});
      if (!keys.insert(field.key).second)
        return refuse(key, "'" + field.key + "' is given twice");
      if (failed(!listOfRecords.empty() &&
                         listOfRecords.equals_insensitive(field.key)
                     ? readRecords(entry, field)
                     : readValues(entry, field)))
        return failure();
    }
    return success();
  }

  LogicalResult readRecords(yaml::KeyValueNode &entry, Field &field) {
    auto *list = dyn_cast_or_null<yaml::SequenceNode>(entry.getValue());
    if (!list)
      return refuse(entry.getKey(),
                    "'" + field.key + "' must be a list: start each with '- '");
    for (yaml::Node &item : *list)
      if (failed(readMapping(&item, {}, field.records.emplace_back())))
        return failure();
    return success();
  }

  LogicalResult readValues(yaml::KeyValueNode &entry, Field &field) {
    auto append = [&](yaml::Node *node) {
      auto *scalar = dyn_cast_or_null<yaml::ScalarNode>(node);
      if (!scalar)
        return refuse(entry.getKey(),
                      "'" + field.key + "' must be a value or a flat list");
      field.values.push_back(getText(scalar));
      return success();
    };
    yaml::Node *value = entry.getValue();
    auto *list = dyn_cast_or_null<yaml::SequenceNode>(value);
    if (!list)
      return isa_and_nonnull<yaml::NullNode>(value) ? success() : append(value);
    for (yaml::Node &item : *list)
      if (failed(append(&item)))
        return failure();
    return success();
  }
};

} // namespace

FailureOr<std::vector<Field>> tuner::parseFields(StringRef text, StringRef name,
                                                 MLIRContext *context,
                                                 StringRef listOfRecords) {
  return FieldReader(text, StringAttr::get(context, name)).read(listOfRecords);
}

FailureOr<std::string> tuner::readText(StringRef path, uint64_t maxMiB,
                                       MLIRContext *context) {
  auto refuse = [&](const Twine &cause) -> LogicalResult {
    return emitError(UnknownLoc::get(context))
           << "cannot read " << path << ": " << cause;
  };
  llvm::sys::fs::file_status status;
  if (std::error_code error = llvm::sys::fs::status(path, status))
    return refuse(error.message());
  if (!llvm::sys::fs::is_regular_file(status) ||
      status.getSize() > (maxMiB << 20))
    return refuse("it must be a regular file of at most " + Twine(maxMiB) +
                  " MiB");
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return refuse(file.getError().message());
  if ((*file)->getBuffer().contains('\0'))
    return refuse("it is not text in UTF-8");
  return (*file)->getBuffer().str();
}

FailureOr<std::vector<Field>> tuner::readFields(StringRef path,
                                                MLIRContext *context) {
  FailureOr<std::string> text = readText(path, /*maxMiB=*/16, context);
  if (failed(text))
    return failure();
  return parseFields(*text, path, context);
}

LogicalResult tuner::verifyVersion(const Field &field, int64_t newest) {
  int64_t version = 0;
  if (field.values.size() != 1 ||
      StringRef(field.values.front()).getAsInteger(10, version))
    return emitError(field.loc, "'version' must be a whole number");
  if (version < 1 || version > newest)
    return emitError(field.loc)
           << "the file has format version " << version
           << ", but this release of tuner reads 1 to " << newest;
  return success();
}

FailureOr<std::vector<Field>> tuner::readVersionedFields(StringRef path,
                                                         int64_t newest,
                                                         StringRef contents,
                                                         MLIRContext *context) {
  FailureOr<std::vector<Field>> fields = readFields(path, context);
  if (failed(fields))
    return failure();
  auto version = std::ranges::find(*fields, "version", &Field::key);
  if (version == fields->end() || fields->size() == 1)
    return emitError(FileLineColLoc::get(context, path, 1, 1))
           << "expected a 'version' and " << contents << " writes them";
  if (failed(verifyVersion(*version, newest)))
    return failure();
  fields->erase(version);
  return fields;
}

std::optional<SmallVector<double>> tuner::parseMagnitudes(const Field &field,
                                                          size_t count) {
  if (field.values.size() != count)
    return std::nullopt;
  SmallVector<double> numbers(count);
  for (auto [text, number] : llvm::zip_equal(field.values, numbers))
    if (StringRef(text).getAsDouble(number) || !std::isfinite(number) ||
        number < 0)
      return std::nullopt;
  return numbers;
}
