#include "Strategy/Syntax.h"
#include "Support/YamlFile.h"
#include "mlir/IR/Diagnostics.h"

using namespace tuner;
namespace yaml = llvm::yaml;

// Finding a key's column takes time in the length of its line.
constexpr size_t kMaxKeys = 2048;

namespace {

/// Stops at the first fault, and never skips a node.
class YamlReader : YamlFile {
public:
  using YamlFile::YamlFile;

  FailureOr<std::vector<Entry>> read() {
    yaml::Node *root = getRoot();
    if (auto *mapping = dyn_cast_or_null<yaml::MappingNode>(root)) {
      if (failed(readSection(*mapping, "", 0)))
        return failure();
    } else if (!isNull(root)) {
      return refuse(
          root, "expected lines of `key: value`, with a space after the colon");
    }
    if (failed(finish()))
      return failure();
    return std::move(entries);
  }

private:
  static bool isNull(yaml::Node *node) {
    auto *scalar = dyn_cast_or_null<yaml::ScalarNode>(node);
    return scalar ? scalar->getRawValue().equals_insensitive("null") ||
                        scalar->getRawValue() == "~"
                  : isa_and_nonnull<yaml::NullNode>(node);
  }

  LogicalResult readSection(yaml::MappingNode &mapping,
                            const std::string &prefix, int depth) {
    if (depth > kMaxSectionDepth)
      return refuse(&mapping, "sections nest more than " +
                                  Twine(kMaxSectionDepth) + " deep");
    if (prefix.size() > kMaxSectionLength)
      return refuse(&mapping, "the name of this section is too long");
    for (yaml::KeyValueNode &pair : mapping) {
      auto *key = dyn_cast_or_null<yaml::ScalarNode>(pair.getKey());
      if (!key)
        return refuse(pair.getKey(), "expected a key");
      if (entries.size() == kMaxKeys)
        return refuse(key, "there are more than " + Twine(kMaxKeys) + " keys");
      entries.push_back({{locate(key), prefix + getText(key)}});
      if (failed(readValue(pair.getValue(), depth)))
        return failure();
    }
    return success();
  }

  /// Reads the value of the last entry.
  LogicalResult readValue(yaml::Node *value, int depth) {
    size_t index = entries.size() - 1;
    auto *list = dyn_cast_or_null<yaml::SequenceNode>(value);
    if (!list)
      return isNull(value)
                 ? success()
                 : readItem(value, index, Entry::Shape::Scalar, depth);
    entries[index].shape = Entry::Shape::List;
    for (yaml::Node &item : *list)
      if (failed(readItem(&item, index, Entry::Shape::List, depth)))
        return failure();
    return success();
  }

  LogicalResult readItem(yaml::Node *item, size_t index, Entry::Shape shape,
                         int depth) {
    Entry &entry = entries[index];
    if (auto *mapping = dyn_cast_or_null<yaml::MappingNode>(item)) {
      entry.shape = Entry::Shape::Section;
      return readSection(*mapping, entry.key + ".", depth + 1);
    }
    if (isa_and_nonnull<yaml::AliasNode>(item))
      return emitError(entry.loc)
             << "'" << entry.key << "' has a YAML alias; write the value out, "
             << "and quote one that starts with '*'";
    auto *scalar = dyn_cast_or_null<yaml::ScalarNode>(item);
    if (!scalar)
      return refuse(item, "'" + entry.key +
                              "' must be a value, a flat list or a section");
    if (entry.shape != Entry::Shape::Section)
      entry.shape = shape;
    entry.values.push_back(getText(scalar));
    return success();
  }

  std::vector<Entry> entries;
};

} // namespace

FailureOr<std::vector<Entry>> tuner::parseYaml(StringRef text,
                                               StringAttr name) {
  return YamlReader(text, name).read();
}
