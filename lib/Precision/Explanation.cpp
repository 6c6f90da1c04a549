#include "Precision/Explanation.h"

#include "Support/Names.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace tuner;

namespace {

struct Entry {
  const Node *node;
  bool readsNarrow, writesNarrow;
  /// Such as `bf16 -> f32`.
  std::string precision;
  Reason reason;
};

} // namespace

static Entry describe(const Node &node, ArrayRef<OpOperand *> free,
                      const PrecisionGraph &graph,
                      const PrecisionAssignment &assignment, NarrowType type) {
  auto isNarrow = [&](Value value) {
    return graph.isNarrow(value) || assignment.isNarrowed(value);
  };
  auto spell = [&](bool narrow, Value value) {
    if (narrow)
      return stringifyNarrowType(type).str();
    return llvm::formatv("{0}", getElementTypeOrSelf(value)).str();
  };
  Entry entry{.node = &node, .reason = assignment.getReason(node)};
  entry.readsNarrow = llvm::any_of(free, [&](OpOperand *use) {
    return graph.isNarrow(use->get()) ||
           assignment.needsNarrow(*use).value_or(isNarrow(use->get()) ||
                                                 graph.getWidened(use->get()));
  });
  entry.writesNarrow = llvm::any_of(node.outputs, isNarrow);
  entry.precision = spell(entry.readsNarrow, free.front()->get());
  if (!node.is(PrecisionClass::Follow) && !node.outputs.empty())
    entry.precision += " -> " + spell(entry.writesNarrow, node.outputs.front());
  return entry;
}

/// The module's path, or else the node's name, with `*` for each number that is
/// a part of its own, so that layers share a row.
static std::string nameRow(Location loc) {
  SmallVector<StringRef, 2> names = getSourceNames(loc);
  if (names.empty())
    return describeSource(loc);
  std::string row;
  for (StringRef rest = names[names.size() > 1 ? 1 : 0]; !rest.empty();) {
    size_t length = rest.take_while(llvm::isDigit).size();
    if (length > 0 && !row.empty() && !llvm::isAlnum(row.back()))
      row += '*';
    else
      row += llvm::isPrint(rest.front()) ? rest.front() : '?';
    rest = rest.drop_front(row.back() == '*' ? std::max<size_t>(length, 1) : 1);
  }
  return row;
}

/// One row for the ops of a source that have the same precision and reason.
static void printTable(ArrayRef<Entry> entries, raw_ostream &stream) {
  using Key = std::tuple<std::string, std::string, Reason>;
  llvm::MapVector<Key, llvm::MapVector<StringRef, int64_t>,
                  std::map<Key, unsigned>>
      rows;
  for (const Entry &entry : entries)
    ++rows[{nameRow(entry.node->op->getLoc()), entry.precision, entry.reason}]
          [entry.node->op->getName().stripDialect()];

  std::array<size_t, 3> widths = {};
  SmallVector<std::array<std::string, 4>, 0> lines = {
      {"source", "precision", "reason", "ops"}};
  for (const auto &[key, ops] : rows) {
    SmallVector<std::string> counted;
    for (auto [name, count] : ops)
      counted.push_back(count > 1 ? llvm::formatv("{0} {1}", count, name).str()
                                  : name.str());
    lines.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key).str(),
                     llvm::join(counted, ", ")});
  }
  for (const auto &line : lines)
    for (auto [width, cell] : llvm::zip(widths, line))
      width = std::max(width, cell.size() + 2);
  for (const auto &line : lines) {
    for (auto [width, cell] : llvm::zip(widths, line))
      stream << llvm::left_justify(cell, width);
    stream << line.back() << '\n';
  }
}

static void emitRemark(const Entry &entry) {
  Operation *op = entry.node->op;
  auto options = remark::RemarkOpts::name("precision").category("amp");
  if (auto function = op->getParentOfType<FunctionOpInterface>())
    options = options.function(function.getName());
  auto emit =
      entry.readsNarrow || entry.writesNarrow ? remark::passed : remark::missed;
  emit(op->getLoc(), options)
      << remark::metric("source", describeSource(op->getLoc()))
      << remark::metric("op", op->getName().getStringRef())
      << remark::metric("precision", entry.precision)
      << remark::reason("{0}", entry.reason);
}

void tuner::explain(const PrecisionGraph &graph,
                    const PrecisionAssignment &assignment, NarrowType type,
                    Location loc, raw_ostream *table) {
  if (!table && !loc.getContext()->getRemarkEngine())
    return;
  SmallVector<Entry, 0> entries;
  int64_t narrowOps = 0;
  int64_t contractions = 0;
  int64_t narrowContractions = 0;
  for (const Node &node : graph.getNodes()) {
    // The port of its first result speaks for an op with a scalar body.
    if (node.isJunction() || node.is(PrecisionClass::Cast) ||
        (node.isPort() &&
         !llvm::is_contained(node.op->getResults().take_front(),
                             node.outputs.front())))
      continue;
    SmallVector<OpOperand *> free;
    for (OpOperand &use : node.op->getOpOperands())
      if (graph.isFree(use))
        free.push_back(&use);
    if (free.empty())
      continue;
    const Entry &entry =
        entries.emplace_back(describe(node, free, graph, assignment, type));
    emitRemark(entry);
    narrowOps += int64_t{entry.readsNarrow};
    contractions += int64_t{node.contracts()};
    narrowContractions += int64_t{entry.readsNarrow && node.contracts()};
  }

  PlacementProblem::Cost cost = assignment.getCost();
  std::string totals = llvm::formatv(
      "{0} of {1} ops read {2}, {3} of {4} contractions among them; {5} casts "
      "move {6:f0} bytes; about {7:f0} bytes are saved for backward",
      narrowOps, entries.size(), stringifyNarrowType(type), narrowContractions,
      contractions, cost.casts, cost.castBytes, cost.savedBytes);
  remark::analysis(loc, remark::RemarkOpts::name("totals").category("amp"))
      << remark::add("{0}", totals);
  if (!table)
    return;
  printTable(entries, *table);
  *table << '\n' << totals << '\n';
}
