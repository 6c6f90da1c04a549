// Turns a marked function into a program.

#include "IR/Marks.h"
#include "Support/Names.h"
#include "mlir/IR/Verifier.h"
#include "tuner/IR/TensorBuilder.h"
#include "llvm/ADT/StringSet.h"

using namespace tuner;
using namespace tuner::marks;

static size_t countMarks(DictionaryAttr attributes, ArrayRef<StringRef> among) {
  return llvm::count_if(among, [&](StringRef mark) {
    return attributes && attributes.contains(mark);
  });
}

static InFlightDiagnostic refuse(FunctionOpInterface function) {
  return emitError(function.getLoc()) << "@" << function.getName() << " ";
}

static LogicalResult verifyArguments(FunctionOpInterface function) {
  SymbolTable symbols(function->getParentOp());
  DenseSet<Attribute> names;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    DictionaryAttr given = function.getArgAttrDict(index);
    auto name = function.getArgAttrOfType<StringAttr>(index, kParameter);
    auto refuseArgument = [&](unsigned number) {
      return refuse(function) << "has argument " << number << ", which ";
    };
    if (countMarks(given, {kParameter, kInput, kSeed}) > 1)
      return refuseArgument(index) << "can be only one of " << kParameter
                                   << ", " << kInput << " and " << kSeed;
    if (!name && countMarks(given, {kFrozen, kNoDecay}) > 0)
      return refuseArgument(index)
             << "needs " << kParameter << " for its other marks";
    if (!isSupportedTensor(type))
      return refuseArgument(index)
             << "must be a statically shaped tensor of bf16, f16, f32, f64, "
             << "i1, i32 or i64, got " << type;
    if (countMarks(given, StringRef(kSeed)) > 0 &&
        type != RankedTensorType::get({}, Builder(function).getF32Type()))
      return refuseArgument(index)
             << "as the seed must be tensor<f32>, got " << type;
    if (name && (symbols.lookup(name) || !names.insert(name).second))
      return refuseArgument(index)
             << "takes the name " << name << " of another parameter or symbol";
  }
  return success();
}

static LogicalResult verifyResults(FunctionOpInterface function) {
  SmallVector<std::string> parameters;
  for (unsigned index : findArguments(function, kParameter))
    parameters.emplace_back(
        function.getArgAttrOfType<StringAttr>(index, kParameter).str());
  if (parameters.empty())
    return refuse(function) << "has no weights; mark each with {" << kParameter
                            << " = \"name\"}";
  if (findResults(function, kLoss).size() != 1 ||
      findResults(function, kCount).size() > 1)
    return refuse(function) << "must have one result marked {" << kLoss
                            << "}, and at most one {" << kCount << "}";
  llvm::StringSet<> known(llvm::from_range, parameters);
  for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
    if (countMarks(function.getResultAttrDict(index),
                   {kLoss, kCount, kGradient, kAssign}) != 1)
      return refuse(function)
             << "has result " << index << ", which must be one of " << kLoss
             << ", " << kCount << ", " << kGradient << " and " << kAssign
             << "; leave out any other, and updated weights, since the plan "
             << "brings the optimizer";
    if (!isSupportedTensor(type) ||
        (!function.getResultAttr(index, kAssign) &&
         !cast<ShapedType>(type).getElementType().isF32()))
      return refuse(function)
             << "has result " << index
             << ", which must be a statically shaped tensor of f32, got "
             << type;
    for (StringRef mark : {kGradient, kAssign})
      if (auto name = function.getResultAttrOfType<StringAttr>(index, mark);
          name && !known.contains(name))
        return refuse(function)
               << "has " << mark << " = " << name << ", but no such parameter"
               << suggest(name, parameters);
  }
  return success();
}

static LogicalResult verifyFunction(FunctionOpInterface function) {
  Region &body = function.getFunctionBody();
  if (!body.hasOneBlock() ||
      !body.front().back().hasTrait<OpTrait::ReturnLike>())
    return refuse(function) << "must have one block, which returns";
  if (!findArguments(function, kSeed).empty() &&
      findResults(function, kGradient).empty())
    return refuse(function) << "has a " << kSeed << " but no " << kGradient;
  if (function->hasAttr(kLossScaler) &&
      findArguments(function, kSeed).empty() &&
      !findResults(function, kGradient).empty())
    return refuse(function) << "has a " << kLossScaler << " but no " << kSeed;
  WalkResult search = function->getParentOp()->walk([&](CallOpInterface call) {
    return dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) ==
                   SymbolRefAttr::get(function)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (search.wasInterrupted())
    return refuse(function) << "is to become a plan, so nothing may call it";
  return success(succeeded(verifyArguments(function)) &&
                 succeeded(verifyResults(function)));
}

/// Gives a role to the ops that only gradients depend on, and turns those that
/// are strings into attributes.
static void assignRoles(FunctionOpInterface function) {
  MLIRContext *context = function.getContext();
  TunerDialect::RoleAttrHelper roles(context);
  function.walk([&](Operation *op) {
    if (auto text = op->getAttrOfType<StringAttr>(roles.getName()))
      if (std::optional<Role> role = symbolizeRole(text))
        roles.setAttr(op, RoleAttr::get(context, *role));
  });

  Block &body = function.getFunctionBody().front();
  DenseSet<Operation *> forward;
  DenseSet<Operation *> backward;
  for (auto [index, value] : llvm::enumerate(body.back().getOperands()))
    (function.getResultAttr(index, kGradient) ? backward : forward)
        .insert(value.getDefiningOp());
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    RoleAttr role = roles.getAttr(&op);
    bool isForward =
        role ? role.getValue() == Role::Forward : forward.contains(&op);
    if (!role && !isForward && !backward.contains(&op))
      continue;
    if (!role && !isForward && !op.hasTrait<OpTrait::ConstantLike>())
      roles.setAttr(&op, RoleAttr::get(context, Role::Backward));
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        (isForward ? forward : backward).insert(operand.getDefiningOp());
    });
  }
}

