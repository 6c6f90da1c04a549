#include "Trials/Log.h"

#include "Trials/Text.h"

#include <algorithm>
#include <cmath>
#include <fstream>

namespace tuner::trials {

constexpr size_t kNowhere = std::string_view::npos;
constexpr double kMalformed = std::numeric_limits<double>::quiet_NaN();

static bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

static bool isInWord(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

/// The end of the text reads as a blank.
static char peek(std::string_view text, size_t at) {
  return at < text.size() ? text[at] : ' ';
}

static std::string_view takeAny(std::string_view &text,
                                std::string_view letters) {
  std::string_view taken = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(taken.size());
  return taken;
}

/// Removes a number from the front, with its groups, exponent and `k` or `M`.
static std::optional<double> takeNumber(std::string_view &text) {
  constexpr std::string_view kDigits = "0123456789";
  std::string number = takeAny(text, "+-").starts_with('-') ? "-" : "";
  std::string start = toLower(text.substr(0, 3));
  if ((start == "nan" || start == "inf") && !isInWord(peek(text, 3)))
    return parseNumber(number + start);
  if (!isDigit(peek(text, text.starts_with('.'))))
    return std::nullopt;
  std::string_view lead = takeAny(text, kDigits);
  number += lead;
  while (text.starts_with(',') && isDigit(peek(text, 1))) {
    text.remove_prefix(1);
    std::string_view group = takeAny(text, kDigits);
    if (group.size() != 3 || lead.size() > 3 || lead == "0")
      return kMalformed;
    number += group;
  }
  while (text.starts_with('.') && isDigit(peek(text, 1))) {
    number += takeAny(text, ".");
    number += takeAny(text, kDigits);
  }
  if (toLower(text.substr(0, 2)) == ".e")
    text.remove_prefix(1);
  bool hasSign = peek(text, 1) == '+' || peek(text, 1) == '-';
  if (toLower(text.substr(0, 1)) == "e" && isDigit(peek(text, 1 + hasSign))) {
    number += takeAny(text, "eE+-");
    number += takeAny(text, kDigits);
  }
  double value = parseNumber(number).value_or(kMalformed);
  char scale = peek(text, 0);
  if ((scale != 'k' && scale != 'K' && scale != 'M') || isInWord(peek(text, 1)))
    return value;
  text.remove_prefix(1);
  return value * (scale == 'M' ? 1e6 : 1e3);
}

static std::optional<double> readLastWord(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  text.remove_prefix(text.find_last_of(" \t:=([|") + 1);
  std::optional<double> number = takeNumber(text);
  return text.empty() ? number : std::nullopt;
}

std::optional<double> findFigure(std::string_view line, std::string_view word) {
  constexpr size_t kReach = 64;
  for (size_t at = line.find(word); at != kNowhere;
       at = line.find(word, at + 1)) {
    std::string_view after = line.substr(at + word.size());
    if ((at > 0 && isInWord(line[at - 1]) && isInWord(word.front())) ||
        (isInWord(peek(after, 0)) && isInWord(word.back())))
      continue;
    bool isLabel = takeAny(after, " \t:=\"'").find_first_of(":=") != kNowhere;
    std::optional<double> following = takeNumber(after);
    std::optional<double> preceding;
    if (!isLabel)
      preceding =
          readLastWord(line.substr(0, at).substr(at - std::min(at, kReach)));
    bool isUnit = word.find('/') != kNowhere;
    if (preceding && (isUnit || !following))
      return preceding;
    if (following)
      return following;
  }
  return std::nullopt;
}

static bool hasAny(std::string_view text,
                   std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) {
    return text.find(part) != kNowhere;
  });
}

static bool saysOutOfMemory(std::string_view lower) {
  return hasAny(lower, {
                           "out of memory", // PyTorch, Paddle, CUDA, tuner-run
                           "out_of_memory",
                           "out-of-memory",
                           "memoryerror",
                           "resourceexhaustederror", // Paddle
                           "errormemoryallocation",  // CUDA
                           "status_alloc_failed",    // cuBLAS, cuDNN
                           "failed to cuda calloc",  // NCCL
                           "failed to cuda malloc",
                           "can't allocate memory", // PyTorch on a CPU
                           "cannot allocate memory",
                           "bad_alloc",
                           "oom-kill", // Slurm
                           "oom_kill",
                       });
}

/// How surely a line tells the cause of a failure.
static int rankAsError(std::string_view lower) {
  // A traceback indents the source that it quotes, perhaps after a rank.
  if (lower.starts_with("  ") || hasAny(lower, {"]:   ", "warning"}))
    return 0;
  if (hasAny(lower, {"error:", "exception:", "fatal:", "what():"}))
    return 2;
  return hasAny(lower, {"error", "fatal", "failed", "segmentation fault"});
}

static std::string dropColors(std::string_view line) {
  std::string plain;
  for (size_t at; (at = line.find("\x1B[")) != kNowhere;) {
    plain += line.substr(0, at);
    line.remove_prefix(at + 2);
    takeAny(line, "0123456789;?");
    line.remove_prefix(!line.empty());
  }
  return plain += line;
}

void LogReader::readLine(std::string_view text) {
  if (text.find_first_not_of(" \t") == kNowhere)
    return;
  std::string line = dropColors(text);
  std::string lower = toLower(line);
  for (const std::string &word : words) {
    std::optional<double> value = findFigure(line, word);
    if (!value)
      continue;
    Figure &figure = figures[word];
    if (figure.values.size() == kMaxSteps)
      figure.values.pop_front();
    figure.values.push_back(*value);
    figure.peak = std::fmax(figure.peak, *value);
    ++figure.count;
    hasRecovered |= word == words.front();
  }
  if (saysOutOfMemory(lower)) {
    if (!outOfMemory)
      outOfMemory = line;
    hasRecovered = false;
  }
  // The first of the surest lines, or else the last line.
  if (int rank = rankAsError(lower); rank > errorRank || errorRank == 0) {
    error = std::move(line);
    errorRank = rank;
  }
}

void LogReader::readFile(const std::filesystem::path &path) {
  forEachLine(path, [&](std::string_view line) { readLine(line); });
}

void forEachLine(const std::filesystem::path &path,
                 const std::function<void(std::string_view)> &visit) {
  constexpr size_t kMaxLineBytes = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string line;
  for (std::istreambuf_iterator<char> next(file), end; next != end; ++next) {
    bool isEnd = *next == '\n' || *next == '\r';
    if (isEnd || line.size() == kMaxLineBytes) {
      visit(line);
      line.clear();
    }
    if (!isEnd)
      line += *next;
  }
  visit(line);
}

} // namespace tuner::trials
