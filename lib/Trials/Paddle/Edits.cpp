#include "Trials/Paddle/Edits.h"

#include "Trials/Json.h"
#include "Trials/Text.h"

#include <yaml-cpp/yaml.h>

namespace tuner::trials::paddle {

/// yaml-cpp's tags for a scalar with and without quotes.
constexpr const char *kQuoted = "!", *kPlain = "?";

[[noreturn]] static void refuseKey(const Edit &edit, std::string_view part) {
  fail("{}: cannot set '{}', because what should hold '{}' has no keys",
       edit.file.string(), edit.key, part);
}

static void editJson(Json &root, const Edit &edit) {
  Json *place = &root;
  for (std::string_view part : split(edit.key, '.')) {
    if (!place->is_object() && !place->is_null())
      refuseKey(edit, part);
    place = &(*place)[std::string(part)];
  }
  *place = Json::parse(edit.json);
}

/// Gives each alias a copy, so that an edit changes only one place.
static YAML::Node expand(const YAML::Node &node, const std::string &name,
                         int depth, size_t &count) {
  constexpr size_t kMaxValues = 100'000;
  if (depth > kMaxNesting || ++count > kMaxValues)
    fail("{}: has more than {} values, or nests more than {} deep", name,
         kMaxValues, kMaxNesting);
  YAML::Node copy(node.Type());
  if (node.IsScalar())
    copy = node.Scalar();
  for (const auto &item : node) {
    if (node.IsMap())
      copy.force_insert(expand(item.first, name, depth + 1, count),
                        expand(item.second, name, depth + 1, count));
    else
      copy.push_back(expand(item, name, depth + 1, count));
  }
  copy.SetTag(node.Tag());
  return copy;
}

static YAML::Node convert(const Json &value) {
  YAML::Node node(YAML::NodeType::Null);
  if (value.is_structured()) {
    node = YAML::Node(value.is_object() ? YAML::NodeType::Map
                                        : YAML::NodeType::Sequence);
    for (const auto &[key, item] : value.items()) {
      if (value.is_object())
        node.force_insert(convert(key), convert(item));
      else
        node.push_back(convert(item));
    }
  } else if (value.is_string()) {
    node = value.get<std::string>();
    node.SetTag(kQuoted);
  } else if (!value.is_null()) {
    std::string text = value.dump();
    // To PyYAML, a number such as 1e-05 with no point is a string.
    if (value.is_number_float() && text.find('.') == std::string::npos)
      text.insert(text.find('e'), ".0");
    node = text;
  }
  return node;
}

/// The value that a map has under a key, or inherits through `<<`.
static std::optional<YAML::Node> lookUp(const YAML::Node &map,
                                        const std::string &key) {
  if (map.IsSequence())
    for (const YAML::Node &base : map)
      if (std::optional<YAML::Node> found = lookUp(base, key))
        return found;
  if (!map.IsMap())
    return std::nullopt;
  if (map[key])
    return map[key];
  return map["<<"] ? lookUp(map["<<"], key) : std::nullopt;
}

static void editYaml(const YAML::Node &root, const Edit &edit) {
  YAML::Node place = root;
  for (std::string_view part : split(edit.key, '.')) {
    if (place.IsScalar() || place.IsSequence())
      refuseKey(edit, part);
    std::string key(part);
    if (std::optional<YAML::Node> inherited = lookUp(place, key);
        inherited && !std::as_const(place)[key])
      place[key] = YAML::Clone(*inherited);
    place.reset(place[key]);
  }
  place = convert(Json::parse(edit.json));
}

/// yaml-cpp's own way drops quotes, which would turn "no" into a Boolean.
static void emit(const YAML::Node &node, YAML::Emitter &out) {
  const std::string &tag = node.Tag();
  if (!tag.empty() && tag != kQuoted && tag != kPlain)
    out << YAML::VerbatimTag(tag);
  if (node.IsMap()) {
    out << YAML::BeginMap;
    for (const auto &item : node) {
      emit(item.first, out);
      emit(item.second, out);
    }
    out << YAML::EndMap;
  } else if (node.IsSequence()) {
    out << YAML::BeginSeq;
    for (const YAML::Node &item : node)
      emit(item, out);
    out << YAML::EndSeq;
  } else if (node.IsScalar()) {
    out << (tag == kQuoted ? YAML::DoubleQuoted : YAML::Auto) << node.Scalar();
  } else {
    out << YAML::Null;
  }
}

std::string applyEdits(const std::string &text,
                       const std::filesystem::path &file,
                       const std::vector<Edit> &edits) {
  if (toLower(file.extension().string()) == ".json") {
    Json root = parseJson(text, file);
    for (const Edit &edit : edits)
      if (edit.file == file)
        editJson(root, edit);
    return root.dump(2) + '\n';
  }
  try {
    size_t count = 0;
    YAML::Node root = expand(YAML::Load(text), file, 0, count);
    for (const Edit &edit : edits)
      if (edit.file == file)
        editYaml(root, edit);
    YAML::Emitter out;
    emit(root, out);
    return std::string(out.c_str()) + '\n';
  } catch (const YAML::Exception &error) {
    fail("{}:{}: {}", file.string(), error.mark.line + 1, excerpt(error.msg));
  }
}

} // namespace tuner::trials::paddle
