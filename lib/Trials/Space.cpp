#include "tuner/Trials/Space.h"

#include "Trials/Text.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace tuner::trials {

/// Doubles hold every integer up to here.
constexpr double kMaxBound = 0x1p53;
constexpr int kContinuousPoints = 5;

std::string spell(const Value &value) {
  if (const auto *flag = std::get_if<bool>(&value))
    return *flag ? "true" : "false";
  if (const auto *integer = std::get_if<int64_t>(&value))
    return std::to_string(*integer);
  if (const auto *number = std::get_if<double>(&value))
    return printNumber(*number);
  return std::get<std::string>(value);
}

Variable Variable::fixed(std::string name, Value value) {
  return {std::move(name), Kind::Fixed, value, {std::move(value)}};
}

Variable Variable::boolean(std::string name, bool initial) {
  return {std::move(name), Kind::Boolean, initial, {initial, !initial}};
}

Variable Variable::choice(std::string name, std::vector<Value> values,
                          std::optional<Value> initial) {
  if (values.empty())
    fail("the choice '{}' has no values", name);
  for (const Value &value : values)
    if (value.index() != values.front().index())
      fail("the choice '{}' mixes types: {} and {}", name,
           spell(values.front()), spell(value));
  if (!initial)
    initial = values.front();
  if (std::ranges::find(values, *initial) == values.end())
    fail("the choice '{}' lacks its default, {}", name, spell(*initial));
  return {std::move(name), Kind::Choice, *initial, std::move(values)};
}

Variable Variable::floatRange(std::string name, Range range) {
  bool isBounded =
      std::abs(range.start) < kMaxBound && std::abs(range.stop) < kMaxBound;
  if (!isBounded)
    fail("the bounds of the range '{}' must be within 2^53 of zero", name);
  if (range.start > range.stop ||
      (range.start == range.stop && !range.hasEndpoint))
    fail("the range '{}' from {} to {} is empty", name, range.start,
         range.stop);
  if (range.step < 0 || !std::isfinite(range.step))
    fail("the range '{}' needs a positive step, got {}", name, range.step);
  return {std::move(name), Kind::FloatRange, range.start, {}, range};
}

Variable Variable::intRange(std::string name, int64_t start, int64_t stop,
                            int64_t step, bool hasEndpoint) {
  if (step < 1)
    fail("the range '{}' needs a positive step, got {}", name, step);
  Variable variable = floatRange(
      std::move(name), {static_cast<double>(start), static_cast<double>(stop),
                        static_cast<double>(step), hasEndpoint});
  variable.kind = Kind::IntRange;
  variable.initial = start;
  return variable;
}

/// Returns nothing unless the text starts with a number and two dots.
static std::optional<Variable> parseRange(const std::string &name,
                                          std::string_view text) {
  size_t dots = text.find("..");
  std::string_view first = text.substr(0, dots);
  if (dots == std::string_view::npos || !parseNumber(first))
    return std::nullopt;
  std::vector<std::string_view> rest = split(text.substr(dots + 2), ':');
  std::string_view last = rest.front();
  std::string_view step = rest.size() > 1 ? rest.back() : "1";
  if (rest.size() > 2 || !parseNumber(last) || !parseNumber(step))
    fail("the range '{}' must be FIRST..LAST or FIRST..LAST:STEP, got '{}'",
         name, text);
  if (parseInteger(first) && parseInteger(last) && parseInteger(step))
    return Variable::intRange(name, *parseInteger(first), *parseInteger(last),
                              *parseInteger(step), true);
  return Variable::floatRange(name,
                              {*parseNumber(first), *parseNumber(last),
                               rest.size() > 1 ? *parseNumber(step) : 0, true});
}

