// The variables that a search tunes.

#ifndef TUNER_TRIALS_SPACE_H
#define TUNER_TRIALS_SPACE_H

#include "tuner/Storage/Table.h"

#include <cstdint>
#include <variant>

namespace tuner::trials {

constexpr size_t kMaxCandidates = 100'000;

using Value = std::variant<bool, int64_t, double, std::string>;

/// The text of a value in a cell. Booleans are `true` and `false`.
std::string spell(const Value &value);

/// The functions that make one throw `storage::Error` if it would have no
/// values, or a default that is not among them.
struct Variable {
  enum class Kind : uint8_t { Fixed, Boolean, Choice, IntRange, FloatRange };

  /// `stop` is left out unless `hasEndpoint`. A step of 0 is continuous.
  struct Range {
    bool operator==(const Range &) const = default;

    double start = 0, stop = 0, step = 0;
    bool hasEndpoint = false;
  };

  static Variable fixed(std::string name, Value value);
  static Variable boolean(std::string name, bool initial = false);
  static Variable choice(std::string name, std::vector<Value> values,
                         std::optional<Value> initial = {});
  static Variable intRange(std::string name, int64_t start, int64_t stop,
                           int64_t step = 1, bool hasEndpoint = false);
  static Variable floatRange(std::string name, Range range);
  /// From `NAME=VALUE`, `NAME=bool`, `NAME=A,B,C` or `NAME=FIRST..LAST[:STEP]`.
  static Variable parse(std::string_view text);

  bool operator==(const Variable &) const = default;

  /// The values that a search tries: five for a continuous range.
  std::vector<Value> enumerate() const;
  /// A uniform draw, which is the same for the same seed.
  Value draw(uint64_t seed) const;

  std::string name;
  Kind kind = Kind::Fixed;
  Value initial;
  /// Empty for a range.
  std::vector<Value> choices;
  Range range;
};

/// Variables, each with a current value.
class Space {
public:
  bool operator==(const Space &) const = default;

  /// Returns the current value. Declaring a name again changes nothing.
  Value declare(Variable variable);
  /// These two throw `storage::Error` for an unknown name.
  const Value &get(std::string_view name) const;
  void set(std::string_view name, Value value);

  const std::vector<Variable> &getVariables() const { return variables; }

private:
  size_t locate(std::string_view name) const;

  std::vector<Variable> variables;
  std::vector<Value> values;
};

/// Adds a column for each variable, and repeats each row for each of its
/// values.
void addDimensions(storage::Table &candidates, const Space &space);

} // namespace tuner::trials

#endif // TUNER_TRIALS_SPACE_H
