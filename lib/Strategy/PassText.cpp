// Writes passes in MLIR's syntax for pipelines, which has quotes but no
// escapes.

#include "Strategy/Keys.h"
#include "Strategy/Steps.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;

static bool hasPairedBraces(StringRef text) {
  int64_t depth = 0;
  for (char c : text) {
    depth += (c == '{') - (c == '}');
    if (depth < 0)
      return false;
  }
  return depth == 0;
}

/// What MLIR would misread even inside quotes, if anything.
static StringRef findUnquotable(StringRef text) {
  if (text.empty())
    return "nothing in it";
  if (text.trim() != text)
    return "a space at its start or end";
  if (text.contains('"') && text.contains('\''))
    return "both kinds of quote";
  if (!hasPairedBraces(text))
    return "a brace without its partner";
  if (llvm::any_of(text, [](unsigned char c) { return c < ' '; }))
    return "a control character";
  return "";
}

static bool isBare(StringRef text) {
  return llvm::all_of(text, [](char c) {
    return llvm::isAlnum(c) || StringRef("_.+-/*?").contains(c);
  });
}

static std::string quote(const std::string &text) {
  if (isBare(text))
    return text;
  char mark = StringRef(text).contains('"') ? '\'' : '"';
  return mark + text + mark;
}

using Items = std::vector<std::string>;

static Items getItems(bool flag) { return {flag ? "true" : "false"}; }
static Items getItems(int64_t number) { return {std::to_string(number)}; }
static Items getItems(double number) { return {formatNumber(number)}; }
static Items getItems(const Items &texts) { return texts; }
static Items getItems(const std::string &text) {
  return text.empty() ? Items() : Items{text};
}
static Items getItems(const std::vector<double> &numbers) {
  auto texts = llvm::map_range(numbers, formatNumber);
  return {texts.begin(), texts.end()};
}

FailureOr<std::string> tuner::formatCall(const PassCall &call,
                                         const Strategy &strategy) {
  SmallVector<std::string> options;
  for (const PassCall::Option &option : call.options) {
    const StrategyValue &value =
        option.value ? *option.value : strategy.getValue(option.key);
    Items items =
        std::visit([](const auto &each) { return getItems(each); }, value);
    if (items.empty())
      continue;
    for (const std::string &item : items)
      if (StringRef fault = findUnquotable(item); !fault.empty())
        return emitError(strategy.getLoc(option.key))
               << "'" << item << "' in '"
               << (option.key.empty() ? option.name : option.key) << "' has "
               << fault << ", which a pass pipeline cannot hold; in a name, "
               << "'?' matches any character";

    std::string text = llvm::join(llvm::map_to_vector(items, quote), ",");
    // MLIR unwraps a list once as a whole, and then each item.
    bool isWrapped =
        std::holds_alternative<Items>(value) && !llvm::all_of(items, isBare);
    options.push_back(option.name + "=" +
                      (isWrapped ? "{" + text + "}" : text));
  }
  if (options.empty())
    return call.pass;
  return call.pass + "{" + llvm::join(options, " ") + "}";
}
