#include "Precision/Rewrite.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace tuner;

Value tuner::createCast(const PrecisionGraph &graph, Value value, Type element,
                        ArrayRef<OpOperand *> uses) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  SmallVector<Operation *> neighbours = {value.getDefiningOp()};
  for (OpOperand *use : uses)
    neighbours.push_back(use->getOwner());
  // Between calls and signatures, do as the module's ops do.
  if (!graph.getNodes().empty() &&
      llvm::none_of(neighbours, llvm::IsaAndPresentPred<PrecisionOpInterface>))
    neighbours.push_back(graph.getNodes().front().op);
  neighbours.push_back(
      value.getParentRegion()->getParentOfType<FunctionOpInterface>());
  return graph.getOracle().createCast(builder, value, element, neighbours);
}

namespace {

/// What happens to one f32 value.
struct Change {
  Value value;
  /// Whether it is a widened copy of a narrow value.
  bool isCopy = false;
  bool isNarrowed = false;
  SmallVector<OpOperand *> narrowUses, wideUses;
  /// The casts to the narrow type that the value has already.
  SmallVector<Operation *> narrowings;
};

} // namespace

static Change planChange(Value value, const PrecisionGraph &graph,
                         const PrecisionAssignment &assignment) {
  Change change{value, static_cast<bool>(graph.getWidened(value)),
                assignment.isNarrowed(value)};
  for (OpOperand &use : value.getUses()) {
    if (graph.isNarrowing(graph.getUser(use)))
      change.narrowings.push_back(use.getOwner());
    else if (assignment.needsNarrow(use).value_or(change.isCopy ||
                                                  change.isNarrowed))
      change.narrowUses.push_back(&use);
    else
      change.wideUses.push_back(&use);
  }
  return change;
}

/// Returns the value that stands for the change's in the narrow type, if any
/// use is to have it.
static Value provideNarrow(const Change &change, const PrecisionGraph &graph) {
  FloatType narrow = graph.getNarrowType();
  Value value = change.value;
  if (change.isCopy)
    return value.getDefiningOp()->getOperand(0);
  if (!change.isNarrowed)
    return change.narrowUses.empty()
               ? Value()
               : createCast(graph, value, narrow, change.narrowUses);
  Type wide = getElementTypeOrSelf(value);
  value.setType(withElement(value.getType(), narrow));
  if (!change.wideUses.empty()) {
    Value widened = createCast(graph, value, wide, change.wideUses);
    for (OpOperand *use : change.wideUses)
      use->set(widened);
  }
  return value;
}

void tuner::updateSignature(FunctionOpInterface function) {
  TypeRange results = function.getResultTypes();
  for (Block &block : function.getFunctionBody())
    if (block.back().hasTrait<OpTrait::ReturnLike>())
      results = block.back().getOperandTypes();
  function.setType(function.cloneTypeWith(
      function.getFunctionBody().getArgumentTypes(), results));
}

void tuner::applyAssignment(const PrecisionGraph &graph,
                            const PrecisionAssignment &assignment) {
  // The plans refer to the original types, so make them all before any change.
  SmallVector<Change, 0> changes;
  for (Value value : assignment.getValues())
    changes.push_back(planChange(value, graph, assignment));

  const Oracle &oracle = graph.getOracle();
  llvm::SetVector<Operation *> retyped;
  llvm::SetVector<Operation *> maybeUnused;
  for (const Change &change : changes) {
    Value narrow = provideNarrow(change, graph);
    if (!narrow)
      continue;
    if (change.isNarrowed && narrow.getDefiningOp())
      retyped.insert(narrow.getDefiningOp());
    for (OpOperand *use : change.narrowUses) {
      use->set(narrow);
      retyped.insert(use->getOwner());
    }
    for (Operation *narrowing : change.narrowings) {
      narrowing->getResult(0).replaceAllUsesWith(narrow);
      maybeUnused.insert(narrowing);
    }
    // A copy, or a constant whose cast has folded.
    if (change.isCopy || oracle.getConstant(change.value))
      maybeUnused.insert(change.value.getDefiningOp());
  }

  OpBuilder builder(graph.getNarrowType().getContext());
  for (Operation *op : retyped)
    oracle.updateAfterRetyping(op, builder);
  for (FunctionOpInterface function : graph.getFunctions())
    if (!function.isExternal() && function.isPrivate())
      updateSignature(function);
  for (Operation *op : maybeUnused)
    if (op->use_empty())
      op->erase();
}
