#include "Trials/Text.h"

#include "Trials/Json.h"
#include "tuner/Storage/Files.h"

#include <array>
#include <charconv>
#include <iomanip>

namespace tuner::trials {

template <typename Number>
static std::optional<Number> parseAll(std::string_view text) {
  Number number{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return number;
}

std::optional<int64_t> parseInteger(std::string_view text) {
  return parseAll<int64_t>(text);
}

std::optional<double> parseNumber(std::string_view text) {
  return parseAll<double>(text);
}

std::string printNumber(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number,
                                     std::chars_format::general, 12)
                           .ptr};
}

std::string toLower(std::string_view text) {
  std::string lower(text);
  for (char &letter : lower)
    if (letter >= 'A' && letter <= 'Z')
      letter += 'a' - 'A';
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size(); start += parts.back().size() + 1)
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  return parts;
}

std::string join(const std::vector<std::string> &parts,
                 std::string_view separator) {
  std::string text;
  for (const std::string &part : parts)
    text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLimit = 300;
  std::string line(text.substr(0, kLimit));
  std::ranges::replace_if(
      line, [](unsigned char letter) { return letter < ' '; }, ' ');
  line.erase(0, line.find_first_not_of(' '));
  line.erase(line.find_last_not_of(' ') + 1);
  line = Json::parse(
      Json(line).dump(-1, ' ', false, Json::error_handler_t::replace));
  return text.size() > kLimit ? line + "..." : line;
}

std::string digest(std::string_view text) {
  uint32_t hash = 0x811C9DC5; // FNV-1a
  for (unsigned char letter : text)
    hash = (hash ^ letter) * 0x01000193;
  std::ostringstream digits;
  digits << std::hex << std::setw(8) << std::setfill('0') << hash;
  return digits.str();
}

std::string readText(const std::filesystem::path &path, size_t limit) {
  storage::MappedFile file(path);
  std::span<const std::byte> bytes = file.getBytes();
  if (bytes.size() > limit)
    fail("{}: is larger than {} MiB", path.string(), limit >> 20);
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

void createFolder(const std::filesystem::path &path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    fail("cannot create the folder '{}': {}", path.string(), error.message());
}

Json parseJson(std::string_view text, const std::string &name) {
  auto limitDepth = [&](int depth, Json::parse_event_t, Json &) {
    if (depth > kMaxNesting)
      fail("{}: nests more than {} deep", name, kMaxNesting);
    return true;
  };
  try {
    return Json::parse(text, limitDepth);
  } catch (const Json::exception &error) {
    fail("{}: is not JSON in UTF-8: {}", name, explain(error));
  }
}

std::string explain(const Json::exception &error) {
  std::string_view message = error.what();
  return excerpt(message.substr(message.find(' ') + 1));
}

} // namespace tuner::trials
