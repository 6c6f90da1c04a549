// Gives the entries of a file their keys and types.

#include "Strategy/Keys.h"
#include "Strategy/Syntax.h"
#include "Support/Names.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <charconv>
#include <cmath>

using namespace tuner;
using Shape = Entry::Shape;

static std::string abbreviate(StringRef text) {
  constexpr size_t kMaxLength = 80;
  return text.size() <= kMaxLength ? text.str()
                                   : text.take_front(kMaxLength).str() + "...";
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

namespace {
/// One text of an entry.
struct Item {
  InFlightDiagnostic refuse(const Twine &rule) const {
    return emitError(entry.loc) << "'" << entry.key << "' must be " << rule
                                << ", got '" << abbreviate(text) << "'";
  }

  const Entry &entry;
  const StrategyKey &key;
  StringRef text;
};
} // namespace

static LogicalResult convert(const Item &item, bool &flag) {
  std::string text = item.text.lower();
  flag = llvm::is_contained({"true", "yes", "on", "1"}, StringRef(text));
  if (!flag &&
      !llvm::is_contained({"false", "no", "off", "0"}, StringRef(text)))
    return item.refuse("true or false");
  return success();
}

static std::optional<double> parseNumber(StringRef text) {
  text.consume_front("+");
  double number = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

static LogicalResult convert(const Item &item, double &number) {
  std::optional<double> parsed = parseNumber(item.text);
  if (!parsed)
    return item.refuse("a number");
  number = *parsed;
  const StrategyKey &key = item.key;
  if (key.excludesMin ? number <= key.min : number < key.min)
    return item.refuse((key.excludesMin ? "above " : "at least ") +
                       formatNumber(key.min));
  if (key.excludesMax ? number >= key.max : number > key.max)
    return item.refuse((key.excludesMax ? "below " : "at most ") +
                       formatNumber(key.max));
  return success();
}

static LogicalResult convert(const Item &item, int64_t &count) {
  // 1.000 is a thousand to some, so a count has no point, unless it ends in .0.
  StringRef digits = item.text;
  digits.consume_back(".0");
  std::optional<double> number = parseNumber(digits);
  if (!number || digits.contains('.') || *number != std::trunc(*number))
    return item.refuse("a whole number");
  if (std::abs(*number) > std::numeric_limits<int32_t>::max())
    return item.refuse("a whole number of 32 bits");
  count = static_cast<int64_t>(*number);
  return convert(item, *number);
}

static LogicalResult convert(const Item &item, std::string &text) {
  if (!llvm::json::isUTF8(item.text))
    return emitError(item.entry.loc)
           << "'" << item.entry.key << "' is not text in UTF-8";
  text = item.text;
  if (item.key.choices.empty())
    return success();
  std::ranges::replace(text, '_', '-');
  for (const std::string &choice : item.key.choices) {
    if (item.text.equals_insensitive(choice) ||
        StringRef(text).equals_insensitive(choice)) {
      text = choice;
      return success();
    }
  }
  return item.refuse("one of " + llvm::join(item.key.choices, ", "));
}

template <typename T>
static LogicalResult convertEntry(const Entry &entry, const StrategyKey &key,
                                  T &value) {
  if (entry.shape != Shape::Scalar)
    return emitError(entry.loc)
           << "'" << entry.key << "' must be one value, not a list";
  return convert({entry, key, entry.values.front()}, value);
}

/// A single value counts as a list of one.
template <typename T>
static LogicalResult convertEntry(const Entry &entry, const StrategyKey &key,
                                  std::vector<T> &list) {
  list.clear();
  for (StringRef text : entry.values)
    if (failed(convert({entry, key, text}, list.emplace_back())))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

static bool isSection(const StrategyKeys &keys, const std::string &path) {
  auto next = keys.lower_bound(path + ".");
  return next != keys.end() && next->first.starts_with(path + ".");
}

static bool isList(const StrategyKey &key) {
  return std::holds_alternative<std::vector<std::string>>(key.initial) ||
         std::holds_alternative<std::vector<double>>(key.initial);
}

/// Offers the same name in another section, or else a similar one in this.
static std::string suggestKey(const StrategyKeys &keys, StringRef path) {
  if (path.contains("\u00A0"))
    return "; it has a no-break space where a plain one belongs";
  if (path.contains("//"))
    return "; a comment starts with '#', not '//'";
  if (path.contains(':'))
    return "; YAML needs a space after a colon";
  size_t start = path.rfind('.') + 1;
  StringRef section = path.take_front(start);
  StringRef name = path.drop_front(start);
  std::vector<std::string> siblings;
  std::vector<std::string> useful;
  std::vector<std::string> elsewhere;
  for (const auto &[known, key] : keys) {
    StringRef rest = known;
    if (!key.isInert && rest.substr(rest.rfind('.') + 1) == name)
      elsewhere.push_back(known);
    if (!rest.consume_front(section))
      continue;
    siblings.push_back(rest.split('.').first.str());
    if (!key.isInert && key.missingFeature.empty())
      useful.push_back(rest.str());
  }
  if (!elsewhere.empty())
    return "; did you mean '" + llvm::join(elsewhere, "' or '") + "'?";
  std::string similar = suggest(name, siblings);
  if (!similar.empty() || section.empty() || useful.empty())
    return similar;
  return "; the keys that take effect there are " + llvm::join(useful, ", ");
}

static LogicalResult bind(const Entry &entry, Strategy &strategy) {
  const StrategyKeys &keys = strategy.getKeys();
  bool isEmpty = entry.shape == Shape::Nothing;
  if (isSection(keys, entry.key)) {
    if (isEmpty || entry.shape == Shape::Section)
      return success();
    return emitError(entry.loc)
           << "'" << entry.key << "' must be a section of keys, not a value";
  }
  auto found = keys.find(entry.key);
  if (found == keys.end())
    return emitError(entry.loc) << "unknown key '" << abbreviate(entry.key)
                                << "'" << suggestKey(keys, entry.key);
  const StrategyKey &key = found->second;
  if (entry.shape == Shape::Section) {
    std::string configs = entry.key + "_configs";
    return emitError(entry.loc)
           << "'" << entry.key << "' must be a value, not a section"
           << (isSection(keys, configs) ? "; did you mean '" + configs + "'?"
                                        : "");
  }
  if (isEmpty && !isList(key))
    return emitError(entry.loc) << "'" << entry.key << "' has no value";

  StrategyValue value = key.initial;
  if (failed(std::visit(
          [&](auto &each) { return convertEntry(entry, key, each); }, value)))
    return failure();
  strategy.set(entry.key, std::move(value), entry.loc);
  return success();
}

/// The opaque key that `path` is or lies in, if any.
static std::optional<StringRef> findOpaque(const StrategyKeys &keys,
                                           StringRef path) {
  for (size_t end = 0; end != StringRef::npos;) {
    end = path.find('.', end + 1);
    auto key = keys.find(path.take_front(end));
    if (key != keys.end() && key->second.isOpaque)
      return key->first;
  }
  return std::nullopt;
}

/// Joins the entries of a list that repeats its key.
static std::vector<Entry> joinLists(std::vector<Entry> entries,
                                    const StrategyKeys &keys) {
  std::vector<Entry> joined;
  llvm::StringMap<size_t> lists;
  for (Entry &entry : entries) {
    auto key = keys.find(entry.key);
    bool isItem = key != keys.end() && isList(key->second) &&
                  entry.shape != Shape::Section;
    size_t index =
        isItem ? lists.try_emplace(entry.key, joined.size()).first->second
               : joined.size();
    if (index == joined.size())
      joined.push_back(std::move(entry));
    else
      llvm::append_range(joined[index].values, entry.values);
  }
  return joined;
}

static LogicalResult bindAll(ArrayRef<Entry> entries, Strategy &strategy) {
  // A newer file may have keys that this release lacks.
  for (const Entry &entry : entries)
    if (entry.key == "version" &&
        failed(verifyVersion(entry, kStrategyVersion)))
      return failure();
  llvm::StringSet<> seen;
  // The keys within a faulty section would only repeat its error.
  std::optional<std::string> faulty;
  for (const Entry &entry : entries) {
    if (std::optional<StringRef> opaque =
            findOpaque(strategy.getKeys(), entry.key)) {
      if (!entry.values.empty() && !strategy.isGiven(*opaque))
        strategy.set(*opaque, true, entry.loc);
    } else if (!seen.insert(entry.key).second) {
      return emitError(entry.loc) << "'" << entry.key << "' is given twice";
    } else if (!(faulty && entry.key.starts_with(*faulty)) &&
               failed(bind(entry, strategy))) {
      faulty = entry.key + ".";
    }
  }
  return failure(faulty.has_value());
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

/// Paddle saves under any name. Its sections open with `name {`, which YAML
/// lacks, and without sections both formats read alike.
static bool isPrototxt(StringRef text, StringRef name) {
  std::string extension = llvm::sys::path::extension(name).lower();
  if (llvm::is_contained({".prototxt", ".pbtxt", ".textproto", ".txtpb"},
                         StringRef(extension)))
    return true;
  return llvm::any_of(llvm::split(text, '\n'), [](StringRef line) {
    line = line.ltrim();
    StringRef rest =
        line.drop_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    return rest.size() < line.size() && rest.ltrim().starts_with("{");
  });
}

FailureOr<Strategy> Strategy::parse(StringRef text, StringRef name,
                                    const StrategyKeys &keys,
                                    MLIRContext *context) {
  text.consume_front("\xEF\xBB\xBF");
  auto file = StringAttr::get(context, name);
  bool repeatsKeys = isPrototxt(text, name);
  FailureOr<std::vector<Entry>> entries =
      repeatsKeys ? parsePrototxt(text, file) : parseYaml(text, file);
  if (failed(entries))
    return failure();
  if (repeatsKeys)
    entries = joinLists(std::move(*entries), keys);
  Strategy strategy(keys, FileLineColLoc::get(file, 1, 1));
  if (failed(bindAll(*entries, strategy)))
    return failure();
  return strategy;
}

FailureOr<Strategy> Strategy::readFile(StringRef path, const StrategyKeys &keys,
                                       MLIRContext *context) {
  FailureOr<std::string> text = readText(path, /*maxMiB=*/1, context);
  if (failed(text))
    return failure();
  return parse(*text, path, keys, context);
}
