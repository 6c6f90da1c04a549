#include "Input.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>

using namespace tuner;
using nlohmann::json;

StringRef tuner::getInputName(StringRef path) {
  return path == "-" ? "<stdin>" : path;
}

std::string tuner::readBoundedText(StringRef path, size_t maxMiB) {
  auto refuseFile = [&](const std::string &cause) {
    refuse("cannot read {0}: {1}", getInputName(path), cause);
  };
  std::unique_ptr<FILE, int (*)(FILE *)> opened(
      path == "-" ? nullptr : std::fopen(path.str().c_str(), "rb"),
      std::fclose);
  FILE *file = path == "-" ? stdin : opened.get();
  if (!file)
    refuseFile(std::generic_category().message(errno));

  std::string text((maxMiB << 20) + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file));
  if (std::ferror(file))
    refuseFile(std::generic_category().message(errno));
  if (text.size() > maxMiB << 20)
    refuseFile(llvm::formatv("it is larger than {0} MiB", maxMiB));
  if (StringRef(text).contains('\0'))
    refuseFile("it is not text in UTF-8");
  return text;
}

std::string tuner::excerpt(StringRef text) {
  constexpr size_t kMaxLength = 40;
  std::string result;
  llvm::raw_string_ostream stream(result);
  llvm::printEscapedString(text.take_front(kMaxLength), stream);
  return text.size() > kMaxLength ? result + "..." : result;
}

std::string tuner::appendKey(StringRef path, StringRef key) {
  return (path + (path.empty() ? "" : ".") + excerpt(key)).str();
}

namespace {
/// Refuses what the library's own parser lets through.
class Screen final : public json::json_sax_t {
public:
  bool null() override { return endValue(); }
  bool boolean(bool) override { return endValue(); }
  bool number_integer(int64_t) override { return endValue(); }
  bool number_unsigned(uint64_t) override { return endValue(); }
  bool number_float(double, const std::string &) override { return endValue(); }
  bool string(std::string &) override { return endValue(); }
  bool binary(json::binary_t &) override { return endValue(); }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string &name) override {
    levels.back().key = name;
    if (!levels.back().keys.insert(name).second)
      refuse("'{0}' is given twice", getPath());
    return true;
  }

  bool parse_error(size_t, const std::string &,
                   const json::exception &error) override {
    // Leaves out the library's code for the error, and its quote of raw text.
    StringRef cause = StringRef(error.what()).split("] ").second;
    refuse("not valid JSON: {0}",
           cause.split("; last read").first.take_front(200));
  }

private:
  struct Level {
    /// In an object, that of the current value.
    std::optional<std::string> key;
    llvm::StringSet<> keys;
    size_t index = 0;
  };

  std::string getPath() const {
    std::string path;
    for (const Level &level : levels)
      path = level.key ? appendKey(path, *level.key)
                       : llvm::formatv("{0}[{1}]", path, level.index).str();
    return path;
  }

  bool enter() {
    constexpr size_t kMaxNesting = 8;
    if (levels.size() == kMaxNesting)
      refuse("'{0}' nests more than {1} deep", getPath(), kMaxNesting);
    levels.emplace_back();
    return true;
  }

  bool leave() {
    levels.pop_back();
    return endValue();
  }

  bool endValue() {
    if (!levels.empty())
      ++levels.back().index;
    return true;
  }

  std::vector<Level> levels;
};
} // namespace

json tuner::parseJson(StringRef text) {
  Screen screen;
  json::sax_parse(text.begin(), text.end(), &screen);
  return json::parse(text.begin(), text.end());
}