Variable Variable::parse(std::string_view text) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos ||
      equals + 1 == text.size() || excerpt(text.substr(0, equals)).empty())
    fail("a dimension is NAME=VALUE, NAME=bool, NAME=A,B,C or "
         "NAME=FIRST..LAST[:STEP], got '{}'",
         excerpt(text));
  std::string name(text.substr(0, equals));
  text.remove_prefix(equals + 1);
  if (text == "bool")
    return boolean(name);
  if (std::optional<Variable> range = parseRange(name, text))
    return *range;
  std::vector<Value> values;
  for (std::string_view part : split(text, ','))
    values.emplace_back(std::string(part));
  return values.size() == 1 ? fixed(name, values.front())
                            : choice(name, values);
}

static double countPoints(const Variable::Range &range) {
  // A stop that is on the grid may miss it by a rounding.
  double steps = (range.stop - range.start) / range.step;
  return range.hasEndpoint ? std::floor(steps + 1e-9) + 1
                           : std::max(1.0, std::ceil(steps - 1e-9));
}

static Value getPoint(const Variable &variable, double offset) {
  double point = variable.range.start + offset;
  if (variable.kind == Variable::Kind::IntRange)
    return static_cast<int64_t>(point);
  // What is left of cancelling, as in -0.3 + 3 * 0.1, is zero.
  if (std::abs(point) < 1e-12 * offset)
    return 0.0;
  return *parseNumber(printNumber(point));
}

std::vector<Value> Variable::enumerate() const {
  if (!choices.empty())
    return choices;
  if (range.start == range.stop)
    return {initial};
  Range grid = range;
  if (grid.step == 0)
    grid.step =
        (grid.stop - grid.start) / (kContinuousPoints - grid.hasEndpoint);
  double count = countPoints(grid);
  if (count > kMaxCandidates)
    fail("the range '{}' has more than {} values", name, kMaxCandidates);
  std::vector<Value> values(static_cast<size_t>(count));
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = getPoint(*this, static_cast<double>(index) * grid.step);
  return values;
}

Value Variable::draw(uint64_t seed) const {
  // The standard fixes this engine's output, and not that of distributions.
  double unit = static_cast<double>(std::mt19937_64(seed)() >> 11) * 0x1p-53;
  if (!choices.empty())
    return choices[static_cast<size_t>(unit *
                                       static_cast<double>(choices.size()))];
  if (range.step == 0)
    return range.start + unit * (range.stop - range.start);
  return getPoint(*this, std::floor(unit * countPoints(range)) * range.step);
}

Value Space::declare(Variable variable) {
  if (std::ranges::count(variables, variable.name, &Variable::name))
    return get(variable.name);
  values.push_back(variable.initial);
  variables.push_back(std::move(variable));
  return values.back();
}

size_t Space::locate(std::string_view name) const {
  auto found = std::ranges::find(variables, name, &Variable::name);
  if (found == variables.end())
    fail("no variable is named '{}'", name);
  return found - variables.begin();
}

const Value &Space::get(std::string_view name) const {
  return values[locate(name)];
}

void Space::set(std::string_view name, Value value) {
  values[locate(name)] = std::move(value);
}

void addDimensions(storage::Table &candidates, const Space &space) {
  for (const Variable &variable : space.getVariables()) {
    if (candidates.findColumn(variable.name))
      fail("the dimension '{}' is already a column of the candidates",
           variable.name);
    std::vector<Value> values = variable.enumerate();
    size_t count = candidates.rows.size() * values.size();
    if (count > kMaxCandidates ||
        count * candidates.columns.size() > storage::kMaxTableCells)
      fail("the dimension '{}' makes {} candidates; a search has at most {}, "
           "with {} cells",
           variable.name, count, kMaxCandidates, storage::kMaxTableCells);
    std::vector<storage::Table::Row> rows;
    for (const storage::Table::Row &row : candidates.rows)
      for (const Value &value : values)
        rows.emplace_back(row).cells.push_back(spell(value));
    candidates.columns.push_back(variable.name);
    candidates.rows = std::move(rows);
  }
}

} // namespace tuner::trials
