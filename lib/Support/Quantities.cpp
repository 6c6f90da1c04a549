#include "Support/Quantities.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>
#include <cmath>

using namespace tuner;

std::optional<double> tuner::parseQuantity(StringRef text, StringRef unit) {
  double number = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  StringRef prefix = text.drop_front(end - text.begin()).ltrim();
  // Links are often given in bits, as `Gb/s`.
  bool isBits = prefix.ends_with("b/s") ||
                (prefix.ends_with("b") && llvm::isUpper(prefix.front()));
  if (error != std::errc() || isBits ||
      !(prefix.consume_back_insensitive(unit) ||
        (unit == "FLOP/s" && prefix.consume_back_insensitive("FLOPS"))))
    return std::nullopt;
  if (!prefix.empty()) {
    size_t power = StringRef("kmgtp").find_insensitive(prefix.front());
    bool isBinary = prefix.drop_front().equals_insensitive("i");
    if (power == StringRef::npos || (prefix.size() > 1 && !isBinary))
      return std::nullopt;
    number *= std::pow(isBinary ? 1024 : 1000, power + 1);
  }
  return number > 0 && std::isfinite(number) ? std::optional(number)
                                             : std::nullopt;
}

FailureOr<int64_t> tuner::parseSize(StringRef text, StringRef option,
                                    Location loc) {
  constexpr double kMaxBytes = 0x1p62;
  std::optional<double> bytes = parseQuantity(text, "B");
  if (!bytes || *bytes < 1)
    return emitError(loc) << option
                          << " must be a positive size with its unit, "
                          << "such as 32MiB or 80GiB, got '" << text << "'";
  return static_cast<int64_t>(std::min(*bytes, kMaxBytes));
}

std::string tuner::abbreviate(double value, bool isBinary) {
  StringRef prefixes = isBinary ? "KMGTPE" : "kMGTPE";
  std::string prefix;
  for (; value >= 999.5 && !prefixes.empty();
       prefixes = prefixes.drop_front()) {
    value /= isBinary ? 1024 : 1000;
    prefix = (prefixes.take_front() + (isBinary ? "i" : "")).str();
  }
  int decimals = 0;
  if (!prefix.empty())
    decimals = int{value < 99.95} + int{value < 9.995};
  return llvm::formatv("{0} {1}", llvm::format("%.*f", decimals, value),
                       prefix);
}

std::string tuner::formatSeconds(double seconds) {
  if (seconds >= 1)
    return llvm::formatv("{0:f3} s", seconds);
  return seconds >= 1e-3 ? llvm::formatv("{0:f2} ms", seconds * 1e3).str()
                         : llvm::formatv("{0:f1} us", seconds * 1e6).str();
}
