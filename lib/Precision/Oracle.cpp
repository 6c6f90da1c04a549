#include "Precision/Oracle.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace tuner;

Type tuner::withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

/// Returns null unless the attribute is a float or dense floats.
static Attribute convertFloats(Attribute floats, FloatType type) {
  auto convert = [&](APFloat number) {
    bool losesInfo = false;
    number.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &losesInfo);
    return number;
  };
  if (auto one = dyn_cast_or_null<FloatAttr>(floats))
    return FloatAttr::get(type, convert(one.getValue()));
  if (auto dense = dyn_cast_or_null<DenseFPElementsAttr>(floats))
    return dense.mapValues(type, [&](const APFloat &number) {
      return convert(number).bitcastToAPInt();
    });
  return {};
}

static bool isExcepted(Operation *op, const Rule &rule) {
  return llvm::any_of(rule.exceptions, [&](StringRef exception) {
    auto [name, part] = exception.split('=');
    Attribute value = op->getAttr(name);
    std::string text;
    if (value)
      llvm::raw_string_ostream(text) << value;
    return value && StringRef(text).contains(part);
  });
}

/// The rule of the one op that `op`'s region applies to its arguments, or null.
const Rule *Oracle::findCombiner(Operation *op) const {
  Block &body = op->getRegion(0).front();
  if (op->getNumRegions() != 1 || !llvm::hasNItems(body, 2) ||
      !llvm::all_of(body.front().getOperands(), [&](Value operand) {
        return operand.getParentBlock() == &body;
      }))
    return nullptr;
  return policy.lookup(&body.front());
}

std::optional<PrecisionTraits> Oracle::getTraits(Operation *op) const {
  if (auto model = dyn_cast<PrecisionOpInterface>(op)) {
    PrecisionTraits traits = model.getPrecisionTraits();
    model.refinePrecisionTraits(traits);
    return traits;
  }
  const Rule *rule = policy.lookup(op);
  if (!rule || (rule->kind != Rule::Kind::Computes &&
                rule->kind != Rule::Kind::Combines))
    return std::nullopt;
  PrecisionTraits traits = rule->traits;
  bool staysWide = isExcepted(op, *rule);
  if (rule->kind == Rule::Kind::Combines) {
    const Rule *combiner = findCombiner(op);
    if (!combiner)
      return std::nullopt;
    // Anything but a choice would accumulate in the narrow type.
    Arithmetic step = combiner->traits.arithmetic;
    staysWide |= step != Arithmetic::Clamps;
    if (step == Arithmetic::Clamps || step == Arithmetic::Adds)
      traits.arithmetic = step == Arithmetic::Adds ? Arithmetic::Sums : step;
  }
  if (staysWide)
    traits.bf16List = traits.fp16List = PrecisionList::ExtraBlack;
  return traits;
}

OperandUse Oracle::getUse(OpOperand &use) {
  auto model = dyn_cast<PrecisionOpInterface>(use.getOwner());
  return model ? model.getOperandUse(use.getOperandNumber()) : OperandUse::Data;
}

/// A buffer cannot be cast.
static bool holdsFloats(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value)) &&
         !isa<BaseMemRefType>(value.getType());
}

bool Oracle::isNarrowable(OpOperand &use) const {
  if (!holdsFloats(use.get()))
    return false;
  if (const Rule *rule = policy.lookup(use.getOwner()))
    return rule->operands[use.getOperandNumber()] != Slots::Fixed;
  return cast<PrecisionOpInterface>(use.getOwner())
      .isOperandNarrowable(use.getOperandNumber());
}

bool Oracle::isNarrowable(OpResult result) const {
  if (!holdsFloats(result))
    return false;
  if (const Rule *rule = policy.lookup(result.getOwner()))
    return rule->results[result.getResultNumber()] != Slots::Fixed;
  return cast<PrecisionOpInterface>(result.getOwner())
      .isResultNarrowable(result.getResultNumber());
}

