#include "Precision/Graph.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace tuner;

double tuner::estimateElements(Value value) {
  constexpr double kUnknownSize = 256;
  auto shaped = dyn_cast<ShapedType>(value.getType());
  if (!shaped)
    return 1;
  if (!shaped.hasRank())
    return kUnknownSize;
  double elements = 1;
  for (int64_t size : shaped.getShape())
    elements *=
        ShapedType::isDynamic(size) ? kUnknownSize : static_cast<double>(size);
  return elements;
}

namespace {

/// Finds where uses become other values.
class Forwardings {
public:
  void addRegions(RegionBranchOpInterface op) {
    RegionBranchSuccessorMapping mapping;
    op.getSuccessorOperandInputMapping(mapping);
    // What a loop carries is often a running sum, so it keeps its type.
    bool isFixed = op.hasLoop() || isa<LoopLikeOpInterface>(*op);
    for (auto &[use, values] : mapping)
      for (Value value : values)
        link(*use, value, isFixed);
  }

  /// `isFixed` says that there may be other callers.
  void addCall(CallOpInterface call, FunctionOpInterface callee, bool isFixed) {
    for (auto [use, argument] :
         llvm::zip(call.getArgOperandsMutable(), callee.getArguments()))
      link(use, argument, isFixed);
    for (Block &block : callee.getFunctionBody())
      if (block.back().hasTrait<OpTrait::ReturnLike>())
        for (auto [use, result] :
             llvm::zip(block.back().getOpOperands(), call->getResults()))
          link(use, result, isFixed);
  }

  SmallVector<Node> takeJunctions() {
    llvm::MapVector<Value, Node> junctions;
    DenseSet<Value> fixedLeaders;
    for (auto [use, value] : uses)
      junctions[classes.getLeaderValue(value)].inputs.push_back(use);
    for (auto [value, isFixed] : values) {
      junctions[classes.getLeaderValue(value)].outputs.push_back(value);
      if (isFixed || !isFloat(value) || isa<BaseMemRefType>(value.getType()))
        fixedLeaders.insert(classes.getLeaderValue(value));
    }
    for (auto &[leader, node] : junctions) {
      node.traits = {PrecisionClass::Follow, Arithmetic::Moves,
                     PrecisionList::Gray, PrecisionList::Gray};
      if (fixedLeaders.contains(leader))
        continue;
      node.freeInputs = node.inputs;
      node.freeOutputs = node.outputs;
    }
    return llvm::to_vector(llvm::make_second_range(junctions));
  }

private:
  void link(OpOperand &use, Value value, bool isFixed) {
    values[value] |= isFixed || use.get().getType() != value.getType();
    classes.unionSets(uses.try_emplace(&use, value).first->second, value);
  }

  /// One of the values that each use becomes.
  llvm::MapVector<OpOperand *, Value> uses;
  /// Whether each must keep its type.
  llvm::MapVector<Value, bool> values;
  llvm::EquivalenceClasses<Value> classes;
};

} // namespace

/// Whether a function's signature is the module's own business: it is private,
/// and only ever called, by calls that pass on all of its arguments.
static bool hasKnownCallers(FunctionOpInterface function, size_t calls,
                            const SymbolUserMap &symbolUsers) {
  return function.isPrivate() && symbolUsers.getUsers(function).size() == calls;
}

void PrecisionGraph::addJunctions(ModuleOp module) {
  Forwardings forwardings;
  SymbolTableCollection symbols;
  llvm::MapVector<FunctionOpInterface, SmallVector<CallOpInterface>> callers;
  module.walk([&](Operation *op) {
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
      forwardings.addRegions(branch);
    auto call = dyn_cast<CallOpInterface>(op);
    auto callee = dyn_cast_or_null<FunctionOpInterface>(
        call ? call.resolveCallableInTable(&symbols) : nullptr);
    if (callee && !callee.isExternal())
      callers[callee].push_back(call);
  });
  if (!callers.empty()) {
    SymbolUserMap symbolUsers(symbols, module);
    for (auto &[callee, calls] : callers)
      for (CallOpInterface call : calls)
        forwardings.addCall(
            call, callee, !hasKnownCallers(callee, calls.size(), symbolUsers));
  }
  for (Node &junction : forwardings.takeJunctions())
    add(std::move(junction));
}

void PrecisionGraph::addOp(PrecisionOpInterface op) {
  Node node{op, op.getPrecisionTraits()};
  for (OpOperand &use : op->getOpOperands()) {
    node.inputs.push_back(&use);
    if (isFloat(use.get()) && op.isOperandNarrowable(use.getOperandNumber()))
      node.freeInputs.push_back(&use);
  }
  for (OpResult result : op->getResults()) {
    node.outputs.push_back(result);
    if (isFloat(result) && op.isResultNarrowable(result.getResultNumber()))
      node.freeOutputs.push_back(result);
  }
  add(std::move(node));
}

void PrecisionGraph::add(Node node) {
  const Node &added = nodes.emplace_back(std::move(node));
  for (OpOperand *use : added.inputs)
    users[use] = &added;
  for (Value output : added.outputs)
    producers[output] = &added;
}

PrecisionGraph::PrecisionGraph(ModuleOp module, FloatType narrow)
    : narrow(narrow) {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<FunctionOpInterface>(op)) {
      functions.push_back(function);
      if (auto *dialect = dyn_cast<PrecisionDialectInterface>(op->getDialect()))
        dialect->describeTraining(op, training);
    }
    auto classed = dyn_cast<PrecisionOpInterface>(op);
    if (!classed)
      return WalkResult::advance();
    addOp(classed);
    // Such an op looks after its own regions.
    return WalkResult::skip();
  });
  addJunctions(module);
}

Value PrecisionGraph::getWidened(Value value) const {
  const Node *node = getProducer(value);
  if (!node || !node->is(PrecisionClass::Cast) || !isWide(value))
    return {};
  Value source = node->inputs.front()->get();
  return isNarrow(source) ? source : Value();
}

bool PrecisionGraph::isNarrowing(const Node *node) const {
  return node && node->is(PrecisionClass::Cast) && !node->freeInputs.empty() &&
         isWide(node->inputs.front()->get()) && isNarrow(node->outputs.front());
}

void PrecisionGraph::propagate(function_ref<bool(const Node &)> update) const {
  std::deque<const Node *> queue;
  DenseSet<const Node *> queued;
  auto enqueue = [&](const Node *node) {
    if (node && queued.insert(node).second)
      queue.push_back(node);
  };
  for (const Node &node : nodes)
    enqueue(&node);
  for (; !queue.empty(); queue.pop_front()) {
    const Node *node = queue.front();
    queued.erase(node);
    if (!update(*node))
      continue;
    for (Value output : node->outputs)
      for (OpOperand &use : output.getUses())
        enqueue(getUser(use));
  }
}
