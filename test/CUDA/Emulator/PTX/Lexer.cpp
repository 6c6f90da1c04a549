#include "CUDA/Emulator/PTX/Lexer.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace tuner::emulator::ptx {

static bool isDigit(char c) { return c >= '0' && c <= '9'; }

static bool isInWord(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) ||
         c == '.' || c == '%' || c == '_' || c == '$';
}

void Lexer::advance() {
  const char *start = token.data() + token.size();
  for (bool isInComment = false; *start; ++start) {
    if (*start == '\n') {
      ++line;
      lineStart = start + 1;
    } else if (start[0] == (isInComment ? '*' : '/') &&
               start[1] == (isInComment ? '/' : '*')) {
      isInComment = !isInComment;
      ++start;
    } else if (!isInComment && start[0] == '/' && start[1] == '/') {
      start += std::strcspn(start, "\n") - 1;
    } else if (!isInComment && *start > ' ') {
      break;
    }
  }
  const char *end = start;
  while (isInWord(*end) || (end[0] == ':' && end[1] == ':'))
    end += *end == ':' ? 2 : 1;
  token = {start, end == start && *end ? end + 1 : end};
}

bool Lexer::isAtNumber() const {
  return token == "-" || (!token.empty() && isDigit(token.front()));
}

std::string_view Lexer::take() {
  const std::string_view taken = token;
  if (taken.empty())
    reject("the text ends early");
  advance();
  return taken;
}

bool Lexer::consume(std::string_view expected) {
  if (token != expected)
    return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view expected) {
  if (!consume(expected))
    reject("expected '" + std::string(expected) + "'");
}

uint64_t Lexer::takeNumber() {
  if (consume("-"))
    return -takeNumber();
  std::string_view digits = token;
  if (digits.ends_with('U'))
    digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (base == 8 && digits.size() > 2 && std::strchr("xXfFdD", digits[1])) {
    base = 16;
    digits.remove_prefix(2);
  }
  uint64_t value = 0;
  const char *start = digits.data();
  const char *end = start + digits.size();
  const auto [last, error] = std::from_chars(start, end, value, base);
  if (error != std::errc() || last != end)
    reject("expected a number");
  advance();
  return value;
}

void Lexer::skipLine() {
  const char *start = token.data();
  token = {start, std::strcspn(start, "\n")};
  advance();
}

void Lexer::skipBraces() {
  expect("{");
  for (int depth = 1; depth > 0;) {
    const char first = take().front();
    depth += (first == '{') - (first == '}');
  }
}

void Lexer::reject(const std::string &problem) const {
  const char *start = lineStart + std::strspn(lineStart, " \t");
  const size_t length = std::min<size_t>(std::strcspn(start, "\n"), 200);
  throw SyntaxError("line " + std::to_string(line) + ": " + problem + ": " +
                    std::string(start, length));
}

} // namespace tuner::emulator::ptx
