#include "IR/Marks.h"
#include "IR/Verification.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "tuner/IR/Ops.h"
#include "llvm/ADT/StringSet.h"

using namespace tuner;

#define GET_OP_CLASSES
#include "tuner/IR/ProgramOps.cpp.inc"

void TunerDialect::registerProgramOps() {
  addOperations<
#define GET_OP_LIST
#include "tuner/IR/ProgramOps.cpp.inc"
      >();
}

FailureOr<ProgramOp> tuner::findProgram(ModuleOp module, StringRef user) {
  auto programs = llvm::to_vector(module.getOps<ProgramOp>());
  if (PlanOp plan = findPlan(module))
    return emitError(plan.getLoc())
           << user << " needs a program, but this is a plan already; run it "
           << "before --pipeline-split";
  if (programs.empty() && !module.getOps<FunctionOpInterface>().empty())
    return adoptFunction(module, user);
  if (programs.size() != 1)
    return emitError(module.getLoc())
           << user << " needs a module with one tuner.program, found "
           << programs.size();
  return programs.front();
}

//===----------------------------------------------------------------------===//
// ProgramOp
//===----------------------------------------------------------------------===//

/// Parses `["name" as] %value : type`.
static ParseResult parseInput(OpAsmParser &parser, OpAsmParser::Argument &input,
                              std::string &name) {
  bool isRenamed = succeeded(parser.parseOptionalString(&name));
  if ((isRenamed && parser.parseKeyword("as")) ||
      parser.parseArgument(input, /*allowType=*/true, /*allowAttrs=*/true))
    return failure();
  if (!isRenamed)
    name = input.ssaName.name.drop_front();
  return success();
}

ParseResult ProgramOp::parse(OpAsmParser &parser, OperationState &state) {
  Builder &builder = parser.getBuilder();
  auto &properties = state.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::Argument> inputs;
  SmallVector<Attribute> names;
  SmallVector<Type> types;
  auto parseNextInput = [&]() -> ParseResult {
    std::string name;
    if (parseInput(parser, inputs.emplace_back(), name))
      return failure();
    names.push_back(builder.getStringAttr(name));
    types.push_back(inputs.back().type);
    return success();
  };
  if (parser.parseSymbolName(properties.sym_name) ||
      parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren,
                                     parseNextInput))
    return failure();

  properties.input_names = builder.getArrayAttr(names);
  properties.function_type = TypeAttr::get(builder.getFunctionType(types, {}));
  properties.optimizer =
      OptimizerAttr::get(parser.getContext(), OptimizerSettings());
  call_interface_impl::addArgAndResultAttrs(builder, state, inputs, {},
                                            getArgAttrsAttrName(state.name),
                                            getResAttrsAttrName(state.name));
  return failure(
      (succeeded(parser.parseOptionalKeyword("optimizer")) &&
       parser.parseCustomAttributeWithFallback(properties.optimizer)) ||
      (succeeded(parser.parseOptionalKeyword("loss_scaler")) &&
       parser.parseCustomAttributeWithFallback(properties.loss_scaler)) ||
      (succeeded(parser.parseOptionalKeyword("with")) &&
       parser.parseAttribute(properties.declarations)) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*state.addRegion(), inputs));
}

void ProgramOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  printer << '(';
  llvm::interleaveComma(getArguments(), printer, [&](BlockArgument input) {
    SmallString<32> spelling;
    llvm::raw_svector_ostream stream(spelling);
    printer.printOperand(input, stream);
    auto name = cast<StringAttr>(getInputNames()[input.getArgNumber()]);
    if (spelling.substr(1) != name.getValue())
      printer << name << " as ";
    printer.printRegionArgument(input, function_interface_impl::getArgAttrs(
                                           *this, input.getArgNumber()));
  });
  printer << ") optimizer ";
  printer.printStrippedAttrOrType(getOptimizer());
  if (LossScalerAttr scaler = getLossScalerAttr()) {
    printer << " loss_scaler ";
    printer.printStrippedAttrOrType(scaler);
  }
  if (ArrayAttr declarations = getDeclarationsAttr())
    printer << " with " << declarations;
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

void ProgramOp::getAsmBlockArgumentNames(Region &region,
                                         OpAsmSetValueNameFn setName) {
  for (auto [input, name] :
       llvm::zip(region.getArguments(),
                 getInputNames().getAsValueRange<StringAttr>()))
    setName(input, name);
}

MinimizeOp ProgramOp::getObjective() {
  return cast<MinimizeOp>(getBody().front().back());
}

bool ProgramOp::isDifferentiated() {
  return llvm::any_of(getBody().front(), llvm::IsaPred<SeedOp, GradientOp>);
}

DenseSet<Operation *> ProgramOp::getBackwardOps() {
  auto roles = cast<TunerDialect>((*this)->getDialect())->getRoleAttrHelper();
  DenseSet<Operation *> backward;
  auto isBackward = [&](Operation &op) {
    if (isa<SeedOp, GradientOp>(op))
      return true;
    // Constants serve every role, since folding merges equal ones.
    if (op.hasTrait<OpTrait::ConstantLike>())
      return false;
    if (RoleAttr role = roles.getAttr(&op))
      return role.getValue() != Role::Forward;
    return llvm::any_of(op.getOperands(), [&](Value operand) {
      return backward.contains(operand.getDefiningOp());
    });
  };
  for (Operation &op : getBody().front())
    if (isBackward(op))
      backward.insert(&op);
  return backward;
}

