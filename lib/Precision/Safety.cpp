#include "Precision/Safety.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace tuner;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// How much larger than 1 unknown data is taken to be.
constexpr double kHeadroom = 16;

static bool isFloat(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

Safety::Safety(const PrecisionGraph &graph, const DenseSet<Value> &deniedValues,
               const Ranges &ranges)
    : graph(graph) {
  const llvm::fltSemantics &narrow = graph.getNarrowType().getFloatSemantics();
  largest = APFloat::getLargest(narrow).convertToDouble();
  smallestNormal = APFloat::getSmallestNormalized(narrow).convertToDouble();
  // Below this, fewer than seven bits are left.
  smallestUseful = 64 * APFloat::getSmallest(narrow).convertToDouble();
  largestExactInteger =
      std::ldexp(1, static_cast<int>(APFloat::semanticsPrecision(narrow)));

  graph.propagate([&](const Node &node) { return update(node); });
  for (Value value : deniedValues)
    mark(value, reasons::kDeniedName);
  compareRanges(ranges);
  markAngles();
}

//===----------------------------------------------------------------------===//
// Magnitudes
//===----------------------------------------------------------------------===//

/// The elements of a constant, or just one if they are all the same.
static SmallVector<Attribute> getElements(Attribute constant) {
  auto elements = dyn_cast<ElementsAttr>(constant);
  if (!elements)
    return {constant};
  auto values = elements.tryGetValues<Attribute>();
  if (!values || elements.empty())
    return {};
  if (elements.isSplat())
    return {*values->begin()};
  return llvm::to_vector(*values);
}

/// The facts about a value that no node makes.
Safety::Facts Safety::describeSource(Value value) const {
  Attribute constant;
  SmallVector<Attribute> elements;
  if (matchPattern(value, m_Constant(&constant)))
    elements = getElements(constant);
  if (elements.empty() || !isa<FloatAttr, IntegerAttr>(elements.front()))
    return {.gain = isFloat(value) || getElementTypeOrSelf(value).isInteger(1)
                        ? 1
                        : kInfinity};

  Facts found{.isConstant = true, .isExact = true};
  for (Attribute element : elements) {
    if (auto integer = dyn_cast<IntegerAttr>(element)) {
      found.gain = std::max(found.gain,
                            std::abs(integer.getValue().signedRoundToDouble()));
      continue;
    }
    APFloat number = cast<FloatAttr>(element).getValue();
    double magnitude = std::abs(FloatAttr::getValueAsDouble(number));
    bool losesInfo = false;
    number.convert(graph.getNarrowType().getFloatSemantics(),
                   APFloat::rmNearestTiesToEven, &losesInfo);
    found.isExact &= !losesInfo;
    found.vanishes |= magnitude > 0 && magnitude < smallestUseful;
    if (std::isfinite(magnitude))
      found.gain = std::max(found.gain, magnitude);
  }
  return found;
}

/// A node's output has no facts until that node has been visited.
Safety::Facts Safety::getFacts(Value value) const {
  auto [entry, isNew] = facts.try_emplace(value);
  if (isNew && !graph.getProducer(value))
    entry->second = describeSource(value);
  return entry->second;
}

double Safety::computeGain(const Node &node, Value output) const {
  bool holdsFloats = isFloat(output);
  double unknown = holdsFloats ? 1 : kInfinity;
  if (getElementTypeOrSelf(output).isInteger(1))
    return 1;
  if (node.traits.arithmetic == Arithmetic::Counts)
    return estimateElements(output) - 1;

  // Indices and conditions have no part in the result's magnitude.
  SmallVector<Facts, 3> inputs;
  for (OpOperand *use : node.inputs)
    if (node.is(PrecisionClass::Cast) || isFloat(use->get()) == holdsFloats)
      inputs.push_back(getFacts(use->get()));
  auto gains =
      llvm::map_to_vector(inputs, [](const Facts &each) { return each.gain; });
  if (gains.empty())
    return unknown;
  double most = *llvm::max_element(gains);
  // So that zero times an unknown integer is zero.
  auto multiply = [](double lhs, double rhs) {
    return lhs == 0 || rhs == 0 ? 0 : lhs * rhs;
  };

  switch (node.traits.arithmetic) {
  case Arithmetic::Moves: {
    Value source = node.inputs.front()->get();
    bool changesKind =
        node.is(PrecisionClass::Cast) && isFloat(source) != holdsFloats;
    return changesKind && (!holdsFloats || std::isinf(most)) ? unknown : most;
  }
  case Arithmetic::Clamps:
    // A far bound leaves the data as it is.
    return holdsFloats && gains.size() > 1 && *llvm::min_element(gains) <= 1
               ? std::min(most, 1.0)
               : most;
  case Arithmetic::Adds:
    return holdsFloats ? most : llvm::sum_of(gains);
  case Arithmetic::Multiplies:
    return multiply(gains.front(), gains.back());
  case Arithmetic::Divides:
    if (!holdsFloats)
      return gains.front();
    return inputs.back().isConstant && gains.back() > 0
               ? gains.front() / gains.back()
               : 1;
  case Arithmetic::Sums: {
    double terms = estimateElements(node.inputs.front()->get()) /
                   std::max(estimateElements(output), 1.0);
    // A running sum has as many results as terms.
    auto shaped = dyn_cast<ShapedType>(output.getType());
    if (terms == 1 && shaped && shaped.hasStaticShape() && shaped.getRank() > 0)
      terms = static_cast<double>(*llvm::max_element(shaped.getShape()));
    return multiply(most, terms);
  }
  default:
    return unknown;
  }
}

Safety::Taint Safety::computeTaint(const Node &node, Value output) const {
  if (!isFloat(output) || node.inputs.empty())
    return Taint::None;
  Arithmetic arithmetic = node.traits.arithmetic;
  Value first = node.inputs.front()->get();
  if (node.is(PrecisionClass::Cast) && !isFloat(first))
    return getFacts(first).gain > largestExactInteger ? Taint::Integer
                                                      : Taint::None;

  bool squares = arithmetic == Arithmetic::Raises ||
                 (arithmetic == Arithmetic::Multiplies &&
                  first == node.inputs.back()->get());
  bool hasShortRange = largest < std::numeric_limits<float>::max() / 2;
  Taint own = arithmetic == Arithmetic::Sums || (squares && hasShortRange)
                  ? Taint::Statistic
                  : Taint::None;
  if (node.is(PrecisionClass::Contraction) || node.is(PrecisionClass::Tolerant))
    return own;

  Taint inherited = Taint::None;
  bool meetsData = false;
  for (OpOperand *use : node.inputs) {
    if (!isFloat(use->get()))
      continue;
    Facts input = getFacts(use->get());
    own = input.vanishes ? Taint::Guard : own;
    inherited = std::max(inherited, input.taint);
    meetsData |= !input.isConstant && input.taint == Taint::None;
  }
  return meetsData && !node.isJunction() ? own : std::max(own, inherited);
}

bool Safety::update(const Node &node) {
  // Around a loop a gain can rise for ever.
  constexpr int kMaxUpdates = 16;
  bool hasChanged = false;
  for (Value output : node.outputs) {
    Facts old = getFacts(output);
    Facts found{std::max(old.gain, computeGain(node, output)),
                std::max(old.taint, computeTaint(node, output))};
    if (!node.isJunction() && node.inputs.size() == 1 &&
        node.traits.arithmetic == Arithmetic::Moves && isFloat(output) &&
        isFloat(node.inputs.front()->get())) {
      Facts source = getFacts(node.inputs.front()->get());
      found = source.isConstant ? source : found;
    }
    if (found == old)
      continue;
    if (node.isJunction() &&
        ++updates[&node] > kMaxUpdates * std::ssize(node.outputs))
      found.gain = kInfinity;
    facts[output] = found;
    hasChanged = true;
  }
  return hasChanged;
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
  auto compare = [&](Value value, const std::string &key) {
    auto found = ranges.find(key);
    if (found == ranges.end())
      return;
    hasMatchedRanges = true;
    auto [seenLargest, typical] = found->second;
    if (seenLargest * kMargin > largest)
      mark(value, reasons::kSeenLarge);
    else if (typical > 0 && typical < smallestNormal)
      mark(value, reasons::kSeenSmall);
  };
  if (ranges.empty())
    return;
  for (const Node &node : graph.getNodes())
    if (!node.isJunction() && !node.outputs.empty() &&
        !graph.getTraining().origins.contains(node.op))
      compare(node.outputs.front(), getRangeKey(node.op));
  for (auto [value, name] : graph.getTraining().names)
    compare(value, getRangeKey(name.getValue()));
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
    contractions += producer->is(PrecisionClass::Contraction) ? 1 : 0;
    if (contractions <= 1)
      enter(*producer, contractions);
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
  Facts known = getFacts(value);
  if (known.taint == Taint::Integer)
    return reasons::kInteger;
  if (known.gain * kHeadroom > largest)
    return reasons::kOverflow;
  if (known.vanishes || (known.gain > 0 && known.gain < smallestUseful))
    return reasons::kVanishing;
  return {};
}

Reason Safety::getOutputHazard(Value value) const {
  if (Reason reason = getHardHazard(value); !reason.empty())
    return reason;
  if (angles.contains(value))
    return reasons::kAngle;
  Taint taint = getFacts(value).taint;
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
    if (reason.empty() && node.is(PrecisionClass::Follow) &&
        getFacts(use->get()).taint != Taint::None)
      reason = getOutputHazard(use->get());
    if (!reason.empty())
      return reason;
  }
  return {};
}