/// Declares the parameters, and returns a program that has read them. The
/// function's ops then use its values.
static ProgramOp startProgram(FunctionOpInterface function) {
  OpBuilder builder(function);
  auto block = std::make_unique<Block>();
  OpBuilder reads(function.getContext());
  reads.setInsertionPointToEnd(block.get());
  SmallVector<Attribute> names;
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    Location loc = argument.getLoc();
    auto has = [&](StringRef mark) {
      return !!function.getArgAttr(index, mark);
    };
    Value value;
    if (auto name = function.getArgAttrOfType<StringAttr>(index, kParameter)) {
      ParameterOp::create(builder, loc, name, has(kFrozen), typeOf(argument),
                          has(kNoDecay), /*split=*/nullptr);
      value = ReadOp::create(reads, loc, argument.getType(), name.getValue());
    } else if (has(kSeed)) {
      value = SeedOp::create(reads, loc);
    } else {
      names.push_back(has(kInput)
                          ? function.getArgAttr(index, kInput)
                          : builder.getStringAttr("arg" + Twine(index)));
      value = block->addArgument(argument.getType(), loc);
    }
    argument.replaceAllUsesWith(value);
  }

  auto optimizer = function->getAttrOfType<OptimizerAttr>(kOptimizer);
  auto program = ProgramOp::create(
      builder, function.getLoc(), function.getName(),
      builder.getFunctionType(block->getArgumentTypes(), {}),
      builder.getArrayAttr(names),
      optimizer ? optimizer
                : OptimizerAttr::get(builder.getContext(), OptimizerSettings()),
      function->getAttrOfType<LossScalerAttr>(kLossScaler),
      /*declarations=*/nullptr, /*arg_attrs=*/nullptr, /*res_attrs=*/nullptr);
  program.getBody().push_back(block.release());
  return program;
}

/// Moves the function's ops into the program, and hands over its results.
static void finishProgram(FunctionOpInterface function, ProgramOp program) {
  Block &from = function.getFunctionBody().front();
  Block &to = program.getBody().front();
  Operation &end = from.back();
  to.getOperations().splice(to.end(), from.getOperations(), from.begin(),
                            end.getIterator());
  auto builder = OpBuilder::atBlockEnd(&to);
  TensorBuilder b(builder, end.getLoc());
  Value seed;
  if (!findResults(function, kGradient).empty() &&
      findArguments(function, kSeed).empty())
    seed = b.create<SeedOp>();

  Value losses;
  Value count;
  for (auto [index, value] : llvm::enumerate(end.getOperands())) {
    if (auto name = function.getResultAttrOfType<StringAttr>(index, kGradient))
      b.create<GradientOp>(
          name.getValue(),
          seed ? b.mul(value, b.broadcast(seed, shapeOf(value))) : value);
    else if (auto name =
                 function.getResultAttrOfType<StringAttr>(index, kAssign))
      b.create<AssignOp>(name.getValue(), value);
    else
      (function.getResultAttr(index, kLoss) ? losses : count) = value;
  }
  b.create<MinimizeOp>(losses, count);
}

static bool isMarked(FunctionOpInterface function) {
  return !findArguments(function, kParameter).empty() ||
         !findResults(function, kLoss).empty();
}

FailureOr<ProgramOp> tuner::adoptFunction(ModuleOp module, StringRef user) {
  auto marked =
      llvm::filter_to_vector(module.getOps<FunctionOpInterface>(), isMarked);
  if (marked.size() > 1)
    return refuse(marked[1])
           << "is marked as a training step, and so is @" << marked[0].getName()
           << "; " << user << " needs one";
  if (marked.empty())
    return emitError(module.getLoc())
           << user << " needs a tuner.program, or a function with {"
           << kParameter << " = \"name\"} on each weight and {" << kLoss
           << "} on a result; no function here has either";
  FunctionOpInterface function = marked.front();
  if (failed(verifyFunction(function)))
    return failure();
  assignRoles(function);
  ProgramOp program = startProgram(function);
  finishProgram(function, program);
  function.erase();
  if (failed(verify(module)))
    return failure();
  return program;
}
