// Saves and loads a trial as JSON.

#include "Trials/Json.h"
#include "Trials/Text.h"
#include "tuner/Trials/Trial.h"

#include <cmath>

namespace tuner::trials {

constexpr int64_t kVersion = 1;
constexpr std::array<std::string_view, 5> kKindNames = {
    "Fixed", "Boolean", "Choice", "IntRange", "FloatRange"};

static Json saveValue(const Value &value) {
  return std::visit([](const auto &held) { return Json(held); }, value);
}

static Value loadValue(const Json &json) {
  if (json.is_boolean())
    return json.get<bool>();
  if (json.is_number_integer())
    return json.get<int64_t>();
  if (json.is_number())
    return json.get<double>();
  return json.get<std::string>();
}

/// JSON has no numbers for NaN and the infinities.
static Json saveNumber(double number) {
  return std::isfinite(number) ? Json(number) : Json(printNumber(number));
}

static double loadNumber(const Json &json) {
  if (json.is_string())
    if (std::optional<double> number = parseNumber(json.get<std::string>()))
      return *number;
  return json.get<double>();
}

template <typename Number>
static Json saveOptional(std::optional<Number> number) {
  return number ? Json(*number) : Json();
}

template <typename Number>
static std::optional<Number> loadOptional(const Json &json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<Number>());
}

static Json saveVariable(const Variable &variable) {
  Json state = {{"name", variable.name},
                {"default", saveValue(variable.initial)}};
  if (variable.kind == Variable::Kind::Choice)
    for (const Value &value : variable.choices)
      state["values"].push_back(saveValue(value));
  if (variable.choices.empty()) {
    auto saveBound = [&](double bound) {
      return variable.kind == Variable::Kind::IntRange
                 ? Json(static_cast<int64_t>(bound))
                 : Json(bound);
    };
    state["start"] = saveBound(variable.range.start);
    state["stop"] = saveBound(variable.range.stop);
    state["step"] = saveBound(variable.range.step);
    state["endpoint"] = variable.range.hasEndpoint;
  }
  return {{"class_name", kKindNames[static_cast<size_t>(variable.kind)]},
          {"state", state}};
}

static Variable loadVariable(const Json &json) {
  const Json &state = json.at("state");
  std::string kind = json.at("class_name");
  std::string name = state.at("name");
  if (kind == "Fixed")
    return Variable::fixed(name, loadValue(state.at("default")));
  if (kind == "Boolean")
    return Variable::boolean(name, state.at("default"));
  if (kind == "Choice") {
    std::vector<Value> values;
    for (const Json &value : state.at("values"))
      values.push_back(loadValue(value));
    return Variable::choice(name, values, loadValue(state.at("default")));
  }
  if (kind != "IntRange" && kind != "FloatRange")
    fail("'{}' is no kind of variable", excerpt(kind));
  Variable variable =
      kind == "IntRange"
          ? Variable::intRange(name, state.at("start"), state.at("stop"),
                               state.at("step"), state.at("endpoint"))
          : Variable::floatRange(name,
                                 {state.at("start"), state.at("stop"),
                                  state.at("step"), state.at("endpoint")});
  variable.initial = loadValue(state.at("default"));
  return variable;
}

static Json saveSpace(const Space &space) {
  Json variables = Json::array();
  Json values = Json::object();
  for (const Variable &variable : space.getVariables()) {
    variables.push_back(saveVariable(variable));
    values[variable.name] = saveValue(space.get(variable.name));
  }
  return {{"variables", variables}, {"values", values}};
}

static Space loadSpace(const Json &json) {
  Space space;
  for (const Json &variable : json.at("variables"))
    space.declare(loadVariable(variable));
  for (const auto &[name, value] : json.at("values").items())
    space.set(name, loadValue(value));
  return space;
}

static Json saveSeries(const Series &series) {
  Json records = Json::array();
  for (auto [step, value] : series.values)
    records.push_back({{"step", step}, {"value", saveNumber(value)}});
  return {
      {"direction", series.direction == Direction::Minimize ? "min" : "max"},
      {"records", records}};
}

static Series loadSeries(const Json &json) {
  std::string direction = json.at("direction");
  if (direction != "min" && direction != "max")
    fail("a direction is min or max, got '{}'", excerpt(direction));
  Series series{direction == "min" ? Direction::Minimize : Direction::Maximize};
  for (const Json &record : json.at("records"))
    series.values[record.at("step")] = loadNumber(record.at("value"));
  return series;
}

std::string Trial::saveState() const {
  Json series = Json::object();
  for (const auto &[name, metric] : metrics)
    series[name] = saveSeries(metric);
  Json state = {{"version", kVersion},
                {"id", id},
                {"candidate", candidate},
                {"status", getName(getStatus())},
                {"fate", getName(fate)},
                {"reason", reason},
                {"score", saveOptional(score)},
                {"best_step", saveOptional(bestStep)},
                {"peak_memory_gib", saveOptional(peakMemoryGiB)},
                {"readings", readings},
                {"seconds", seconds},
                {"space", saveSpace(space)},
                {"recorder", {{"metrics", series}}}};
  return state.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

static Fate loadFate(const std::string &name) {
  for (uint8_t number = 0; number <= static_cast<uint8_t>(Fate::Skipped);
       ++number)
    if (getName(Fate(number)) == name)
      return Fate(number);
  fail("'{}' is no fate of a trial", excerpt(name));
}

static Trial loadTrial(const Json &state) {
  if (state.at("version") != kVersion)
    fail("has version {}, and this release reads version {}",
         excerpt(state.at("version").dump()), kVersion);
  Trial trial{.id = state.at("id"),
              .candidate = state.at("candidate"),
              .fate = loadFate(state.at("fate")),
              .reason = state.at("reason"),
              .space = loadSpace(state.at("space")),
              .score = loadOptional<double>(state.at("score")),
              .bestStep = loadOptional<int64_t>(state.at("best_step")),
              .peakMemoryGiB =
                  loadOptional<double>(state.at("peak_memory_gib")),
              .seconds = state.at("seconds")};
  for (const auto &[name, value] : state.at("readings").items())
    trial.readings[name] = value;
  for (const auto &[name, series] : state.at("recorder").at("metrics").items())
    trial.metrics[name] = loadSeries(series);
  return trial;
}

Trial Trial::loadState(std::string_view text, const std::string &name) {
  Json state = parseJson(text, name);
  try {
    return loadTrial(state);
  } catch (const Json::exception &error) {
    fail("{}: is not the state of a trial: {}", name, explain(error));
  } catch (const storage::Error &error) {
    fail("{}: {}", name, error.what());
  }
}

} // namespace tuner::trials
