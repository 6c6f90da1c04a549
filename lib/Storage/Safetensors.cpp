// A safetensors file is the length of its header as a little-endian u64, the
// header in JSON, and a payload that the tensors cover without gaps.

#include "Storage/Bytes.h"
#include "tuner/Storage/Files.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <tuple>

static_assert(std::endian::native == std::endian::little);

namespace tuner::storage {

using Json = nlohmann::json;

constexpr size_t kLengthBytes = sizeof(uint64_t);
/// The limit of the format's reference implementation.
constexpr uint64_t kMaxHeaderBytes = 100'000'000;
/// The format itself needs three levels.
constexpr int kMaxNesting = 16;
constexpr std::string_view kMetadataKey = "__metadata__";

/// In the order of `ElementType`.
constexpr auto kDtypes = std::to_array<std::string_view>(
    {"BOOL", "U8", "I8", "I16", "I32", "I64", "BF16", "F16", "F32", "F64"});

static std::optional<ElementType> parseDtype(std::string_view dtype) {
  const auto *found = std::ranges::find(kDtypes, dtype);
  if (found == kDtypes.end())
    return std::nullopt;
  return static_cast<ElementType>(found - kDtypes.begin());
}

/// Runs before the parser, which would allocate for each level.
static bool nestsTooDeeply(std::string_view json) {
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < json.size() && depth <= kMaxNesting; ++i) {
    const char c = json[i];
    if (c == '"')
      inString = !inString;
    else if (inString)
      i += c == '\\' ? 1 : 0;
    else if (c == '[' || c == '{')
      ++depth;
    else if (c == ']' || c == '}')
      --depth;
  }
  return depth > kMaxNesting;
}

namespace {

class SafetensorsFile final : public TensorSource {
public:
  explicit SafetensorsFile(const std::filesystem::path &path)
      : path(path), file(path) {
    const Json header = parseHeader(splitOffHeader());
    for (const auto &[name, description] : header.items())
      if (name != kMetadataKey)
        entries.emplace(name, parseEntry(name, description));
    checkCoverage();
  }

  const std::filesystem::path &getPath() const override { return path; }

  std::vector<std::string> getNames() const override {
    std::vector<std::string> names;
    names.reserve(entries.size());
    for (const auto &[name, entry] : entries)
      names.push_back(name);
    return names;
  }

  std::optional<TensorView> find(const std::string &name) override {
    const auto found = entries.find(name);
    if (found == entries.end())
      return std::nullopt;
    const Entry &entry = found->second;
    const std::optional<ElementType> element = parseDtype(entry.dtype);
    if (!element)
      fail(name, "has the unsupported dtype '" + entry.dtype + "'");
    return TensorView{
        .type = {.element = *element, .shape = entry.shape},
        .bytes = payload.subspan(entry.begin, entry.end - entry.begin)};
  }

  void release() override { file.release(); }

private:
  struct Entry {
    std::string dtype;
    std::vector<int64_t> shape;
    int64_t begin = 0, end = 0;
  };

  [[noreturn]] void fail(const std::string &cause) const {
    throw Error("'" + path.string() +
                "' is not a valid safetensors file: " + cause);
  }

  [[noreturn]] void fail(const std::string &name,
                         const std::string &cause) const {
    throw Error("tensor '" + name + "' in '" + path.string() + "' " + cause);
  }

  /// Returns the header, and sets `payload` to what follows it.
  std::string_view splitOffHeader() {
    const std::span<const std::byte> bytes = file.getBytes();
    if (bytes.empty())
      fail("it is empty");
    if (bytes.size() < kLengthBytes)
      fail("it is too short to hold the length of a header");
    uint64_t length = 0;
    std::memcpy(&length, bytes.data(), kLengthBytes);
    const std::span<const std::byte> rest = bytes.subspan(kLengthBytes);
    const std::string header =
        "its header of " + std::to_string(length) + " bytes";
    if (length > rest.size())
      fail(header + " is longer than the file");
    if (length > kMaxHeaderBytes)
      fail(header + " exceeds the limit of " + std::to_string(kMaxHeaderBytes));
    payload = rest.subspan(length);
    return {reinterpret_cast<const char *>(rest.data()), length};
  }

  Json parseHeader(std::string_view text) const {
    if (nestsTooDeeply(text))
      fail("its header nests more than " + std::to_string(kMaxNesting) +
           " levels deep");
    Json header;
    try {
      header = Json::parse(text);
    } catch (const Json::parse_error &error) {
      // The parser's own message quotes input, which may be binary.
      fail("its header is not valid JSON at byte " +
           std::to_string(error.byte));
    } catch (const Json::out_of_range &) {
      fail("its header holds a number that is out of range");
    }
    if (!header.is_object())
      fail("its header is not a JSON object");
    return header;
  }

