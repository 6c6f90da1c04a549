// Splits PTX into words and punctuation.

#ifndef TUNER_TEST_CUDA_EMULATOR_PTX_LEXER_H
#define TUNER_TEST_CUDA_EMULATOR_PTX_LEXER_H

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tuner::emulator::ptx {

struct SyntaxError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A word includes its dots, as in `ld.global.f32` and `%tid.x`. A copy of a
/// lexer remembers a place in the text.
class Lexer {
public:
  /// The text ends with a zero.
  explicit Lexer(const char *text) : token(text, text) { advance(); }

  /// Empty at the end of the text.
  std::string_view peek() const { return token; }
  int getLine() const { return line; }
  bool isAtNumber() const;

  std::string_view take();
  bool consume(std::string_view expected);
  void expect(std::string_view expected);
  /// An integer, or the bits of a float in hexadecimal.
  uint64_t takeNumber();

  void skipLine();
  /// Skips up to and including the brace that closes the next one.
  void skipBraces();

  /// Throws, with the text of the current line.
  [[noreturn]] void reject(const std::string &problem) const;

private:
  void advance();

  std::string_view token;
  const char *lineStart = token.data();
  int line = 1;
};

} // namespace tuner::emulator::ptx

#endif // TUNER_TEST_CUDA_EMULATOR_PTX_LEXER_H
