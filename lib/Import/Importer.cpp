#include "Import/Converters/Converters.h"
#include "Import/Inputs.h"
#include "Import/Trainability.h"
#include "mlir/IR/Verifier.h"
#include "tuner/Import/Onnx.h"
#include "tuner/Transforms/Passes.h"
#include "llvm/ADT/MapVector.h"

using namespace tuner;
using namespace tuner::importer;

constexpr int64_t kFirstOpset = 11;
constexpr int64_t kLastOpset = 25;
constexpr size_t kMaxInputs = 1024;

static const Converter *findConverter(const NodeRecord &node) {
  static const auto kConverters = [] {
    DenseMap<StringRef, const Converter *> table;
    for (ArrayRef<Converter> topic :
         {getAttentionConverters(), getConstantConverters(),
          getContractionConverters(), getElementwiseConverters(),
          getIndexingConverters(), getLossConverters(), getNormConverters(),
          getReductionConverters(), getReshapingConverters(),
          getWindowConverters(), getEinsumConverters(),
          getActivationConverters(), getResizeConverters(),
          getScatterConverters()})
      for (const Converter &converter : topic)
        table[converter.op] = &converter;
    return table;
  }();
  return node.domain.empty() ? kConverters.lookup(node.op) : nullptr;
}

/// The nodes that the first output depends on, in order. Counts their uses.
static SmallVector<const NodeRecord *> findNeededNodes(const Model &model,
                                                       Graph &graph) {
  SmallVector<const NodeRecord *> needed;
  graph.addUse(model.outputs.front());
  for (const NodeRecord &node : llvm::reverse(model.nodes)) {
    if (llvm::none_of(node.outputs,
                      [&](StringRef output) { return graph.isUsed(output); }))
      continue;
    needed.push_back(&node);
    for (StringRef input : node.inputs)
      if (!input.empty())
        graph.addUse(input);
  }
  std::ranges::reverse(needed);
  return needed;
}

static void checkSupported(ArrayRef<const NodeRecord *> nodes) {
  constexpr size_t kMaxNamed = 5;
  llvm::MapVector<std::pair<StringRef, StringRef>, SmallVector<StringRef>>
      unsupported;
  for (const NodeRecord *node : nodes)
    if (!findConverter(*node))
      unsupported[{node->domain, node->op}].push_back(node->name);

  std::string list;
  llvm::raw_string_ostream stream(list);
  for (const auto &[kind, names] : unsupported) {
    auto [domain, op] = kind;
    stream << "\n  " << domain << (domain.empty() ? "" : ".") << op << ": '";
    llvm::interleave(ArrayRef(names).take_front(kMaxNamed), stream, "', '");
    stream << "'";
    if (names.size() > kMaxNamed)
      stream << " and " << names.size() - kMaxNamed << " more";
  }
  if (unsupported.contains({"", "RandomUniformLike"}))
    stream << "\n  Stochastic depth exports as RandomUniformLike; set the "
              "model's drop_path_rate to 0.";
  require(list.empty(), "these ONNX operators are not supported:{0}", list);
}

static Location locate(StringRef name, StringRef scope, Builder &builder) {
  if (scope.empty())
    return NameLoc::get(builder.getStringAttr(name));
  return NameLoc::get(builder.getStringAttr(name),
                      NameLoc::get(builder.getStringAttr(scope)));
}

static void checkExpected(ArrayRef<int64_t> shape, ArrayRef<int64_t> expected) {
  auto agrees = [](int64_t size, int64_t wanted) {
    return wanted < 0 || size == wanted;
  };
  require(expected.empty() || std::ranges::equal(shape, expected, agrees),
          "these settings are not supported: they give the shape {0}, where "
          "the model has {1}",
          List{shape}, List{expected});
}

static void convertNode(const NodeRecord &record, Graph &graph) {
  const Converter &converter = *findConverter(record);
  TensorBuilder b(graph.getBuilder(),
                  locate(record.name, record.scope, graph.getBuilder()));
  Node node(record, graph, b.getLoc());
  try {
    require(node.countInputs() <= converter.maxInputs,
            "it has {0} inputs, but takes at most {1}", node.countInputs(),
            converter.maxInputs);
    if (Value output = converter.convert(node, b)) {
      checkExpected(shapeOf(output), record.expectedShape);
      node.setOutput(0, output);
    }
    node.checkConverted();
  } catch (const storage::Error &error) {
    refuse("{0} node '{1}'{2}: {3}", record.op, record.name,
           record.scope.empty() ? "" : " in " + record.scope, error.what());
  }
}

