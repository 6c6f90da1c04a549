// Einsum, as products of two operands at a time, from left to right.

#include "Import/Converters/Converters.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;
using namespace tuner::importer;

namespace {
/// A tensor with a letter for each axis. Those of an ellipsis are the codes
/// from 1, counted from its end.
struct Term {
  int64_t find(char letter) const {
    return static_cast<int64_t>(letters.find(letter));
  }
  bool has(char letter) const { return StringRef(letters).contains(letter); }

  Value tensor;
  std::string letters;
};
} // namespace

static std::string spellOut(StringRef text, int64_t ellipsis) {
  auto [before, after] = text.split("...");
  require(llvm::all_of(before, llvm::isAlpha) &&
              llvm::all_of(after, llvm::isAlpha),
          "'{0}' in its equation is malformed", text);
  std::string letters = before.str();
  for (; ellipsis > 0 && text.contains("..."); --ellipsis)
    letters += static_cast<char>(ellipsis);
  return letters + after.str();
}

static Value arrange(TensorBuilder &b, const Term &term, StringRef letters) {
  return b.transpose(term.tensor,
                     llvm::map_to_vector(letters, [&](char letter) {
                       return term.find(letter);
                     }));
}

/// Adds up along the axes whose letters are not among `kept`.
static Term keepOnly(TensorBuilder &b, const Term &term, StringRef kept) {
  Axes axes;
  std::string letters;
  for (auto [axis, letter] : llvm::enumerate(term.letters)) {
    if (kept.contains(letter))
      letters += letter;
    else
      axes.push_back(static_cast<int64_t>(axis));
  }
  return {b.sum(term.tensor, axes), letters};
}

/// Broadcasts axes of size 1, and keeps the diagonal where a letter repeats.
static Term normalize(TensorBuilder &b, Term term,
                      const DenseMap<char, int64_t> &sizes) {
  Shape shape = llvm::map_to_vector<6>(
      term.letters, [&](char each) { return sizes.at(each); });
  checkShape(shape);
  term.tensor = broadcastTo(b, term.tensor, shape);
  for (int64_t axis = std::ssize(shape); axis-- > 0;) {
    int64_t first = term.find(term.letters[axis]);
    if (first == axis)
      continue;
    Value own = b.positions(shapeOf(term.tensor), axis);
    Value agrees = b.compare(Predicate::Equal, own,
                             b.positions(shapeOf(term.tensor), first));
    term.tensor = b.sum(b.keepWhere(agrees, term.tensor), axis);
    term.letters.erase(axis, 1);
  }
  return term;
}

/// Contracts the shared letters that are not `needed` later.
static Term multiply(TensorBuilder &b, Term lhs, Term rhs,
                     const std::string &needed,
                     const DenseMap<char, int64_t> &sizes) {
  lhs = keepOnly(b, lhs, needed + rhs.letters);
  rhs = keepOnly(b, rhs, needed + lhs.letters);
  std::string batch;
  std::string rows;
  std::string depth;
  std::string columns;
  for (char letter : lhs.letters) {
    std::string &shared = StringRef(needed).contains(letter) ? batch : depth;
    (rhs.has(letter) ? shared : rows) += letter;
  }
  llvm::copy_if(rhs.letters, std::back_inserter(columns),
                [&](char letter) { return !lhs.has(letter); });
  auto getShape = [&](StringRef letters) {
    Shape shape = llvm::map_to_vector<6>(
        letters, [&](char each) { return sizes.at(each); });
    checkShape(shape);
    return shape;
  };
  auto count = [&](StringRef letters) {
    return llvm::product_of(getShape(letters));
  };
  Shape result = getShape(batch + rows + columns);
  Value left = b.reshape(arrange(b, lhs, batch + rows + depth),
                         {count(batch), count(rows), count(depth)});
  Value right = b.reshape(arrange(b, rhs, batch + depth + columns),
                          {count(batch), count(depth), count(columns)});
  // The library has no products of integers or doubles.
  Value product;
  if (count(depth) > 1 && holdsFloats(left) && !elementOf(left).isF64()) {
    product = b.matmul(left, right);
  } else {
    Shape all = {count(batch), count(rows), count(depth), count(columns)};
    checkShape(all);
    left = b.broadcast(left, all, {0, 1, 2});
    product = b.sum(b.mul(left, b.broadcast(right, all, {0, 2, 3})), 2);
  }
  return {b.reshape(product, result), batch + rows + columns};
}

static Value convertEinsum(Node &node, TensorBuilder &b) {
  std::string equation = node.getAttribute<StringRef>("equation").str();
  llvm::erase(equation, ' ');
  auto [operands, result] = StringRef(equation).split("->");
  require(operands.count(',') + 1 == node.countInputs(),
          "its equation is not for {0} inputs", node.countInputs());

  SmallVector<Term> terms;
  DenseMap<char, int64_t> sizes;
  int64_t ellipsis = 0;
  Value first = node.getInput(0, Elements::Numbers);
  for (StringRef text : llvm::split(operands, ',')) {
    Value tensor = node.getInputLike(terms.size(), first);
    int64_t unnamed = rankOf(tensor) - std::ssize(spellOut(text, 0));
    require(unnamed == 0 || (unnamed > 0 && text.contains("...")),
            "'{0}' does not suit the shape {1}", text, List{shapeOf(tensor)});
    ellipsis = std::max(ellipsis, unnamed);
    terms.push_back({tensor, spellOut(text, unnamed)});
    for (auto [letter, size] : llvm::zip(terms.back().letters, shapeOf(tensor)))
      if (int64_t &known = sizes.try_emplace(letter, 1).first->second;
          known == 1)
        known = size;
  }
  // Without an arrow, the result has the letters that come once, in order.
  std::string implied = "...";
  for (char letter = 'A'; letter <= 'z'; ++letter)
    if (operands.count(letter) == 1)
      implied += letter;
  std::string wanted =
      spellOut(StringRef(equation).contains("->") ? result : implied, ellipsis);
  for (char letter : wanted)
    require(sizes.contains(letter) && llvm::count(wanted, letter) == 1,
            "its result cannot have the letter '{0}' like this", letter);

  Term total = normalize(b, terms.front(), sizes);
  for (size_t next = 1; next < terms.size(); ++next) {
    std::string needed = wanted;
    for (const Term &later : llvm::drop_begin(terms, next + 1))
      needed += later.letters;
    total = multiply(b, total, normalize(b, terms[next], sizes), needed, sizes);
  }
  return arrange(b, keepOnly(b, total, wanted), wanted);
}

ArrayRef<Converter> importer::getEinsumConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Einsum", 64, convertEinsum},
  });
  return kConverters;
}
