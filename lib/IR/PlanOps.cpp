#include "IR/Verification.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "tuner/IR/Ops.h"

using namespace tuner;

/// A label is a symbol, a string or an integer, and has no type.
static ParseResult parseSlotLabel(OpAsmParser &parser, Attribute &label) {
  Builder &builder = parser.getBuilder();
  StringAttr symbol;
  std::string name;
  int64_t number = 0;
  if (succeeded(parser.parseOptionalSymbolName(symbol))) {
    label = FlatSymbolRefAttr::get(symbol);
  } else if (succeeded(parser.parseOptionalString(&name))) {
    label = builder.getStringAttr(name);
  } else if (OptionalParseResult parsed = parser.parseOptionalInteger(number);
             parsed.has_value()) {
    label = builder.getI64IntegerAttr(number);
    return *parsed;
  }
  return success();
}

static void printSlotLabel(OpAsmPrinter &printer, Operation *,
                           Attribute label) {
  if (!label)
    return;
  printer << ' ';
  printer.printAttributeWithoutType(label);
}

#define GET_OP_CLASSES
#include "tuner/IR/PlanOps.cpp.inc"

void TunerDialect::registerPlanOps() {
  addOperations<
#define GET_OP_LIST
#include "tuner/IR/PlanOps.cpp.inc"
      >();
}

PlanOp tuner::findPlan(ModuleOp module) {
  auto plans = module.getOps<PlanOp>();
  return plans.empty() ? PlanOp() : *plans.begin();
}

MeshAttr PlanOp::getRanks() {
  return getMesh().value_or(MeshAttr::get(getContext(), 1, 1, 1));
}

//===----------------------------------------------------------------------===//
// SubprogramOp
//===----------------------------------------------------------------------===//

ParseResult SubprogramOp::parse(OpAsmParser &parser, OperationState &state) {
  auto buildType = [](Builder &builder, ArrayRef<Type> arguments,
                      ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(arguments, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false,
      getFunctionTypeAttrName(state.name), buildType,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void SubprogramOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

LogicalResult SubprogramOp::verifyRegions() {
  Block &body = getBody().front();
  if (body.empty() || !isa<ReturnOp>(body.back()))
    return emitOpError("must end in tuner.return");
  if (!llvm::equal(body.back().getOperandTypes(), getResultTypes()))
    return body.back().emitOpError("must return (") << getResultTypes() << ")";
  return success();
}

//===----------------------------------------------------------------------===//
// SlotOp
//===----------------------------------------------------------------------===//

Lifetime SlotOp::getLifetime() {
  switch (getKind()) {
  case SlotKind::Parameter:
  case SlotKind::State:
    return Lifetime::Persistent;
  case SlotKind::Gradient:
  case SlotKind::Loss:
  case SlotKind::Count:
  case SlotKind::Overflow:
  case SlotKind::Temporary:
    return Lifetime::Step;
  case SlotKind::Input:
  case SlotKind::RandomKey:
  case SlotKind::Activation:
    return Lifetime::MicroBatch;
  }
  llvm_unreachable("unknown slot kind");
}

bool SlotOp::isPrefilled() {
  return getLifetime() == Lifetime::Persistent ||
         getKind() == SlotKind::Input || getKind() == SlotKind::RandomKey;
}

StringRef SlotOp::getLabelText() {
  if (auto symbol = dyn_cast_or_null<FlatSymbolRefAttr>(getLabelAttr()))
    return symbol.getValue();
  auto name = dyn_cast_or_null<StringAttr>(getLabelAttr());
  return name ? name.getValue() : StringRef();
}

FlatSymbolRefAttr SlotOp::getParameterSymbol() {
  return getLike() ? getLikeAttr()
                   : dyn_cast_or_null<FlatSymbolRefAttr>(getLabelAttr());
}

void SlotOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  if (getKind() == SlotKind::Gradient)
    return setName(getResult(), ("grad." + getLabelText()).str());
  setName(getResult(),
          getLabelText().empty() ? stringifyEnum(getKind()) : getLabelText());
}

LogicalResult SlotOp::verify() {
  Attribute label = getLabelAttr();
  RankedTensorType type = getTensorType();
  auto require = [&](bool holds, StringRef what) -> LogicalResult {
    if (holds)
      return success();
    return emitOpError("of kind ")
           << stringifyEnum(getKind()) << " must have " << what;
  };
  bool isScalar = type.getRank() == 0 && type.getElementType().isF32();
  if (getInitial() && (getKind() != SlotKind::State || !isScalar))
    return emitOpError("has an initial value, but is no tensor<f32> of state");
  if (getLike() && getKind() != SlotKind::State)
    return emitOpError("is like a parameter, but is no state");
  if (getSharded() && !getParameterSymbol())
    return emitOpError("is sharded, but goes with no parameter");
  if (getPerReplica() && !getParameterSymbol() && getKind() != SlotKind::State)
    return emitOpError(
        "is per replica, but is no parameter, gradient or state");
  switch (getKind()) {
  case SlotKind::Parameter:
  case SlotKind::Gradient:
    return require(isa_and_nonnull<FlatSymbolRefAttr>(label),
                   "a parameter's symbol");
  case SlotKind::State:
    return require(isa_and_nonnull<StringAttr>(label), "a name");
  case SlotKind::Input:
    return require(isa_and_nonnull<StringAttr>(label) && type.getRank() > 0 &&
                       type.getDimSize(0) > 0,
                   "a name and rows");
  case SlotKind::RandomKey:
    return require(
        isa_and_nonnull<IntegerAttr>(label) &&
            cast<IntegerAttr>(label).getType().isSignlessInteger(64) &&
            type.getShape() == ArrayRef<int64_t>(2) &&
            type.getElementType().isInteger(64),
        "a stream and type tensor<2xi64>");
  case SlotKind::Loss:
  case SlotKind::Count:
  case SlotKind::Overflow:
    return require(!label && isScalar, "no label and type tensor<f32>");
  case SlotKind::Temporary:
  case SlotKind::Activation:
    return require(!label, "no label");
  }
  llvm_unreachable("unknown slot kind");
}

LogicalResult SlotOp::verifySymbolUses(SymbolTableCollection &symbols) {
  FlatSymbolRefAttr symbol = getParameterSymbol();
  if (!symbol)
    return success();
  auto parameter = symbols.lookupNearestSymbolFrom<ParameterOp>(*this, symbol);
  if (!parameter)
    return emitOpError() << symbol << " is no parameter";
  MeshAttr mesh = getParentOp().getParentOp().getRanks();
  if (failed(verifyParts(*this, parameter.getSplitAttr(), mesh)))
    return failure();
  RankedTensorType type = parameter.getPartType();
  if (getSharded())
    type = mesh.getShardType(type);
  if (type != getTensorType())
    return emitOpError() << symbol << " is " << type << ", not "
                         << getTensorType();
  if (getKind() == SlotKind::Gradient && parameter.getFrozen())
    return emitOpError() << symbol << " must not be frozen";
  return success();
}

//===----------------------------------------------------------------------===//
// BindOp
//===----------------------------------------------------------------------===//

bool BindOp::runsPerMicroBatch() {
  return getKind() == JobKind::Count || getKind() == JobKind::Forward ||
         isBackward();
}

bool BindOp::isBackward() {
  return llvm::is_contained(
      {JobKind::Backward, JobKind::BackwardInput, JobKind::BackwardWeight},
      getKind());
}

int64_t BindOp::getChunkNumber() {
  return getChunk().value_or(getParentOp().getIndex());
}

void BindOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), stringifyEnum(getKind()));
}

