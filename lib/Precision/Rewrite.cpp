#include "Precision/Rewrite.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace tuner;

static Type withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

/// Casts `value` right after its definition, so that all users can share the
/// cast, and none repeats it in a loop.
static Value createCast(Value value, Type element, ArrayRef<OpOperand *> uses) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Type type = withElement(value.getType(), element);
  SmallVector<Operation *> neighbours = {value.getDefiningOp()};
  for (OpOperand *use : uses)
    neighbours.push_back(use->getOwner());
  neighbours.push_back(
      uses.front()->getOwner()->getParentOfType<FunctionOpInterface>());
  for (Operation *op : neighbours)
    if (auto *casts = dyn_cast_or_null<PrecisionDialectInterface>(
            op ? op->getDialect() : nullptr))
      if (Value cast = casts->createCast(builder, value.getLoc(), value, type))
        return cast;
  if (element.isF32())
    return builder.createOrFold<arith::ExtFOp>(value.getLoc(), type, value);
  return builder.createOrFold<arith::TruncFOp>(value.getLoc(), type, value);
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
static Value provideNarrow(const Change &change, FloatType narrow) {
  Value value = change.value;
  if (change.isCopy)
    return value.getDefiningOp()->getOperand(0);
  if (!change.isNarrowed)
    return change.narrowUses.empty()
               ? Value()
               : createCast(value, narrow, change.narrowUses);
  Type wide = getElementTypeOrSelf(value);
  value.setType(withElement(value.getType(), narrow));
  if (!change.wideUses.empty()) {
    Value widened = createCast(value, wide, change.wideUses);
    for (OpOperand *use : change.wideUses)
      use->set(widened);
  }
  return value;
}

static void updateSignature(FunctionOpInterface function) {
  if (function.isExternal() || !function.isPrivate())
    return;
  for (Block &block : function.getFunctionBody())
    if (block.back().hasTrait<OpTrait::ReturnLike>())
      return function.setType(
          function.cloneTypeWith(function.getFunctionBody().getArgumentTypes(),
                                 block.back().getOperandTypes()));
}

void tuner::applyAssignment(const PrecisionGraph &graph,
                            const PrecisionAssignment &assignment) {
  // The plans refer to the original types, so make them all before any change.
  SmallVector<Change, 0> changes;
  for (Value value : assignment.getValues())
    changes.push_back(planChange(value, graph, assignment));

  llvm::SetVector<Operation *> maybeUnused;
  for (const Change &change : changes) {
    Value narrow = provideNarrow(change, graph.getNarrowType());
    if (!narrow)
      continue;
    for (OpOperand *use : change.narrowUses)
      use->set(narrow);
    for (Operation *narrowing : change.narrowings) {
      narrowing->getResult(0).replaceAllUsesWith(narrow);
      maybeUnused.insert(narrowing);
    }
    // A copy, or a constant whose cast has folded.
    if (Operation *op = change.value.getDefiningOp();
        op && (change.isCopy || op->hasTrait<OpTrait::ConstantLike>()))
      maybeUnused.insert(op);
  }

  OpBuilder builder(graph.getNarrowType().getContext());
  for (const Node &node : graph.getNodes())
    if (PrecisionOpInterface op = node.op)
      op.updateAfterRetyping(builder);
  llvm::for_each(graph.getFunctions(), updateSignature);
  for (Operation *op : maybeUnused)
    if (op->use_empty())
      op->erase();
}
