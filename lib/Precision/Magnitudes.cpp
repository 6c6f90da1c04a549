#include "Precision/Magnitudes.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace tuner;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

FloatLimits::FloatLimits(FloatType type) {
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  largest = APFloat::getLargest(semantics).convertToDouble();
  smallestNormal = APFloat::getSmallestNormalized(semantics).convertToDouble();
  largestExactInteger = std::exp2(APFloat::semanticsPrecision(semantics));
  smallestUseful = 64 * APFloat::getSmallest(semantics).convertToDouble();
}

Magnitudes::Magnitudes(const PrecisionGraph &graph)
    : graph(graph), limits(graph.getNarrowType()) {
  graph.propagate([&](const Node &node) { return update(node); });
}

/// A node's output has a gain of 0 until that node has been visited.
Magnitude Magnitudes::get(Value value) const {
  auto [entry, isNew] = known.try_emplace(value);
  if (isNew && !graph.getProducer(value))
    entry->second = describeSource(value);
  return entry->second;
}

static double getUnknownGain(Value value) {
  return isFloat(value) || getElementTypeOrSelf(value).isInteger(1) ? 1
                                                                    : kInfinity;
}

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

/// Of a value that no node makes.
Magnitude Magnitudes::describeSource(Value value) const {
  Attribute constant;
  SmallVector<Attribute> elements;
  if (matchPattern(value, m_Constant(&constant)))
    elements = getElements(constant);
  if (elements.empty() || !isa<FloatAttr, IntegerAttr>(elements.front()))
    return {.gain = getUnknownGain(value)};

  Magnitude found{.isConstant = true, .isExact = true};
  for (Attribute element : elements) {
    if (auto integer = dyn_cast<IntegerAttr>(element)) {
      found.gain = std::max(found.gain,
                            std::abs(integer.getValue().signedRoundToDouble()));
      continue;
    }
    APFloat number = cast<FloatAttr>(element).getValue();
    double size = std::abs(FloatAttr::getValueAsDouble(number));
    bool losesInfo = false;
    number.convert(graph.getNarrowType().getFloatSemantics(),
                   APFloat::rmNearestTiesToEven, &losesInfo);
    found.isExact &= !losesInfo;
    found.vanishes |= size > 0 && size < limits.smallestUseful;
    if (std::isfinite(size))
      found.gain = std::max(found.gain, size);
  }
  return found;
}

//===----------------------------------------------------------------------===//
// Gains
//===----------------------------------------------------------------------===//

/// Zero times an unknown integer is zero.
static double multiply(double lhs, double rhs) {
  return lhs == 0 || rhs == 0 ? 0 : lhs * rhs;
}

static ArrayRef<int64_t> getSizes(Value value) {
  auto shaped = dyn_cast<ShapedType>(value.getType());
  return shaped && shaped.hasRank() ? shaped.getShape() : ArrayRef<int64_t>();
}

/// The longest axis of `input` that is not one of `output`'s.
static double findLongestAxis(Value input, Value output = {}) {
  SmallVector<int64_t> sizes(getSizes(input));
  for (int64_t size : output ? getSizes(output) : ArrayRef<int64_t>())
    if (auto *kept = llvm::find(sizes, size); kept != sizes.end())
      sizes.erase(kept);
  sizes.push_back(1);
  return static_cast<double>(*llvm::max_element(sizes));
}

static double countTerms(Value input, Value sum) {
  // A running sum has as many results as terms.
  if (input.getType() == sum.getType())
    return findLongestAxis(input);
  return estimateElements(input) / std::max(estimateElements(sum), 1.0);
}

/// The gain of a result whose operands, of the same kind, are `inputs`.
static double combineGains(const Node &node, ArrayRef<Magnitude> inputs,
                           Value output) {
  auto gains = llvm::map_to_vector(
      inputs, [](const Magnitude &each) { return each.gain; });
  double most = *llvm::max_element(gains);
  bool isReal = isFloat(output);
  switch (node.traits.arithmetic) {
  case Arithmetic::Moves:
    return most;
  case Arithmetic::Clamps:
    // A far bound leaves the data as it is.
    for (auto [use, gain] : llvm::zip(node.inputs, gains))
      if (APFloat bound(0.0); matchPattern(use->get(), m_ConstantFloat(&bound)))
        gain = std::min(gain, 1.0);
    return *llvm::max_element(gains);
  case Arithmetic::Adds:
    return isReal ? most : llvm::sum_of(gains);
  case Arithmetic::Multiplies:
    return multiply(gains.front(), gains.back());
  case Arithmetic::Divides:
    if (!isReal)
      return gains.front();
    return gains.front() / (inputs.back().isConstant && gains.back() > 0
                                ? gains.back()
                                : std::max(gains.back(), 1.0));
  case Arithmetic::Sums:
    return multiply(most, countTerms(node.inputs.front()->get(), output));
  default:
    return getUnknownGain(output);
  }
}

