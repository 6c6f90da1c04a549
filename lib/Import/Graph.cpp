#include "Import/Graph.h"

#include "Import/Errors.h"
#include "Import/Types.h"
#include "Import/Weights.h"

using namespace tuner;
using namespace tuner::importer;

/// Integers and booleans up to this size are written into the program, where
/// shapes and masks can be computed from them.
constexpr int64_t kMaxConstantBytes = int64_t{1} << 18;

/// A symbol that no parameter has.
static std::string nameProgram(const Model &model) {
  DenseSet<StringRef> taken;
  for (const InitializerRecord &initializer : model.initializers)
    taken.insert(initializer.name);
  std::string name = "step";
  for (int64_t number = 1; taken.contains(name); ++number)
    name = "step" + std::to_string(number);
  return name;
}

Graph::Graph(const Model &model, TensorReader &reader, ModuleOp module,
             const OptimizerSettings &optimizer)
    : model(model), reader(reader),
      builder(OpBuilder::atBlockEnd(module.getBody())) {
  program = ProgramOp::create(
      builder, module.getLoc(), nameProgram(model),
      builder.getFunctionType({}, {}), builder.getArrayAttr({}),
      OptimizerAttr::get(builder.getContext(), optimizer),
      /*loss_scaler=*/nullptr, /*declarations=*/nullptr,
      /*arg_attrs=*/nullptr, /*res_attrs=*/nullptr);
  builder.createBlock(&program.getBody());
  entries.reserve(model.nodes.size() + model.initializers.size());
  for (const NodeRecord &node : model.nodes)
    if (node.op == "BatchNormalization" && node.inputs.size() == 5)
      for (StringRef name : ArrayRef(node.inputs).take_back(2))
        entries[name].isStatistic = true;
}

Value Graph::addInput(StringRef name, RankedTensorType type) {
  Block &body = program.getBody().front();
  StringAttr label = builder.getStringAttr(name);
  Value input = body.addArgument(type, NameLoc::get(label));
  SmallVector<Attribute> names(program.getInputNames().getValue());
  names.push_back(label);
  program.setInputNamesAttr(builder.getArrayAttr(names));
  program.setType(builder.getFunctionType(body.getArgumentTypes(), {}));
  return input;
}

Value Graph::findInput(StringRef name) {
  for (auto [index, input] : llvm::enumerate(model.inputs))
    if (input.name == name)
      return program.getArgument(index);
  return {};
}

void Graph::addInitializer(const InitializerRecord &tensor, bool isLearned,
                           bool isFrozen, bool hasNoDecay) {
  Entry &entry = declare(tensor.name);
  if (entry.uses == 0 && !isLearned)
    return;
  reader.check(tensor);
  entry.type = convertType(tensor, builder.getContext());
  if (!isLearned && countBytes(entry.type) <= kMaxConstantBytes)
    entry.setting = &tensor;
  bool isSmall = isFloat(tensor.element)
                     ? entry.type.getNumElements() <= 1
                     : countBytes(entry.type) <= kMaxConstantBytes;
  if (isSmall && !isLearned && !entry.isStatistic) {
    if (std::optional<storage::TensorView> view =
            reader.readIfPresent(tensor)) {
      entry.constant = convertValues(*view, entry.type);
      return;
    }
  }

  bool trains = isLearned && !isFrozen;
  require(!trains || tensor.element != DataType::Double,
          "a double cannot train; export the model in float32, or --freeze it");
  OpBuilder declarations(program);
  entry.parameter = ParameterOp::create(
      declarations, builder.getUnknownLoc(), tensor.name, /*frozen=*/!trains,
      trains ? entry.type.clone(builder.getF32Type()) : entry.type,
      /*no_decay=*/trains && hasNoDecay, /*split=*/nullptr);
}

bool Graph::isUsed(StringRef name) const {
  return entries.lookup(name).uses > 0;
}

Graph::Entry &Graph::declare(StringRef name) {
  Entry &entry = entries[name];
  require(!std::exchange(entry.isDefined, true), "'{0}' is defined twice",
          name);
  return entry;
}

void Graph::define(StringRef name, Value tensor) {
  declare(name).tensor = tensor;
}

void Graph::defineSequence(StringRef name, SmallVector<Value> tensors) {
  declare(name);
  sequences[name] = std::move(tensors);
}

Value Graph::getTensor(StringRef name, Location loc) {
  Entry &entry = entries[name];
  require(entry.isDefined,
          "'{0}' is no input, initializer or output of an earlier node", name);
  if (!entry.tensor && entry.constant)
    entry.tensor = getConstant(entry.constant, loc);
  if (!entry.tensor && entry.parameter) {
    TensorBuilder b(builder, loc);
    Value stored = b.create<ReadOp>(entry.parameter.getType(), name);
    entry.tensor = b.cast(stored, entry.type.getElementType());
  }
  require(entry.tensor != nullptr, "'{0}' is a sequence, not a tensor", name);
  return entry.tensor;
}

ArrayRef<Value> Graph::getSequence(StringRef name) const {
  auto found = sequences.find(name);
  require(found != sequences.end(), "'{0}' is no sequence", name);
  return found->second;
}

ParameterOp Graph::findStatisticBuffer(StringRef name) {
  Entry entry = entries.lookup(name);
  if (entry.uses == 1 && entry.parameter && entry.parameter.getFrozen())
    return entry.parameter;
  staleStatistics.push_back(name);
  return {};
}

DenseElementsAttr Graph::readSetting(StringRef name) {
  const TensorRecord *setting = entries.lookup(name).setting;
  return setting && reader.readIfPresent(*setting) ? readConstant(*setting)
                                                   : nullptr;
}

DenseElementsAttr Graph::readConstant(const TensorRecord &tensor) {
  return convertValues(reader.read(tensor),
                       convertType(tensor, builder.getContext()));
}

Value Graph::getConstant(DenseElementsAttr value, Location loc) {
  Value &constant = constants[value];
  if (!constant)
    constant = TensorBuilder(builder, loc).constant(value);
  return constant;
}

std::optional<Objective> Graph::findMean(Value mean) const {
  auto found = means.find(mean);
  return found == means.end() ? std::nullopt : std::optional(found->second);
}
