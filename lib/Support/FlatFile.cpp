#include "Support/FlatFile.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/YAMLParser.h"

using namespace tuner;
namespace yaml = llvm::yaml;

namespace {

/// Stops at the first fault. It never skips a node, so nesting costs no stack.
class FieldReader {
public:
  FieldReader(StringRef text, StringRef name, MLIRContext *context)
      : name(StringAttr::get(context, name)),
        stream(text, sources, /*ShowColors=*/false) {
    sources.setDiagHandler(reportSyntax, this);
  }

  FailureOr<std::vector<Field>> read() {
    yaml::document_iterator document = stream.begin();
    auto *mapping = dyn_cast_or_null<yaml::MappingNode>(document->getRoot());
    if (!mapping)
      return refuse(document->getRoot(), "expected lines of `key: value`");
    for (yaml::KeyValueNode &entry : *mapping)
      if (failed(readEntry(entry)))
        return failure();
    if (++document != stream.end())
      return refuse(document->getRoot(), "expected one document, not several");
    if (stream.failed())
      return failure();
    return std::move(fields);
  }

private:
  static void reportSyntax(const llvm::SMDiagnostic &diagnostic, void *reader) {
    emitError(static_cast<FieldReader *>(reader)->locate(diagnostic.getLoc()))
        << "this is not YAML or JSON: " << diagnostic.getMessage();
  }

  Location locate(SMLoc position) {
    if (!position.isValid())
      return FileLineColLoc::get(name, 1, 1);
    auto [line, column] = sources.getLineAndColumn(position);
    return FileLineColLoc::get(name, line, column);
  }

  LogicalResult refuse(yaml::Node *node, const Twine &cause) {
    if (!stream.failed())
      emitError(locate(node ? node->getSourceRange().Start : SMLoc()), cause);
    return failure();
  }

  static std::string getText(yaml::ScalarNode *scalar) {
    SmallString<32> storage;
    return scalar->getValue(storage).trim().str();
  }

  LogicalResult readEntry(yaml::KeyValueNode &entry) {
    auto *key = dyn_cast_or_null<yaml::ScalarNode>(entry.getKey());
    if (!key)
      return refuse(entry.getKey(), "expected a key");
    Field field{locate(key->getSourceRange().Start), getText(key)};
    if (!keys.insert(field.key).second)
      return refuse(key, "'" + field.key + "' is given twice");

    auto append = [&](yaml::Node *node) {
      auto *scalar = dyn_cast_or_null<yaml::ScalarNode>(node);
      if (!scalar)
        return refuse(key,
                      "'" + field.key + "' must be a value or a flat list");
      field.values.push_back(getText(scalar));
      return success();
    };
    yaml::Node *value = entry.getValue();
    if (auto *list = dyn_cast_or_null<yaml::SequenceNode>(value)) {
      for (yaml::Node &item : *list)
        if (failed(append(&item)))
          return failure();
    } else if (!isa_and_nonnull<yaml::NullNode>(value) &&
               failed(append(value))) {
      return failure();
    }
    fields.push_back(std::move(field));
    return success();
  }

  StringAttr name;
  llvm::SourceMgr sources;
  yaml::Stream stream;
  llvm::StringSet<> keys;
  std::vector<Field> fields;
};

} // namespace

FailureOr<std::vector<Field>> tuner::parseFields(StringRef text, StringRef name,
                                                 MLIRContext *context) {
  return FieldReader(text, name, context).read();
}

FailureOr<std::vector<Field>> tuner::readFields(StringRef path,
                                                MLIRContext *context) {
  constexpr uint64_t kMaxBytes = uint64_t{16} << 20;
  auto refuse = [&](const Twine &cause) -> LogicalResult {
    return emitError(UnknownLoc::get(context))
           << "cannot read " << path << ": " << cause;
  };
  llvm::sys::fs::file_status status;
  if (std::error_code error = llvm::sys::fs::status(path, status))
    return refuse(error.message());
  if (!llvm::sys::fs::is_regular_file(status) || status.getSize() > kMaxBytes)
    return refuse("it must be a regular file of at most 16 MiB");
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return refuse(file.getError().message());
  if ((*file)->getBuffer().contains('\0'))
    return refuse("it is not text in UTF-8");
  return parseFields((*file)->getBuffer(), path, context);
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
