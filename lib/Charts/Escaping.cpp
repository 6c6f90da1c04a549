#include "Charts/Escaping.h"

#include <nlohmann/json.hpp>

using nlohmann::json;

namespace tuner::charts {

std::string printJson(const json &value) {
  std::string text;
  for (char next : value.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true,
                              json::error_handler_t::replace)) {
    if (next == '<')
      text += "\\u003c";
    else
      text += next;
  }
  return text;
}

/// Besides C0 and C1, there are those that break lines or reverse their
/// direction. UTF-8 sorts as its code points do.
static bool isControl(std::string_view character) {
  auto isIn = [&](std::string_view first, std::string_view last) {
    return first <= character && character <= last;
  };
  return character < " " || isIn("\x7f", "\u009f") ||
         (character > "\u2027" && character < "\u202f") ||
         (character > "\u2065" && character < "\u206a");
}

std::vector<std::string> getPrintableCharacters(const std::string &text) {
  std::vector<std::string> characters;
  for (char next : json::parse(printJson(text)).get<std::string>()) {
    bool isContinuation = (next & 0xC0) == 0x80;
    if (!isContinuation)
      characters.emplace_back();
    characters.back() += next;
  }
  for (std::string &character : characters)
    if (isControl(character))
      character = "?";
  return characters;
}

} // namespace tuner::charts
