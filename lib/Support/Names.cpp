#include "Support/Names.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

std::string tuner::suggest(StringRef name, ArrayRef<std::string> candidates) {
  // The time of an edit distance is the product of the lengths.
  constexpr size_t kMaxLength = 256;
  std::optional<std::pair<unsigned, StringRef>> best;
  for (StringRef candidate : candidates) {
    std::pair entry(
        name.take_front(kMaxLength)
            .edit_distance_insensitive(candidate.take_front(kMaxLength)),
        candidate);
    best = std::min(best.value_or(entry), entry);
  }
  if (!best || best->first > (name.size() + 1) / 2)
    return "";
  return ("; did you mean '" + best->second + "'?").str();
}

SmallVector<StringRef, 2> tuner::getSourceNames(Location loc) {
  SmallVector<StringRef, 2> names;
  loc->walk([&](Location each) {
    if (auto named = dyn_cast<NameLoc>(each))
      names.push_back(named.getName().getValue());
    return WalkResult::advance();
  });
  return names;
}

std::string tuner::describeSource(Location loc) {
  if (auto named = loc->findInstanceOf<NameLoc>())
    return named.getName().str();
  if (auto place = loc->findInstanceOf<FileLineColLoc>())
    return llvm::formatv("line {0}, column {1}", place.getLine(),
                         place.getColumn());
  return "unnamed";
}
