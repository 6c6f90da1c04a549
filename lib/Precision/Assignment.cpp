// First the lists and the hazards fix some ops. Below O2, an op is then free to
// be narrow only if that rounds nothing which is f32 for a reason: its operands
// come from contractions, or its result would be rounded in any case. What is
// still free goes to the minimum cut.

#include "Precision/Assignment.h"

using namespace tuner;

PrecisionAssignment::PrecisionAssignment(const PrecisionGraph &graph,
                                         const Lists &lists,
                                         const Safety &safety,
                                         PrecisionLevel level)
    : graph(graph), safety(safety), level(level) {
  for (const Node &node : graph.getNodes())
    decisions[&node] = fix(node, lists);
  graph.propagate([&](const Node &node) { return updateArrival(node); });
  for (const Node &node : graph.getNodes())
    addChoices(node);
  for (Value value : conditional)
    for (OpOperand &use : value.getUses())
      if (!graph.takesOnlyShape(use))
        problem.implications.emplace_back(getChoice(value),
                                          getChoice(use).value_or(kWide));
  addTensors();
  solution = problem.solve(/*preferNarrow=*/level == PrecisionLevel::O2);
}

//===----------------------------------------------------------------------===//
// What is fixed
//===----------------------------------------------------------------------===//

Reason PrecisionAssignment::findHazard(const Node &node) const {
  Reason hazard = safety.getInputHazard(node);
  if (node.tiesResults())
    for (Value output : node.freeOutputs)
      hazard = hazard.empty() ? safety.getOutputHazard(output) : hazard;
  return hazard;
}

/// A sum that a layer reads, and that the next such sum adds to.
bool PrecisionAssignment::isResidualAdd(const Node &node) const {
  auto adds = [&](const Node *user) {
    return user && user->traits.arithmetic == Arithmetic::Adds;
  };
  if (!adds(&node) || node.freeOutputs.empty())
    return false;
  Value sum = node.freeOutputs.front();
  auto isAdded = [&](OpOperand &use) { return adds(graph.getUser(use)); };
  return llvm::any_of(sum.getUses(), isAdded) &&
         !llvm::all_of(sum.getUses(), isAdded);
}

PrecisionAssignment::Decision
PrecisionAssignment::fix(const Node &node, const Lists &lists) const {
  if (node.is(PrecisionClass::Cast))
    return {graph.isNarrowing(&node) ? kNarrow : kWide, true, reasons::kGiven};
  auto isWideUse = [](OpOperand *use) { return isWide(use->get()); };
  bool sharesTypes = !node.isTolerant();
  if (sharesTypes &&
      (node.freeInputs.empty() || !llvm::all_of(node.freeInputs, isWideUse))) {
    bool isNarrow = !node.freeInputs.empty() &&
                    llvm::all_of(node.freeInputs, [&](OpOperand *use) {
                      return graph.isNarrow(use->get());
                    });
    return {isNarrow ? kNarrow : kWide, !isNarrow, reasons::kGiven};
  }

  Verdict verdict = lists.judge(node, graph.getTraining());
  if (verdict.kind == Verdict::Barred)
    return {kWide, true, verdict.reason};
  if (Reason hazard = findHazard(node); !hazard.empty()) {
    // An op that computes in f32 takes a large value as it comes.
    if (sharesTypes || hazard == reasons::kDeniedName)
      return {kWide, true, hazard};
    return {std::nullopt, false, hazard};
  }
  if (verdict.kind == Verdict::White)
    return {kNarrow, false, verdict.reason};
  if (level != PrecisionLevel::O2 && isResidualAdd(node))
    return {kWide, true, reasons::kStream};
  return {std::nullopt, false, verdict.reason};
}

//===----------------------------------------------------------------------===//
// What is free
//===----------------------------------------------------------------------===//

PrecisionAssignment::Arrival
PrecisionAssignment::getArrival(Value value) const {
  if (safety.isExactConstant(value))
    return Arrival::Constant;
  if (graph.isNarrow(value) || graph.getWidened(value))
    return Arrival::Narrow;
  const Node *producer = graph.getProducer(value);
  if (!producer || !llvm::is_contained(producer->freeOutputs, value))
    return Arrival::Wide;
  return arrivals.lookup(value);
}

