#include "Precision/Graph.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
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

FunctionOpInterface tuner::findCallee(CallOpInterface call,
                                      SymbolTableCollection &symbols) {
  // Not the nearest symbol table, which any unregistered op might be.
  auto symbol = dyn_cast<SymbolRefAttr>(call.getCallableForCallee());
  if (!symbol)
    return {};
  return symbols.lookupSymbolIn<FunctionOpInterface>(
      call->getParentWithTrait<OpTrait::SymbolTable>(), symbol);
}

DenseMap<StringAttr, size_t> tuner::countMentions(ModuleOp module) {
  DenseMap<StringAttr, size_t> mentions;
  auto count = [&](SymbolRefAttr symbol) {
    ++mentions[symbol.getLeafReference()];
  };
  module.walk([&](Operation *op) {
    op->getAttrDictionary().walk(count);
    if (!op->isRegistered() && op->getPropertiesAsAttribute())
      op->getPropertiesAsAttribute().walk(count);
  });
  return mentions;
}

namespace {

/// Finds where uses become other values.
class Forwardings {
public:
  void link(OpOperand &use, Value value, bool isFixed) {
    values[value] |= isFixed || use.get().getType() != value.getType();
    classes.unionSets(uses.try_emplace(&use, value).first->second, value);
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
  /// One of the values that each use becomes.
  llvm::MapVector<OpOperand *, Value> uses;
  /// Whether each must keep its type.
  llvm::MapVector<Value, bool> values;
  llvm::EquivalenceClasses<Value> classes;
};

} // namespace

void PrecisionGraph::addJunctions(ModuleOp module) {
  Forwardings forwardings;
  SymbolTableCollection symbols;
  llvm::MapVector<FunctionOpInterface, SmallVector<CallOpInterface>> callers;
  module.walk([&](Operation *op) {
    oracle.visitForwardings(op, [&](OpOperand &use, Value value, bool isFixed) {
      forwardings.link(use, value, isFixed);
    });
    auto call = dyn_cast<CallOpInterface>(op);
    FunctionOpInterface callee = call ? findCallee(call, symbols) : nullptr;
    if (callee && !callee.isExternal())
      callers[callee].push_back(call);
  });

  DenseMap<StringAttr, size_t> mentions;
  if (!callers.empty())
    mentions = countMentions(module);
  // A signature is the module's own business if the function is private, and
  // only ever called.
  for (auto &[callee, calls] : callers)
    for (CallOpInterface call : calls)
      forwardings.addCall(call, callee,
                          !callee.isPrivate() ||
                              mentions[callee.getNameAttr()] != calls.size());
  for (Node &junction : forwardings.takeJunctions())
    add(std::move(junction));
}

Node PrecisionGraph::describe(Operation *op, const PrecisionTraits &traits) {
  Node node{op, traits};
  llvm::SmallDenseSet<Type, 2> elements;
  for (OpOperand &use : op->getOpOperands()) {
    OperandUse kind = Oracle::getUse(use);
    if (kind == OperandUse::Data)
      node.inputs.push_back(&use);
    if (kind == OperandUse::Shape) {
      shapeUses.insert(&use);
    } else if (oracle.isNarrowable(use)) {
      node.freeInputs.push_back(&use);
      elements.insert(getElementTypeOrSelf(use.get()));
    }
  }
  for (OpResult result : op->getResults()) {
    node.outputs.push_back(result);
    if (oracle.isNarrowable(result)) {
      node.freeOutputs.push_back(result);
      elements.insert(getElementTypeOrSelf(result));
    }
  }
  // An op that converts on the side is left as it is.
  if (node.tiesResults() && elements.size() > 1)
    return {op, traits, node.inputs, node.outputs};
  return node;
}

void PrecisionGraph::addPorts(const Node &whole) {
  Block &body = whole.op->getRegion(0).front();
  for (OpOperand *use : whole.inputs) {
    Node entry{whole.op,
               whole.traits,
               {use},
               {body.getArgument(use->getOperandNumber())}};
    entry.traits.arithmetic = Arithmetic::Moves;
    if (llvm::is_contained(whole.freeInputs, use))
      entry.freeInputs = entry.inputs;
    add(std::move(entry));
  }
  for (Operation &op : body)
    if (std::optional<PrecisionTraits> traits = oracle.getTraits(&op);
        traits && traits->precisionClass != PrecisionClass::ScalarBody) {
      Node inner = describe(&op, *traits);
      add({&op, *traits, inner.inputs, inner.outputs});
    }
  for (auto [use, result] :
       llvm::zip(body.back().getOpOperands(), whole.outputs)) {
    Node exit{whole.op, whole.traits, {&use}, {result}};
    if (llvm::is_contained(whole.freeOutputs, result))
      exit.freeOutputs = exit.outputs;
    add(std::move(exit));
  }
}

void PrecisionGraph::add(Node node) {
  const Node &added = nodes.emplace_back(std::move(node));
  for (OpOperand *use :
       llvm::concat<OpOperand *const>(added.inputs, added.freeInputs))
    users[use] = &added;
  for (Value output : added.outputs)
    producers[output] = &added;
}

PrecisionGraph::PrecisionGraph(ModuleOp module, FloatType narrow,
                               const Oracle &oracle)
    : oracle(oracle), narrow(narrow) {
  DialectInterfaceCollection<PrecisionDialectInterface> dialects(
      module.getContext());
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<FunctionOpInterface>(op)) {
      functions.push_back(function);
      for (const PrecisionDialectInterface &dialect : dialects)
        dialect.describeTraining(op, training);
    }
    std::optional<PrecisionTraits> traits = oracle.getTraits(op);
    if (!traits)
      return WalkResult::advance();
    if (Node node = describe(op, *traits); node.isPort())
      addPorts(node);
    else
      add(std::move(node));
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
