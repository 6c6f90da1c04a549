// Messages, for code that cannot use LLVM's formatting.

#ifndef TUNER_TOOLS_DRIVER_TEXT_H
#define TUNER_TOOLS_DRIVER_TEXT_H

#include <array>
#include <cerrno>
#include <cstdio>
#include <sstream>
#include <string>

namespace tuner {

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  return std::move(text).str();
}

/// `pattern` is that of `printf`, for one double.
inline std::string formatNumber(const char *pattern, double number) {
  std::array<char, 512> text{};
  std::snprintf(text.data(), text.size(), pattern, number);
  return text.data();
}

/// With all that could act on a terminal spelled out.
inline std::string escape(const std::string &text) {
  std::string escaped;
  for (const unsigned char next : text) {
    if (next >= ' ' && next <= '~' && next != '\\')
      escaped += static_cast<char>(next);
    else
      escaped += concat('\\', next >> 6, (next >> 3) & 7, next & 7);
  }
  return escaped;
}

/// Makes one write, so that the lines of several processes do not mix.
inline void printLine(const std::string &line) {
  std::fputs((line + '\n').c_str(), stderr);
}

inline void printMessage(const char *severity, const std::string &message) {
  printLine(
      concat(program_invocation_short_name, ": ", severity, ": ", message));
}

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_TEXT_H