PrecisionAssignment::Arrival
PrecisionAssignment::joinArrivals(const Node &node) const {
  // A scalar body works in f32.
  Arrival widest = node.isPort() ? Arrival::Wide : Arrival::Constant;
  for (OpOperand *use : node.freeInputs)
    widest = std::max(widest, getArrival(use->get()));
  return widest;
}

bool PrecisionAssignment::updateArrival(const Node &node) {
  const Decision &decision = decisions.at(&node);
  Arrival arrival =
      decision.inputs == kNarrow ? Arrival::Narrow : joinArrivals(node);
  bool hasChanged = false;
  for (Value output : node.freeOutputs) {
    Arrival own = decision.isBarred || !safety.getOutputHazard(output).empty()
                      ? Arrival::Wide
                      : arrival;
    hasChanged |= std::exchange(arrivals[output], own) != own;
  }
  return hasChanged;
}

void PrecisionAssignment::addChoices(const Node &node) {
  Decision &decision = decisions.at(&node);
  if (decision.isBarred)
    return;
  // A comparison's answer is not approximate, so not even O2 rounds for it.
  bool isFree = decision.inputs == kNarrow ||
                joinArrivals(node) == Arrival::Narrow ||
                (level == PrecisionLevel::O2 && !node.freeOutputs.empty());
  bool sharesChoice = node.tiesResults();
  if (!decision.inputs && !node.isTolerant()) {
    if (!isFree &&
        (!sharesChoice || node.traits.arithmetic != Arithmetic::Moves)) {
      decision = {kWide, true, reasons::kWideOperand};
      return;
    }
    decision.inputs = problem.addChoice();
  }
  if (decision.reason.empty())
    decision.reason = reasons::kCost;

  for (Value output : node.freeOutputs) {
    if (!isWide(output) || !safety.getOutputHazard(output).empty())
      continue;
    outputChoices[output] =
        sharesChoice ? *decision.inputs : problem.addChoice();
    if (!isFree)
      conditional.push_back(output);
  }
}

Choice PrecisionAssignment::getChoice(Value value) const {
  return outputChoices.lookup_or(value, kWide);
}

std::optional<Choice> PrecisionAssignment::getChoice(OpOperand &use) const {
  if (graph.takesOnlyShape(use))
    return std::nullopt;
  if (!graph.isFree(use))
    return kWide;
  return decisions.at(graph.getUser(use)).inputs;
}

std::optional<bool> PrecisionAssignment::needsNarrow(OpOperand &use) const {
  std::optional<Choice> choice = getChoice(use);
  return choice ? std::optional<bool>(solution[*choice]) : std::nullopt;
}

void PrecisionAssignment::addTensors() {
  for (const Node &node : graph.getNodes()) {
    for (OpOperand *use : node.freeInputs)
      if (isWide(use->get()))
        values.insert(use->get());
    values.insert_range(llvm::make_filter_range(node.freeOutputs, isWide));
  }

  DenseMap<Value, size_t> numbers;
  for (Value value : values) {
    double elements = estimateElements(value);
    // A cast that is there already is no different from one yet to be made.
    PlacementProblem::Tensor tensor{
        .producer = graph.getWidened(value) ? kNarrow : getChoice(value),
        .castBytes = graph.getOracle().getConstant(value) ? 0 : 6 * elements,
        .wideBytes = 4 * elements,
        .narrowBytes = 2 * elements};
    for (OpOperand &use : value.getUses())
      if (std::optional<Choice> choice = getChoice(use))
        tensor.users.push_back(*choice);
    numbers[value] = problem.tensors.size();
    problem.tensors.push_back(std::move(tensor));
  }

  auto keep = [&](Value value, std::optional<Choice> choice) {
    if (auto number = numbers.find(value); number != numbers.end()) {
      PlacementProblem::Tensor &tensor = problem.tensors[number->second];
      tensor.keepers.push_back(choice.value_or(tensor.producer));
    }
  };
  for (OpOperand *use : graph.getTraining().savedOperands)
    keep(use->get(), getChoice(*use));
  for (Value value : graph.getTraining().savedValues)
    keep(value, std::nullopt);
}
