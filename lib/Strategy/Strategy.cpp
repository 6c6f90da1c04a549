#include "tuner/Strategy/Strategy.h"

#include "Strategy/Keys.h"
#include "llvm/Support/JSON.h"

#include <array>
#include <charconv>

using namespace tuner;
namespace json = llvm::json;

std::string tuner::formatNumber(double number) {
  std::array<char, 32> text;
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

static const StrategyValue &getInitial(const StrategyKeys &keys,
                                       StringRef path) {
  auto key = keys.find(path);
  if (key == keys.end())
    llvm::reportFatalUsageError("no strategy key is called '" + path + "'");
  return key->second.initial;
}

const StrategyValue &Strategy::getValue(StringRef path) const {
  auto setting = given.find(path);
  return setting == given.end() ? getInitial(*keys, path)
                                : setting->second.value;
}

bool Strategy::isChanged(StringRef path) const {
  const StrategyValue &initial = getInitial(*keys, path);
  // Paddle holds f32, and so shows a default of 0.8 as 0.800000011920929.
  if (const auto *number = std::get_if<double>(&initial))
    return static_cast<float>(*number) != static_cast<float>(get<double>(path));
  return getValue(path) != initial;
}

std::vector<std::string> Strategy::getGiven(StringRef prefix) const {
  std::vector<std::string> paths;
  for (const std::string &path : llvm::make_first_range(given))
    if (path.starts_with(prefix))
      paths.push_back(path);
  return paths;
}

Location Strategy::getLoc(StringRef path) const {
  auto setting = given.find(path);
  return setting == given.end() ? loc : setting->second.loc;
}

void Strategy::set(StringRef path, StrategyValue value,
                   std::optional<Location> where) {
  if (value.index() != getInitial(*keys, path).index())
    llvm::reportFatalUsageError("wrong type for strategy key '" + path + "'");
  given.insert_or_assign(path.str(),
                         Setting{std::move(value), where.value_or(loc)});
}

void Strategy::print(raw_ostream &stream, unsigned indent) const {
  json::Object root{{"version", kStrategyVersion}};
  for (const auto &[path, setting] : given) {
    const StrategyKey &key = keys->at(path);
    if (key.isInert || key.isOpaque)
      continue;
    SmallVector<StringRef> names;
    StringRef(path).split(names, '.');
    json::Object *section = &root;
    for (StringRef name : ArrayRef(names).drop_back())
      section = section->try_emplace(name, json::Object())
                    .first->second.getAsObject();
    (*section)[names.back()] = std::visit(
        [](const auto &value) { return json::Value(value); }, setting.value);
  }
  json::OStream(stream, indent).value(std::move(root));
}