static void addParameters(const Model &model, const ImportOptions &options,
                          TensorReader &reader, Graph &graph, Location file) {
  DenseSet<StringRef> learned = findLearned(model);
  DenseSet<StringRef> frozen = findNamed(model, "freeze", options.freeze, file);
  DenseSet<StringRef> steady =
      findNamed(model, "no-decay", options.noDecay, file);
  for (const InitializerRecord &initializer : model.initializers) {
    try {
      graph.addInitializer(initializer, learned.contains(initializer.name),
                           frozen.contains(initializer.name),
                           steady.contains(initializer.name));
    } catch (const storage::Error &error) {
      refuse("initializer '{0}': {1}", initializer.name, error.what());
    }
  }

  std::vector<std::string> warnings =
      describeExportDamage(model, learned, reader);
  if (!warnings.empty())
    warnings.back() += "\n  To keep the parameters intact, export with "
                       "torch.onnx.export(..., dynamo=True, optimize=False).";
  for (const std::string &warning : warnings)
    emitWarning(file, warning);
}

static void addObjective(StringRef output, Loss loss, Graph &graph) {
  TensorBuilder b(graph.getBuilder(), locate("loss", "", graph.getBuilder()));
  try {
    Objective objective =
        buildObjective(graph, graph.getTensor(output, b.getLoc()), loss, b);
    b.create<MinimizeOp>(objective.losses, objective.count);
  } catch (const storage::Error &error) {
    refuse("output '{0}': {1}", output, error.what());
  }
}

/// Moves each read to just before its first use, so that the order of the ops
/// shows which layer a parameter belongs to.
static void placeReads(ProgramOp program) {
  DenseSet<Operation *> placed;
  for (Operation &op : program.getBody().front())
    for (Value operand : op.getOperands())
      if (auto read = operand.getDefiningOp<ReadOp>();
          read && placed.insert(read).second)
        read->moveBefore(&op);
}

static ProgramOp convertModel(const Model &model, const ImportOptions &options,
                              ModuleOp module, Location file) {
  require(model.opset >= kFirstOpset && model.opset <= kLastOpset,
          "ONNX opset {0} is not supported; export with one from {1} to {2}",
          model.opset, kFirstOpset, kLastOpset);
  require(!model.outputs.empty() && !model.outputs.front().empty(),
          "the graph has no output");
  require(model.inputs.size() <= kMaxInputs,
          "the graph has more than {0} inputs", kMaxInputs);
  TensorReader reader(model);
  Graph graph(model, reader, module, options.optimizer);
  SmallVector<const NodeRecord *> nodes = findNeededNodes(model, graph);
  checkSupported(nodes);

  for (auto [input, type] : llvm::zip_equal(
           model.inputs, bindInputs(model, options, module.getContext())))
    graph.define(input.name, graph.addInput(input.name, type));
  addParameters(model, options, reader, graph, file);
  for (const NodeRecord *node : nodes)
    convertNode(*node, graph);
  addObjective(model.outputs.front(), options.loss, graph);
  if (!graph.getStaleStatistics().empty())
    emitWarning(file)
        << "running statistics that are shared or computed, as '"
        << graph.getStaleStatistics().front()
        << "' is, are not updated; their batch norms evaluate with the "
           "batch's statistics, and are saved with the old ones";
  return graph.getProgram();
}

static void useBatchStatistics(Model &model) {
  for (NodeRecord &node : model.nodes) {
    if (node.op != "BatchNormalization")
      continue;
    llvm::erase_if(node.attributes, [](const AttributeRecord &attribute) {
      return attribute.name == "training_mode";
    });
    node.attributes.push_back({"training_mode", int64_t{1}});
  }
}

static OwningOpRef<ModuleOp> importModel(const std::filesystem::path &path,
                                         function_ref<Model()> read,
                                         const ImportOptions &options,
                                         MLIRContext &context) {
  auto *dialect = context.getOrLoadDialect<TunerDialect>();
  Builder builder(&context);
  Location file = FileLineColLoc::get(&context, path.string(), 0, 0);
  OwningOpRef<ModuleOp> module =
      ModuleOp::create(locate(path.filename().string(), "", builder));
  ProgramOp program;
  try {
    Model model = read();
    if (options.usesBatchStatistics)
      useBatchStatistics(model);
    dialect->getFormatAttrHelper().setAttr(
        *module, builder.getI64IntegerAttr(TunerDialect::kFormatVersion));
    dialect->getWeightsAttrHelper().setAttr(
        *module, builder.getStringAttr(model.path.string()));
    program = convertModel(model, options, *module, file);
  } catch (const storage::Error &error) {
    emitError(file, error.what());
    return nullptr;
  }
  raiseComposites(program);
  placeReads(program);
  if (failed(verify(*module)))
    return nullptr;
  return module;
}

OwningOpRef<ModuleOp> tuner::importOnnx(const std::filesystem::path &path,
                                        const ImportOptions &options,
                                        MLIRContext &context) {
  return importModel(path, [&] { return readOnnx(path); }, options, context);
}

OwningOpRef<ModuleOp> tuner::importPaddle(const std::filesystem::path &path,
                                          const ImportOptions &options,
                                          MLIRContext &context) {
  return importModel(
      path, [&] { return readPaddle(path, options.keepsTestMode); }, options,
      context);
}