double Magnitudes::computeGain(const Node &node, Value output) const {
  if (getElementTypeOrSelf(output).isInteger(1))
    return 1;
  if (node.traits.arithmetic == Arithmetic::Counts)
    return estimateElements(output) - 1;
  if (node.inputs.empty())
    return getUnknownGain(output);
  Value first = node.inputs.front()->get();
  if (node.is(PrecisionClass::Cast) && !isFloat(first) && isFloat(output))
    return std::isinf(get(first).gain) ? 1 : get(first).gain;
  if (node.is(PrecisionClass::Contraction)) {
    // Weights are scaled to their layer, so only an extreme depth counts.
    double depth = findLongestAxis(first, output);
    double gain = depth > limits.largest ? depth : 1;
    for (OpOperand *use : node.freeInputs)
      if (Magnitude input = get(use->get());
          input.isConstant || input.gain > limits.largest / kHeadroom)
        gain *= input.gain;
    return gain;
  }

  // Indices and conditions have no part in the result's magnitude.
  SmallVector<Magnitude, 3> inputs;
  for (OpOperand *use : node.inputs)
    if (isFloat(use->get()) == isFloat(output))
      inputs.push_back(get(use->get()));
  return inputs.empty() ? getUnknownGain(output)
                        : combineGains(node, inputs, output);
}

//===----------------------------------------------------------------------===//
// Taints
//===----------------------------------------------------------------------===//

bool Magnitudes::carriesTaint(const Node &node) const {
  if (node.is(PrecisionClass::Contraction))
    return llvm::any_of(node.freeInputs, [&](OpOperand *use) {
      return get(use->get()).isConstant;
    });
  return !node.is(PrecisionClass::Tolerant);
}

Taint Magnitudes::computeTaint(const Node &node, Value output) const {
  if (!isFloat(output) || node.inputs.empty())
    return Taint::None;
  Arithmetic arithmetic = node.traits.arithmetic;
  Value first = node.inputs.front()->get();
  if (node.is(PrecisionClass::Cast) && !isFloat(first))
    return get(first).gain > limits.largestExactInteger ? Taint::Integer
                                                        : Taint::None;

  bool squares = arithmetic == Arithmetic::Raises ||
                 (arithmetic == Arithmetic::Multiplies &&
                  first == node.inputs.back()->get());
  bool hasShortRange = limits.largest < std::numeric_limits<float>::max() / 2;
  Taint own = arithmetic == Arithmetic::Sums || (squares && hasShortRange)
                  ? Taint::Statistic
                  : Taint::None;
  if (!carriesTaint(node))
    return own;

  Taint inherited = Taint::None;
  bool meetsData = false;
  for (OpOperand *use : node.inputs) {
    if (!isFloat(use->get()))
      continue;
    Magnitude input = get(use->get());
    own = input.vanishes ? Taint::Guard : own;
    inherited = std::max(inherited, input.taint);
    meetsData |= !input.isConstant && input.taint == Taint::None;
  }
  // A guard is as much needed after more has been added to it.
  bool keepsGuard =
      inherited == Taint::Guard &&
      (arithmetic == Arithmetic::Adds || arithmetic == Arithmetic::Clamps);
  return meetsData && !node.isJunction() && !keepsGuard
             ? own
             : std::max(own, inherited);
}

bool Magnitudes::update(const Node &node) {
  // Around a loop a gain can rise for ever.
  constexpr int64_t kMaxUpdates = 16;
  bool isView = !node.isJunction() && node.inputs.size() == 1 &&
                node.traits.arithmetic == Arithmetic::Moves &&
                isFloat(node.inputs.front()->get());
  bool hasChanged = false;
  for (Value output : node.outputs) {
    Magnitude old = get(output);
    Magnitude found{std::max(old.gain, computeGain(node, output)),
                    std::max(old.taint, computeTaint(node, output))};
    if (isView && isFloat(output) && get(node.inputs.front()->get()).isConstant)
      found = get(node.inputs.front()->get());
    if (found == old)
      continue;
    if (node.isJunction()) {
      ++updates[&node];
      if (updates[&node] > kMaxUpdates * std::ssize(node.outputs))
        found.gain = kInfinity;
    }
    known[output] = found;
    hasChanged = true;
  }
  return hasChanged;
}