  std::vector<int64_t> parseSizes(const std::string &name,
                                  const Json &description,
                                  const std::string &key) const {
    const auto isSize = [](const Json &value) {
      return value.is_number_unsigned() && value.get<uint64_t>() <= INT64_MAX;
    };
    const auto list = description.find(key);
    if (list == description.end() || !list->is_array() ||
        !std::ranges::all_of(*list, isSize))
      fail(name, "needs '" + key + "', a list of integers in [0, 2^63)");
    return list->get<std::vector<int64_t>>();
  }

  Entry parseEntry(const std::string &name, const Json &description) const {
    const auto dtype = description.find("dtype");
    if (dtype == description.end() || !dtype->is_string())
      fail(name, "needs 'dtype', a string");
    const std::vector<int64_t> offsets =
        parseSizes(name, description, "data_offsets");
    if (offsets.size() != 2)
      fail(name, "needs two 'data_offsets'");
    Entry entry{.dtype = dtype->get<std::string>(),
                .shape = parseSizes(name, description, "shape"),
                .begin = offsets[0],
                .end = offsets[1]};
    checkExtent(name, entry);
    return entry;
  }

  void checkExtent(const std::string &name, const Entry &entry) const {
    if (entry.shape.size() > kMaxRank)
      fail(name, "has " + std::to_string(entry.shape.size()) +
                     " axes, more than the limit of " +
                     std::to_string(kMaxRank));
    if (entry.begin > entry.end)
      fail(name, "has reversed offsets, " + std::to_string(entry.begin) +
                     " and " + std::to_string(entry.end));
    if (entry.end > std::ssize(payload))
      fail(name, "is truncated: it ends at byte " + std::to_string(entry.end) +
                     " of a payload of " + std::to_string(payload.size()));
    const std::optional<ElementType> element = parseDtype(entry.dtype);
    if (!element)
      return;
    const TensorType type{.element = *element, .shape = entry.shape};
    if (sizeOverflows(type))
      fail(name, "is " + type.str() + ", whose size overflows");
    if (type.countBytes() != entry.end - entry.begin)
      fail(name, "is " + type.str() + ", which takes " +
                     std::to_string(type.countBytes()) +
                     " bytes, but its offsets span " +
                     std::to_string(entry.end - entry.begin));
  }

  void checkCoverage() const {
    std::vector<std::tuple<int64_t, int64_t, const std::string *>> extents;
    extents.reserve(entries.size());
    for (const auto &[name, entry] : entries)
      extents.emplace_back(entry.begin, entry.end, &name);
    std::ranges::sort(extents);
    int64_t covered = 0;
    for (const auto &[begin, end, name] : extents) {
      if (begin < covered)
        fail(*name, "overlaps another tensor");
      if (begin > covered)
        fail(*name, "follows a gap in the payload");
      covered = end;
    }
    if (covered != std::ssize(payload))
      fail("its last " + std::to_string(payload.size() - covered) +
           " bytes belong to no tensor");
  }

  std::filesystem::path path;
  MappedFile file;
  std::span<const std::byte> payload;
  std::map<std::string, Entry> entries;
};

} // namespace

std::unique_ptr<TensorSource>
openSafetensors(const std::filesystem::path &path) {
  return std::make_unique<SafetensorsFile>(path);
}

/// All that comes before the payload.
static std::string encodeHeader(const TensorViews &tensors) {
  Json header = Json::object();
  size_t end = 0;
  for (const auto &[name, tensor] : tensors) {
    if (name == kMetadataKey)
      throw Error("a safetensors file cannot hold a tensor named '" + name +
                  "'");
    Json &entry = header[name];
    entry["dtype"] = kDtypes[static_cast<size_t>(tensor.type.element)];
    entry["shape"] = tensor.type.shape;
    entry["data_offsets"] = std::array{end, end + tensor.bytes.size()};
    end += tensor.bytes.size();
  }

  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error &) {
    throw Error("the names of tensors in a safetensors file must be UTF-8");
  }
  // Padding aligns the payload.
  text.append(-text.size() % kLengthBytes, ' ');

  const auto length = std::bit_cast<std::array<char, kLengthBytes>>(
      static_cast<uint64_t>(text.size()));
  return std::string(length.data(), length.size()) + text;
}

static std::string_view getChars(const TensorView &tensor) {
  return {reinterpret_cast<const char *>(tensor.bytes.data()),
          tensor.bytes.size()};
}

std::string encodeSafetensors(const TensorViews &tensors) {
  std::string content = encodeHeader(tensors);
  for (const auto &[name, tensor] : tensors)
    content += getChars(tensor);
  return content;
}

void writeSafetensors(const std::filesystem::path &path,
                      const TensorViews &tensors) {
  const std::string header = encodeHeader(tensors);
  std::vector<std::string_view> pieces = {header};
  for (const auto &[name, tensor] : tensors)
    pieces.push_back(getChars(tensor));
  writeFile(path, pieces);
}

} // namespace tuner::storage