DenseMap<Operation *, Operation *> ProgramOp::getOrigins() {
  TunerDialect::OriginAttrHelper numbers(getContext());
  DenseSet<Operation *> backward = getBackwardOps();
  DenseMap<Attribute, Operation *> forwardOps;
  for (Operation &op : getBody().front())
    if (IntegerAttr number = numbers.getAttr(&op);
        number && !backward.contains(&op))
      forwardOps[number] = &op;
  DenseMap<Operation *, Operation *> origins;
  for (Operation *op : backward)
    if (Operation *forward = forwardOps.lookup(numbers.getAttr(op)))
      origins[op] = forward;
  return origins;
}

DenseSet<Value> ProgramOp::getActiveValues() {
  SymbolTable symbols(getParentOp());
  DenseSet<Value> active;
  for (Operation &op : getBody().front()) {
    bool isActive = false;
    if (auto read = dyn_cast<ReadOp>(op))
      isActive = !symbols.lookup<ParameterOp>(read.getParameter()).getFrozen();
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        isActive |= active.contains(operand);
    });
    // Other dialects' types may carry floats, so only integers end a path.
    for (Value result : op.getResults())
      if (isActive && !getElementTypeOrSelf(result).isIntOrIndex())
        active.insert(result);
  }
  return active;
}

LogicalResult ProgramOp::verify() {
  if (!getResultTypes().empty())
    return emitOpError("must not have results");
  if (getInputNames().size() != getArgumentTypes().size())
    return emitOpError("must have a name for each input");
  llvm::StringSet<> seen;
  std::optional<int64_t> rows;
  for (auto [name, type] : llvm::zip_equal(
           getInputNames().getAsValueRange<StringAttr>(), getArgumentTypes())) {
    if (!seen.insert(name).second)
      return emitOpError("has two inputs named '") << name << "'";
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!isSupportedTensor(type) || tensor.getRank() == 0 ||
        tensor.getDimSize(0) == 0)
      return emitOpError("input '")
             << name << "' must be a statically shaped tensor whose leading "
             << "axis holds one or more rows, got " << type;
    if (rows && *rows != tensor.getDimSize(0))
      return emitOpError("input '")
             << name << "' has " << tensor.getDimSize(0)
             << " rows, but the inputs before it have " << *rows;
    rows = tensor.getDimSize(0);
  }
  return verifyDeclarations(*this);
}

LogicalResult ProgramOp::verifyRegions() {
  Block &body = getBody().front();
  if (body.empty() || !isa<MinimizeOp>(body.back()))
    return emitOpError("must end in tuner.minimize");

  DenseSet<Operation *> backward = getBackwardOps();
  DenseSet<Attribute> assigned;
  for (Operation &op : body) {
    if (auto assign = dyn_cast<AssignOp>(op);
        assign && !assigned.insert(assign.getParameterAttr()).second)
      return op.emitOpError("assigns ")
             << assign.getParameterAttr() << " a second time";
    if (backward.contains(&op) && !isa<MinimizeOp, AssignOp>(op))
      continue;
    for (Value operand : op.getOperands())
      if (backward.contains(operand.getDefiningOp()))
        return op.emitOpError("is a forward op, but uses a backward value");
  }
  return verifyMeshUses(*this, getMesh(), MeshAxes::Tensor);
}

//===----------------------------------------------------------------------===//
// Parameters
//===----------------------------------------------------------------------===//

LogicalResult ParameterOp::verify() {
  if (!getFrozen() && !getType().getElementType().isF32())
    return emitOpError("must be f32 or frozen, got ") << getType();
  SplitAttr split = getSplitAttr();
  if (split && (split.getAxis() >= getType().getRank() ||
                split.getWholeSize() != getType().getDimSize(split.getAxis())))
    return emitOpError("has no axis ")
           << split.getAxis() << " of size " << split.getWholeSize()
           << " to split, got " << getType();
  return success();
}

RankedTensorType ParameterOp::getPartType() {
  return getSplit() ? getSplitAttr().getPartType(getType()) : getType();
}

template <typename Op>
static FailureOr<ParameterOp> resolveParameter(Op op, Type type,
                                               SymbolTableCollection &symbols) {
  auto parameter =
      symbols.lookupNearestSymbolFrom<ParameterOp>(op, op.getParameterAttr());
  if (!parameter)
    return op.emitOpError() << op.getParameterAttr() << " is no parameter";
  if (parameter.getPartType() != type)
    return op.emitOpError() << op.getParameterAttr() << " is "
                            << parameter.getPartType() << ", not " << type;
  if (failed(verifyParts(op, parameter.getSplitAttr(),
                         op.getParentOp().getMesh())))
    return failure();
  return parameter;
}

LogicalResult ReadOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return resolveParameter(*this, getType(), symbols);
}

LogicalResult AssignOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto parameter = resolveParameter(*this, getValue().getType(), symbols);
  if (succeeded(parameter) && !parameter->getFrozen())
    return emitOpError() << getParameterAttr() << " must be frozen";
  return parameter;
}

LogicalResult GradientOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto parameter = resolveParameter(*this, getValue().getType(), symbols);
  if (succeeded(parameter) && parameter->getFrozen())
    return emitOpError() << getParameterAttr() << " must not be frozen";
  return parameter;
}
