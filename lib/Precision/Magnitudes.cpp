#include "Precision/Magnitudes.h"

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

/// Visits the elements of a constant, or just one if they are all the same.
/// Returns false if they cannot be read as a `Number`.
template <typename Number, typename Scalar>
static bool visitElements(Attribute constant,
                          function_ref<void(const Number &)> visit) {
  if (auto scalar = dyn_cast_or_null<Scalar>(constant)) {
    visit(scalar.getValue());
    return true;
  }
  auto elements = dyn_cast_or_null<ElementsAttr>(constant);
  if (!elements || elements.empty())
    return false;
  auto values = elements.tryGetValues<Number>();
  if (values)
    llvm::for_each(
        llvm::make_range(values->begin(), elements.isSplat()
                                              ? std::next(values->begin())
                                              : values->end()),
        visit);
  return values.has_value();
}

/// Of a value that no node makes.
Magnitude Magnitudes::describeSource(Value value) const {
  // Among many weights a few are always tiny, and of no account.
  constexpr int64_t kNegligibleShare = 16;
  Magnitude found{.isConstant = true, .isExact = true};
  int64_t nonZero = 0;
  int64_t vanishing = 0;
  auto addInteger = [&](const APInt &number) {
    found.gain = std::max(found.gain, std::abs(number.signedRoundToDouble()));
  };
  auto addFloat = [&](APFloat number) {
    double size = std::abs(FloatAttr::getValueAsDouble(number));
    bool losesInfo = false;
    number.convert(graph.getNarrowType().getFloatSemantics(),
                   APFloat::rmNearestTiesToEven, &losesInfo);
    found.isExact &= !losesInfo;
    nonZero += int64_t{size > 0};
    vanishing += int64_t{size > 0 && size < limits.smallestUseful};
    if (std::isfinite(size))
      found.gain = std::max(found.gain, size);
  };
  Attribute constant = graph.getOracle().getConstant(value);
  if (isFloat(value) ? !visitElements<APFloat, FloatAttr>(constant, addFloat)
                     : !visitElements<APInt, IntegerAttr>(constant, addInteger))
    return {.gain = getUnknownGain(value)};
  found.vanishes = vanishing * kNegligibleShare > nonZero;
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
    for (auto [input, gain] : llvm::zip(inputs, gains))
      if (isReal && input.isConstant)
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
    return multiply(most, countTerms(node.op->getOperand(0), output));
  default:
    return getUnknownGain(output);
  }
}

/// What a contraction multiplies.
static auto getFactors(const Node &node) {
  return llvm::make_filter_range(node.inputs, [&node](OpOperand *use) {
    return llvm::is_contained(node.freeInputs, use);
  });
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
  if (node.contracts()) {
    // Weights are scaled to their layer, so only an extreme depth counts.
    double depth = findLongestAxis(first, output);
    double gain = depth > limits.largest ? depth : 1;
    for (OpOperand *use : getFactors(node))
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
  if (node.contracts())
    return llvm::any_of(getFactors(node), [&](OpOperand *use) {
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
