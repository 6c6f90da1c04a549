#include "Storage/Cells.h"

#include <algorithm>

namespace tuner::storage {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::string_view kNarrowSpace = "\xE2\x80\xAF";
constexpr std::string_view kMinusSign = "\xE2\x88\x92";

static bool consume(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

static std::string_view takeDigits(std::string_view &text) {
  std::string_view digits =
      text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::string_view trimCell(std::string_view cell) {
  for (size_t size = cell.size() + 1; cell.size() < size;) {
    size = cell.size();
    for (std::string_view blank : std::initializer_list<std::string_view>{
             " ", "\t", "\r", "\n", kNoBreakSpace}) {
      consume(cell, blank);
      if (cell.ends_with(blank))
        cell.remove_suffix(blank.size());
    }
  }
  return cell;
}

std::optional<std::string> respellNumber(std::string_view cell, char mark) {
  std::string number;
  if (consume(cell, "-") || consume(cell, kMinusSign))
    number = "-";
  std::string_view lead = takeDigits(cell);
  if (lead.empty())
    return std::nullopt;
  number += lead;
  while (consume(cell, mark == '.' ? "," : ".") || consume(cell, " ") ||
         consume(cell, "'") || consume(cell, kNoBreakSpace) ||
         consume(cell, kNarrowSpace)) {
    std::string_view group = takeDigits(cell);
    if (group.size() != 3 || lead.size() > 3 || lead.front() == '0')
      return std::nullopt;
    number += group;
  }
  if (consume(cell, {&mark, 1})) {
    std::string_view fraction = takeDigits(cell);
    if (fraction.empty())
      return std::nullopt;
    (number += '.') += fraction;
  }
  std::string_view exponent = cell;
  if (consume(cell, "e") || consume(cell, "E")) {
    if (!consume(cell, "-"))
      consume(cell, "+");
    if (takeDigits(cell).empty())
      return std::nullopt;
  }
  if (!cell.empty())
    return std::nullopt;
  return number += exponent;
}

bool needsApostrophe(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of('\''), cell.size()));
  auto isPlain = [](unsigned char letter) { return std::isalnum(letter); };
  if (std::ranges::all_of(cell, isPlain) || respellNumber(cell, '.') == cell)
    return false;
  return std::string_view("=+-@").find(cell.front()) !=
             std::string_view::npos ||
         trimCell(cell) != cell || respellNumber(cell, '.') ||
         respellNumber(cell, ',');
}

} // namespace tuner::storage
