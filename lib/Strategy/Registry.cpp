#include "Strategy/Keys.h"
#include "tuner/Strategy/MetaOptimizer.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;

MetaOptimizerRegistry::MetaOptimizerRegistry() : keys(getCommonKeys()) {}

static bool isIdentifier(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

llvm::Error MetaOptimizerRegistry::add(MetaOptimizer method) {
  auto refuse = [&](const Twine &cause) {
    return llvm::createStringError("cannot register meta-optimizer '" +
                                   method.name + "': " + cause);
  };
  std::string section = method.name + "_configs";
  if (!isIdentifier(method.name) ||
      !llvm::all_of(llvm::make_first_range(method.configs), isIdentifier))
    return refuse("its name and its keys must be identifiers");
  for (StringRef path : llvm::make_first_range(keys))
    if (StringRef top = path.split('.').first;
        top == method.name || top == section)
      return refuse("the key '" + top + "' is taken");
  if (!method.getPasses)
    return refuse("it has no getPasses");

  StrategyKeys added{{method.name, {false}}};
  for (const auto &[name, key] : method.configs)
    added[(section + "." + Twine(name)).str()] = key;
  auto hasDegree = [&](const StrategyKeys &among) {
    auto key = among.find(method.degreeKey);
    return key != among.end() &&
           std::holds_alternative<int64_t>(key->second.initial);
  };
  if (!method.degreeKey.empty() && !hasDegree(keys) && !hasDegree(added))
    return refuse("'" + method.degreeKey + "' is no key for a whole number");
  keys.merge(added);
  methods.push_back(std::move(method));
  return llvm::Error::success();
}