LogicalResult BindOp::verify() {
  for (Value slot : getOperands())
    if (!slot.getDefiningOp<SlotOp>())
      return emitOpError("operands must come from tuner.slot");

  DenseSet<Value> read(getReads().begin(), getReads().end());
  for (Value value : getAccumulates()) {
    auto slot = value.getDefiningOp<SlotOp>();
    if (slot.getLifetime() != Lifetime::Step ||
        !slot.getTensorType().getElementType().isF32() || read.contains(value))
      return emitOpError("can accumulate only into f32 slots that last for a "
                         "step, and that it does not read");
  }
  for (Value slot : getWrites())
    if (runsPerMicroBatch() &&
        slot.getDefiningOp<SlotOp>().getLifetime() == Lifetime::Step)
      return emitOpError(
          "would keep only the last micro-batch's value in a slot "
          "that lasts for a step; it may only accumulate there");
  DenseSet<Value> changed;
  for (Value slot : getOperands().drop_front(getReads().size()))
    if (!changed.insert(slot).second)
      return emitOpError("changes a slot twice");
  return success();
}

LogicalResult BindOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee =
      symbols.lookupNearestSymbolFrom<SubprogramOp>(*this, getCalleeAttr());
  if (!callee)
    return emitOpError() << getCalleeAttr() << " is no sub-program";
  auto verifySlots = [&](StringRef what, ValueRange slots,
                         ArrayRef<Type> types) -> LogicalResult {
    if (slots.size() != types.size())
      return emitOpError() << "has " << slots.size() << " slots for the "
                           << types.size() << " " << what << "s of "
                           << getCalleeAttr();
    for (auto [index, slot, type] : llvm::enumerate(slots, types))
      if (Type held = slot.getDefiningOp<SlotOp>().getTensorType();
          held != type)
        return emitOpError()
               << what << " " << index << " of " << getCalleeAttr() << " is "
               << type << ", but its slot holds " << held;
    return success();
  };
  if (failed(verifyMeshUses(callee, getParentOp().getParentOp().getRanks(),
                            kAllMeshAxes)) ||
      failed(verifySlots("argument", getReads(), callee.getArgumentTypes())))
    return failure();
  return verifySlots("result", getOperands().drop_front(getReads().size()),
                     callee.getResultTypes());
}