Attribute Oracle::getConstant(Value value) const {
  Attribute constant;
  Operation *op = value.getDefiningOp();
  if (!op || matchPattern(op, m_Constant(&constant)))
    return constant;
  const Rule *rule = policy.lookup(op);
  return rule && rule->kind == Rule::Kind::Constant
             ? op->getAttr(rule->constant)
             : Attribute();
}

void Oracle::visitForwardings(
    Operation *op, function_ref<void(OpOperand &, Value, bool)> visit) const {
  // What a loop carries is often a running sum, so it keeps its type.
  if (auto branch = dyn_cast<RegionBranchOpInterface>(op)) {
    RegionBranchSuccessorMapping mapping;
    branch.getSuccessorOperandInputMapping(mapping);
    bool isLoop = branch.hasLoop() || isa<LoopLikeOpInterface>(op);
    for (auto &[use, values] : mapping)
      for (Value value : values)
        visit(*use, value, isLoop);
    return;
  }
  const Rule *rule = policy.lookup(op);
  if (!rule)
    return;
  auto link = [&](Operation *user, ValueRange values) {
    for (auto [use, value] : llvm::zip(user->getOpOperands(), values))
      visit(use, value, rule->kind == Rule::Kind::Loops);
  };
  if (rule->kind == Rule::Kind::Forwards || rule->kind == Rule::Kind::Loops)
    link(op, op->getResults());
  for (Region &region : op->getRegions()) {
    if (rule->kind == Rule::Kind::Loops)
      link(op, region.getArguments());
    if (rule->kind == Rule::Kind::Branches ||
        (rule->kind == Rule::Kind::Loops &&
         &region == &op->getRegions().back()))
      link(&region.front().back(), op->getResults());
  }
}

Value Oracle::createCast(OpBuilder &builder, Value value, Type element,
                         ArrayRef<Operation *> neighbours) const {
  Location loc = value.getLoc();
  Type type = withElement(value.getType(), element);
  Operation *source = value.getDefiningOp();
  if (const Rule *rule = source ? policy.lookup(source) : nullptr;
      rule && rule->kind == Rule::Kind::Constant)
    if (Attribute converted =
            convertFloats(getConstant(value), cast<FloatType>(element))) {
      Operation *constant = builder.clone(*source);
      constant->setAttr(rule->constant, converted);
      constant->getResult(0).setType(type);
      return constant->getResult(0);
    }

  for (Operation *op : llvm::make_filter_range(neighbours, llvm::identity())) {
    if (policy.cast && policy.lookup(op))
      return builder.create(loc, policy.cast->getIdentifier(), value, type)
          ->getResult(0);
    if (auto *casts =
            dyn_cast_or_null<PrecisionDialectInterface>(op->getDialect()))
      if (Value cast = casts->createCast(builder, loc, value, type))
        return cast;
  }
  if (element.isF32())
    return builder.createOrFold<arith::ExtFOp>(loc, type, value);
  return builder.createOrFold<arith::TruncFOp>(loc, type, value);
}

void Oracle::updateAfterRetyping(Operation *op, OpBuilder &builder) const {
  if (auto model = dyn_cast<PrecisionOpInterface>(op))
    return model.updateAfterRetyping(builder);
  const Rule *rule = policy.lookup(op);
  if (!rule || !getTraits(op))
    return;
  const auto *shared = llvm::find_if(
      op->getOpOperands(), [&](OpOperand &use) { return isNarrowable(use); });
  if (shared == op->getOpOperands().end())
    return;
  auto element = cast<FloatType>(getElementTypeOrSelf(shared->get()));
  for (StringRef name : rule->attributes)
    if (Attribute converted = convertFloats(op->getAttr(name), element))
      op->setAttr(name, converted);
  if (rule->kind != Rule::Kind::Combines)
    return;
  Block &body = op->getRegion(0).front();
  for (Value value :
       llvm::concat<Value>(body.getArguments(), body.front().getResults()))
    if (getElementTypeOrSelf(value).isF32())
      value.setType(withElement(value.getType(), element));
}
