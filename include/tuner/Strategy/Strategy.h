// A strategy: the switches and settings that say how to train.

#ifndef TUNER_STRATEGY_STRATEGY_H
#define TUNER_STRATEGY_STRATEGY_H

#include "mlir/IR/Location.h"
#include "tuner/Support/LLVM.h"

#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace tuner {

using StrategyValue =
    std::variant<bool, int64_t, double, std::string, std::vector<std::string>,
                 std::vector<double>>;

/// What a file may say under one name.
struct StrategyKey {
  /// The default, whose type is the key's.
  StrategyValue initial;
  /// The bounds of a number, or of each in a list.
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  bool excludesMin = false, excludesMax = false;
  /// If there are any, a text must be one of these, in either letter case.
  std::vector<std::string> choices;
  /// If set, what tuner lacks for any value but the default.
  std::string missingFeature;
  /// The value is checked, and then changes nothing.
  bool isInert = false;
  /// The contents go unchecked. The value is whether there are any.
  bool isOpaque = false;
};

/// Keys by path, such as `amp_configs.incr_ratio`.
using StrategyKeys = std::map<std::string, StrategyKey, std::less<>>;

/// Values for a set of keys, which must outlive it. Every path given to a
/// method must be one of those keys.
class Strategy {
public:
  /// Every key has its default. `loc` stands for the strategy as a whole.
  Strategy(const StrategyKeys &keys, Location loc) : keys(&keys), loc(loc) {}

  /// Reads JSON, YAML or prototxt, and checks names, types and ranges.
  static FailureOr<Strategy> readFile(StringRef path, const StrategyKeys &keys,
                                      MLIRContext *context);
  /// The same for the text of a file called `name`.
  static FailureOr<Strategy> parse(StringRef text, StringRef name,
                                   const StrategyKeys &keys,
                                   MLIRContext *context);

  const StrategyKeys &getKeys() const { return *keys; }
  const StrategyValue &getValue(StringRef path) const;
  template <typename T>
  const T &get(StringRef path) const {
    return std::get<T>(getValue(path));
  }

  bool isGiven(StringRef path) const { return given.contains(path); }
  /// Whether the value differs from the default.
  bool isChanged(StringRef path) const;
  /// The given paths that start with `prefix`, sorted.
  std::vector<std::string> getGiven(StringRef prefix = "") const;
  /// Where the value is given or, failing that, the strategy's location.
  Location getLoc(StringRef path = "") const;

  void set(StringRef path, StrategyValue value,
           std::optional<Location> where = {});
  void reset(StringRef path) { given.erase(path.str()); }

  /// Writes the given values, inert ones apart, as JSON that `parse` reads.
  void print(raw_ostream &stream, unsigned indent = 0) const;

private:
  struct Setting {
    StrategyValue value;
    Location loc;
  };

  const StrategyKeys *keys;
  Location loc;
  std::map<std::string, Setting, std::less<>> given;
};

} // namespace tuner

#endif // TUNER_STRATEGY_STRATEGY_H
