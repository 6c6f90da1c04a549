#include "Trials/Paddle/Field.h"

#include "Trials/Text.h"

#include <cmath>

namespace fs = std::filesystem;

namespace tuner::trials::paddle {

static Setting makeSetting(const Json &value) {
  std::string json = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (value.is_string())
    return {value, json};
  if (value.is_boolean())
    return {value ? "True" : "False", json};
  return {value.is_null() ? "None" : json, json};
}

Setting Setting::from(const Value &value) {
  return std::visit([](const auto &held) { return makeSetting(held); }, value);
}

Setting Setting::infer(const std::string &text) {
  Json value = Json::parse(toLower(text), nullptr, /*allow_exceptions=*/false);
  return {
      text,
      makeSetting(value.is_number() || value.is_boolean() ? value : Json(text))
          .json};
}

void Field::refuse(const std::string &expected) const {
  fail("{} must be {}, got {}", path.empty() ? "the file" : "'" + path + "'",
       expected, *this ? excerpt(value->dump()) : "nothing");
}

Field Field::operator[](const std::string &key) const {
  static const Json kNull;
  if (*this && !value->is_object())
    refuse("an object");
  return Field(value->contains(key) ? value->at(key) : kNull,
               path.empty() ? key : path + '.' + key);
}

std::vector<std::string> Field::getKeys() const {
  if (*this && !value->is_object())
    refuse("an object");
  std::vector<std::string> keys;
  for (const auto &entry : value->items())
    keys.push_back(entry.key());
  return keys;
}

std::vector<Field> Field::getItems() const {
  if (*this && !value->is_array())
    return {*this};
  std::vector<Field> items;
  for (const Json &item : *value)
    items.emplace_back(item, fillIn("{}[{}]", path, items.size()));
  return items;
}

bool Field::isAuto() const {
  return value->is_string() && toLower(getText()) == "auto";
}

bool Field::getBool() const {
  std::string word = toLower(getSetting().text);
  if (word != "true" && word != "false" && word != "0" && word != "1")
    refuse("true or false");
  return word == "true" || word == "1";
}

int64_t Field::getInteger(int64_t least, int64_t most) const {
  double number = value->is_number() ? value->get<double>() : NAN;
  if (number != std::floor(number) || number < static_cast<double>(least) ||
      number > static_cast<double>(most))
    refuse(fillIn("an integer from {} to {}", least, most));
  return static_cast<int64_t>(number);
}

double Field::getNumber(bool mayBeZero) const {
  double number = value->is_number() ? value->get<double>() : -1;
  if (number < 0 || (number == 0 && !mayBeZero) || number > 1e9)
    refuse(mayBeZero ? "a number from 0 to 1e9"
                     : "a number above 0 and at most 1e9");
  return number;
}

std::string Field::getText() const {
  if (!value->is_string())
    refuse("a string");
  return getSetting().text;
}

Setting Field::getSetting() const {
  Setting setting = makeSetting(*value);
  if (setting.text.find('\0') != std::string::npos)
    refuse("free of NUL characters");
  return setting;
}

fs::path Field::getPath(const fs::path &config) const {
  fs::path file = getText();
  fs::path beside = config.parent_path() / file;
  std::error_code error;
  return !fs::exists(file, error) && fs::exists(beside, error) ? beside : file;
}

} // namespace tuner::trials::paddle
