#include "Precision/Safety.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/StringSet.h"

using namespace tuner;

Safety::Safety(const PrecisionGraph &graph, const DenseSet<Value> &deniedValues,
               const Ranges &ranges)
    : graph(graph), magnitudes(graph) {
  for (Value value : deniedValues)
    mark(value, reasons::kDeniedName);
  compareRanges(ranges);
  markAngles();
  markResults();
}

//===----------------------------------------------------------------------===//
// Names, recorded ranges and angles
//===----------------------------------------------------------------------===//

/// Marks a value and its views, so that a matmul of a transposed weight counts
/// as reading that weight.
void Safety::mark(Value value, Reason reason) {
  for (SmallVector<Value> pending = {value}; !pending.empty();) {
    Value next = pending.pop_back_val();
    if (!marked.try_emplace(next, reason).second)
      continue;
    for (OpOperand &use : next.getUses())
      if (const Node *user = graph.getUser(use);
          user && user->traits.arithmetic == Arithmetic::Moves &&
          (user->isJunction() || user->inputs.size() == 1))
        llvm::append_range(pending, user->outputs);
  }
}

void Safety::compareRanges(const Ranges &ranges) {
  // Values grow as training goes on.
  constexpr double kMargin = 2;
  llvm::StringSet<> matched;
  auto compare = [&](Value value, const std::string &key) {
    auto found = ranges.find(key);
    if (found == ranges.end())
      return;
    matched.insert(key);
    auto [largest, typical] = found->second;
    if (largest * kMargin > magnitudes.getLimits().largest)
      mark(value, reasons::kSeenLarge);
    else if (typical > 0 && typical < magnitudes.getLimits().smallestNormal)
      mark(value, reasons::kSeenSmall);
  };
  if (ranges.empty())
    return;
  for (const Node &node : graph.getNodes())
    if (!node.isJunction() && !node.isPort() && !node.outputs.empty() &&
        !graph.getTraining().origins.contains(node.op))
      compare(node.outputs.front(), getRangeKey(node.op));
  for (auto [value, name] : graph.getTraining().names)
    compare(value, getRangeKey(name.getValue()));

  // Tensors keep their names in any version of a program, and casts come and
  // go.
  int64_t majority = 0;
  for (StringRef key : llvm::make_first_range(ranges))
    if (!key.starts_with(getRangeKey("")) && !key.starts_with("cast "))
      majority += matched.contains(key) ? 1 : -1;
  hasMatchedRanges = !matched.empty() && majority >= 0;
}

/// Follows the operands of periodic functions back, through at most one
/// contraction: the product of positions and frequencies.
void Safety::markAngles() {
  using Visit = std::pair<Value, unsigned>;
  SmallVector<Visit> pending;
  DenseSet<Visit> seen;
  auto enter = [&](const Node &node, unsigned contractions) {
    angleMakers.insert(&node);
    for (OpOperand *use : node.inputs)
      if (isFloat(use->get()) && seen.insert({use->get(), contractions}).second)
        pending.emplace_back(use->get(), contractions);
  };
  for (const Node &node : graph.getNodes())
    if (node.traits.arithmetic == Arithmetic::Periodic)
      enter(node, 0);
  while (!pending.empty()) {
    auto [value, contractions] = pending.pop_back_val();
    angles.insert(value);
    const Node *producer = graph.getProducer(value);
    if (!producer || producer->is(PrecisionClass::Tolerant))
      continue;
    contractions += producer->contracts() ? 1 : 0;
    if (contractions <= 1)
      enter(*producer, contractions);
  }
}

/// A plain function does not say which of its ops add up a shared weight's
/// gradient, or update a weight. Both are sums that lead to an f32 result, so
/// this follows each back through its sums, and the products that go into them.
void Safety::markResults() {
  // Each value, and whether a sum lies between it and the result.
  SmallVector<std::pair<Value, bool>> pending;
  DenseSet<std::pair<Value, int>> seen;
  auto leaves = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return !graph.getUser(use) && user->getNumResults() == 0 &&
           (user->hasTrait<OpTrait::ReturnLike>() ||
            !user->hasTrait<OpTrait::IsTerminator>());
  };
  for (const Node &node : graph.getNodes())
    for (Value output : node.outputs)
      if (isWide(output) && llvm::any_of(output.getUses(), leaves))
        pending.emplace_back(output, false);
  while (!pending.empty()) {
    auto [value, isTerm] = pending.pop_back_val();
    const Node *node = graph.getProducer(value);
    if (!node || !node->is(PrecisionClass::Follow) ||
        !seen.insert({value, int{isTerm}}).second)
      continue;
    Arithmetic arithmetic = node->traits.arithmetic;
    bool scales = arithmetic == Arithmetic::Multiplies ||
                  arithmetic == Arithmetic::Divides;
    if (arithmetic != Arithmetic::Adds && arithmetic != Arithmetic::Moves &&
        !scales)
      continue;
    isTerm |= arithmetic == Arithmetic::Adds;
    if (isTerm && arithmetic != Arithmetic::Moves)
      resultMakers.insert(node);
    for (OpOperand *use : node->inputs)
      pending.emplace_back(use->get(), isTerm);
  }
}

//===----------------------------------------------------------------------===//
// Hazards
//===----------------------------------------------------------------------===//

Reason Safety::getHardHazard(Value value) const {
  if (Reason reason = marked.lookup(value); !reason.empty())
    return reason;
  // What is narrow already has nothing more to lose.
  if (!isWide(value) || graph.getWidened(value))
    return {};
  Magnitude known = magnitudes.get(value);
  if (known.taint == Taint::Integer)
    return reasons::kInteger;
  if (known.gain * kHeadroom > magnitudes.getLimits().largest)
    return reasons::kOverflow;
  if (known.vanishes ||
      (known.gain > 0 && known.gain < magnitudes.getLimits().smallestUseful))
    return reasons::kVanishing;
  return {};
}

Reason Safety::getOutputHazard(Value value) const {
  if (Reason reason = getHardHazard(value); !reason.empty())
    return reason;
  if (angles.contains(value))
    return reasons::kAngle;
  Taint taint = magnitudes.get(value).taint;
  if (taint == Taint::None)
    return {};
  return taint == Taint::Guard ? reasons::kGuard : reasons::kStatistic;
}

Reason Safety::getInputHazard(const Node &node) const {
  auto isDenied = [&](Value value) {
    return marked.lookup(value) == reasons::kDeniedName;
  };
  if (llvm::any_of(node.outputs, isDenied) ||
      llvm::any_of(node.inputs,
                   [&](OpOperand *use) { return isDenied(use->get()); }))
    return reasons::kDeniedName;
  if (angleMakers.contains(&node))
    return reasons::kAngle;
  for (OpOperand *use : node.freeInputs) {
    Reason reason = getHardHazard(use->get());
    if (reason.empty() && magnitudes.carriesTaint(node) &&
        magnitudes.get(use->get()).taint != Taint::None)
      reason = getOutputHazard(use->get());
    if (!reason.empty())
      return reason;
  }
  return resultMakers.contains(&node) ? reasons::kResult : Reason();
}
