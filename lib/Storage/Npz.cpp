// An .npz file is a zip archive of .npy files. Each has a Python dictionary for
// a header, and then its elements. They are read in place, which libraries for
// zip do not offer.

#include "Storage/Bytes.h"
#include "tuner/Storage/Files.h"

#include <array>
#include <charconv>

namespace tuner::storage {

constexpr uint32_t kFileHeader = 0x04034b50, kDirectoryEntry = 0x02014b50,
                   kDirectoryEnd = 0x06054b50, kLongEnd = 0x06064b50,
                   kLongEndLocator = 0x07064b50;

static void require(bool holds, const std::string &cause) {
  if (!holds)
    throw Error(cause);
}

/// The entries of the central directory.
static ByteReader findDirectory(std::span<const std::byte> file) {
  constexpr size_t kEndBytes = 22;
  constexpr size_t kLocatorBytes = 20;
  auto at = [&](uint64_t offset) { return ByteReader(file).skip(offset); };
  // A comment may follow the record at the end.
  size_t end = file.size() - std::min(file.size(), kEndBytes);
  for (; at(end).take<uint32_t>() != kDirectoryEnd; --end)
    require(end > 0 && file.size() - end < kEndBytes + UINT16_MAX,
            "it is no zip archive, or it is truncated");
  ByteReader record = at(end + 12);
  uint64_t size = record.take<uint32_t>();
  uint64_t offset = record.take<uint32_t>();
  if (end >= kLocatorBytes &&
      at(end - kLocatorBytes).take<uint32_t>() == kLongEndLocator) {
    record = at(at(end - kLocatorBytes + 8).take<uint64_t>());
    require(record.take<uint32_t>() == kLongEnd, "its directory is damaged");
    size = record.skip(36).take<uint64_t>();
    offset = record.take<uint64_t>();
  }
  return ByteReader(at(offset).takeBytes(size));
}

namespace {
struct Member {
  std::span<const std::byte> bytes;
  bool isPacked = false;
};
} // namespace

static std::pair<std::string_view, Member>
readMember(ByteReader &directory, std::span<const std::byte> file) {
  require(directory.take<uint32_t>() == kDirectoryEntry,
          "its directory is damaged");
  const bool isEncrypted = (directory.skip(4).take<uint16_t>() & 1) != 0;
  const bool isCompressed = directory.take<uint16_t>() != 0;
  uint64_t size = directory.skip(8).take<uint32_t>();
  uint64_t unpackedSize = directory.take<uint32_t>();
  const auto nameBytes = directory.take<uint16_t>();
  const auto extraBytes = directory.take<uint16_t>();
  const auto commentBytes = directory.take<uint16_t>();
  uint64_t offset = directory.skip(8).take<uint32_t>();
  const std::string_view name = directory.takeText(nameBytes);
  ByteReader extras(directory.takeBytes(extraBytes));
  directory.skip(commentBytes);
  // The extra field 1 has the numbers that do not fit into 32 bits.
  while (extras.size() >= 4) {
    const auto kind = extras.take<uint16_t>();
    ByteReader field(extras.takeBytes(extras.take<uint16_t>()));
    for (uint64_t *number : {&unpackedSize, &size, &offset})
      if (kind == 1 && *number == UINT32_MAX)
        *number = field.take<uint64_t>();
  }

  ByteReader local = ByteReader(file).skip(offset);
  require(local.take<uint32_t>() == kFileHeader, "its directory is damaged");
  const size_t localName = local.skip(22).take<uint16_t>();
  const size_t localExtras = local.take<uint16_t>();
  return {name,
          {local.skip(localName + localExtras).takeBytes(size),
           isEncrypted || isCompressed}};
}

/// What lies between `open` and `close`, after a key of the header.
static std::string_view findValue(std::string_view header,
                                  const std::string &key, char open,
                                  char close) {
  const size_t start = header.find("'" + key + "':");
  const size_t first = start == std::string_view::npos
                           ? start
                           : header.find(open, start + key.size() + 2);
  const size_t last =
      first == std::string_view::npos ? first : header.find(close, first + 1);
  require(last != std::string_view::npos, "its header has no '" + key + "'");
  return header.substr(first + 1, last - first - 1);
}

static TensorType parseType(std::string_view header) {
  // In the order of `ElementType`.
  constexpr auto kCodes = std::to_array<std::string_view>(
      {"|b1", "|u1", "|i1", "<i2", "<i4", "<i8", "bf16", "<f2", "<f4", "<f8"});
  const std::string_view code = findValue(header, "descr", '\'', '\'');
  const auto *found = std::ranges::find(kCodes, code);
  require(found != kCodes.end(), "its dtype '" + std::string(code) +
                                     "' is not supported; convert it with "
                                     "astype to int64 or float32");
  TensorType type{static_cast<ElementType>(found - kCodes.begin())};
  std::string_view sizes = findValue(header, "shape", '(', ')');
  while (sizes.find_first_not_of(", ") != std::string_view::npos) {
    sizes.remove_prefix(sizes.find_first_not_of(", "));
    int64_t &size = type.shape.emplace_back();
    const auto [end, error] = std::from_chars(sizes.begin(), sizes.end(), size);
    require(error == std::errc() && size >= 0 && type.shape.size() <= kMaxRank,
            "its shape is malformed");
    sizes = {end, sizes.end()};
  }
  require(!sizeOverflows(type), "its size overflows");
  require(findValue(header, "fortran_order", ':', ',').ends_with("False"),
          "it is in Fortran order; save numpy.ascontiguousarray of it");
  return type;
}

static TensorView parseArray(const Member &member) {
  require(!member.isPacked, "it is compressed, and so cannot be mapped; use "
                            "numpy.savez, not savez_compressed");
  ByteReader reader(member.bytes);
  require(reader.takeText(6) == "\x93NUMPY", "it is no .npy file");
  const auto version = reader.take<uint8_t>();
  require(version >= 1 && version <= 3, "its version of .npy is unknown");
  reader.skip(1);
  const uint32_t length =
      version == 1 ? reader.take<uint16_t>() : reader.take<uint32_t>();
  const TensorType type = parseType(reader.takeText(length));
  return {type, reader.takeBytes(type.countBytes())};
}

namespace {

class NpzFile final : public TensorSource {
public:
  explicit NpzFile(const std::filesystem::path &path) : path(path), file(path) {
    try {
      for (ByteReader directory = findDirectory(file.getBytes());
           directory.size() > 0;)
        if (const auto [name, member] = readMember(directory, file.getBytes());
            name.ends_with(".npy"))
          members[std::string(name.substr(0, name.size() - 4))] = member;
    } catch (const Error &error) {
      throw Error("'" + path.string() +
                  "' is not a valid .npz file: " + error.what());
    }
  }

  const std::filesystem::path &getPath() const override { return path; }

  std::vector<std::string> getNames() const override {
    std::vector<std::string> names;
    names.reserve(members.size());
    for (const auto &[name, member] : members)
      names.push_back(name);
    return names;
  }

  std::optional<TensorView> find(const std::string &name) override {
    const auto found = members.find(name);
    if (found == members.end())
      return std::nullopt;
    try {
      return parseArray(found->second);
    } catch (const Error &error) {
      throw Error("tensor '" + name + "' in '" + path.string() +
                  "': " + error.what());
    }
  }

  void release() override { file.release(); }

private:
  std::filesystem::path path;
  MappedFile file;
  std::map<std::string, Member> members;
};

} // namespace

std::unique_ptr<TensorSource> openNpz(const std::filesystem::path &path) {
  return std::make_unique<NpzFile>(path);
}

} // namespace tuner::storage
