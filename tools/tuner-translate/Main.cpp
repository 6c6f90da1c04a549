// Translates models into programs, and programs into reports.

#include "Common/Bundling.h"
#include "Common/Tool.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "tuner/Export/Linalg.h"
#include "tuner/Export/Report.h"
#include "tuner/Import/Onnx.h"
#include "tuner/Pipeline/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;
namespace cl = llvm::cl;

constexpr StringLiteral kOverview =
    R"(tuner-translate: imports a model, or describes or compiles a program or plan.

Examples:
  tuner-translate --import-onnx model.onnx --micro-batch-size=2 \
      --loss=cross-entropy --optimizer=adamw --lr=1e-3 -o step.mlir
  tuner-translate --export-html plan.mlir -o plan.html
  tuner-translate --export-bundle plan.mlir -o step.bundle
)";

namespace {

enum class ActionIndex : uint8_t {};

struct Action {
  StringLiteral flag, description;
  /// Null for an import and for a bundle.
  LogicalResult (*write)(PlanOp, raw_ostream &);
};

constexpr std::array kActions = std::to_array<Action>({
    {"import-onnx", "Turn an ONNX model into a program", nullptr},
    {"import-paddle", "The same for the .json that paddle.jit.save writes",
     nullptr},
    {"export-report", "Counts, and predicted time and memory, as JSON",
     exportReport},
    {"export-summary", "The stages and their timeline, for a terminal",
     exportSummary},
    {"export-html", "A page with the timeline, memory, balance and precision",
     exportHtml},
    {"export-trace", "The predicted step, for Perfetto", exportTrace},
    {"export-schedule-csv", "The schedule, for torch.distributed.pipelining",
     exportScheduleCsv},
    {"export-split-points", "The cuts by module name, as JSON",
     exportSplitPoints},
    {"export-megatron-layout",
     "The value of Megatron's --pipeline-model-parallel-layout",
     exportMegatronLayout},
    {"export-linalg", "The sub-programs as functions in upstream dialects",
     exportLinalg},
    {"export-jobs", "How a step calls those functions, as JSON", exportJobs},
    {"export-bundle", "The step as machine code, for tuner-runner", nullptr},
});

/// Makes each action a flag, whose value is its place in `kActions`.
struct ActionFlags {
  template <typename Option>
  void apply(Option &option) const {
    for (auto [index, action] : llvm::enumerate(kActions))
      option.getParser().addLiteralOption(action.flag, ActionIndex(index),
                                          action.description);
  }
};

struct Flags {
  cl::OptionCategory general{"General options"};
  cl::opt<ActionIndex> action{cl::desc("What to do"), cl::cat(general),
                              ActionFlags()};
  cl::opt<std::string> input{cl::Positional, cl::desc("<input file>"),
                             cl::init("-"), cl::cat(general)};
  cl::opt<std::string> output{"o", cl::desc("Output file"),
                              cl::value_desc("file"), cl::init("-"),
                              cl::cat(general)};
  cl::opt<bool> allowsUnregistered{
      "allow-unregistered-dialect",
      cl::desc("Read ops of dialects that tuner does not have"),
      cl::cat(general)};

  cl::OptionCategory import{"Import options"};
  cl::opt<int64_t> microBatchSize{
      "micro-batch-size", cl::desc("Size of the inputs' leading symbolic axis"),
      cl::value_desc("N"), cl::cat(import)};
  cl::list<std::string> dims{"dim",
                             cl::desc("Size of a symbolic axis (repeatable)"),
                             cl::value_desc("NAME=N"), cl::cat(import)};
  cl::opt<Loss> loss{
      "loss", cl::desc("What training lowers"), cl::init(Loss::CrossEntropy),
      cl::cat(import),
      cl::values(
          clEnumValN(Loss::CrossEntropy, "cross-entropy",
                     "Of the first output and `labels`; -100 is ignored "
                     "(default)"),
          clEnumValN(Loss::CausalLM, "causal-lm",
                     "The same, with the labels shifted by one"),
          clEnumValN(Loss::MeanSquaredError, "mse",
                     "Mean squared error of the first output and `labels`"),
          clEnumValN(Loss::Graph, "graph", "The graph's own scalar output"))};
  cl::opt<OptimizerKind> optimizer{
      "optimizer", cl::desc("Update rule, as in torch.optim"),
      cl::init(OptimizerKind::AdamW), cl::cat(import),
      cl::values(
          clEnumValN(OptimizerKind::SGD, "sgd", "Gradient descent"),
          clEnumValN(OptimizerKind::Momentum, "momentum", "SGD with momentum"),
          clEnumValN(OptimizerKind::Adam, "adam", "Adam"),
          clEnumValN(OptimizerKind::AdamW, "adamw",
                     "Adam with decoupled weight decay (default)"))};
  cl::opt<double> learningRate{"lr", cl::desc("Learning rate (default: 1e-3)"),
                               cl::cat(import)};
  cl::opt<double> weightDecay{
      "weight-decay",
      cl::desc("Weight decay (default: 0.01 for adamw, else 0)"),
      cl::cat(import)};
  cl::opt<double> momentum{"momentum",
                           cl::desc("For --optimizer=momentum (default: 0.9)"),
                           cl::cat(import)};
  cl::list<std::string> freeze{
      "freeze",
      cl::desc("Parameters that do not train, by name or glob (repeatable)"),
      cl::value_desc("PATTERN"), cl::cat(import)};
  cl::list<std::string> noDecay{
      "no-decay",
      cl::desc("Parameters without weight decay: a name, a glob, or vectors "
               "for all of fewer than two axes (repeatable)"),
      cl::value_desc("PATTERN"), cl::cat(import)};
  cl::opt<bool> keepsTestMode{
      "keep-test-mode",
      cl::desc("Leave a Paddle model's dropout off and its batch norms fixed"),
      cl::cat(import)};
  cl::opt<bool> usesBatchStatistics{
      "batch-statistics",
      cl::desc("Train an ONNX model's batch norms, even if they were exported "
               "for inference"),
      cl::cat(import)};
  cl::opt<bool> emitBytecode{"emit-bytecode",
                             cl::desc("Write bytecode instead of text"),
                             cl::cat(import)};

  cl::OptionCategory bundle{"Bundle options"};
  cl::opt<runtime::Backend> backend{
      "backend", cl::desc("What will run it"), cl::cat(bundle),
      cl::values(clEnumValN(runtime::Backend::CPU, "cpu", "x86-64 (default)"),
                 clEnumValN(runtime::Backend::CUDA, "cuda",
                            "NVIDIA's GPUs, from sm_80 on"))};
  cl::opt<runtime::InstructionSet> isa{
      "isa", cl::desc("Instructions to use (default: all that this CPU has)"),
      cl::init(runtime::findInstructionSet()), cl::cat(bundle),
      cl::values(
          clEnumValN(runtime::InstructionSet::SSE2, "sse2", "x86-64"),
          clEnumValN(runtime::InstructionSet::AVX2, "avx2", "x86-64-v3"),
          clEnumValN(runtime::InstructionSet::AVX512, "avx512", "x86-64-v4"))};
  cl::opt<std::string> weights{
      "weights",
      cl::desc("A file of tensors, or a model (default: the imported one)"),
      cl::value_desc("file"), cl::cat(bundle)};
  cl::opt<bool> noWeights{"no-weights",
                          cl::desc("Leave them to the runner's --weights"),
                          cl::cat(bundle)};
};

} // namespace

static OptimizerSettings readOptimizer(const Flags &flags) {
  OptimizerSettings settings(flags.optimizer);
  auto read = [](const cl::opt<double> &flag, double &setting) {
    if (flag.getNumOccurrences() == 0)
      return;
    if (!std::isfinite(flag) || flag < 0)
      throw storage::Error(
          llvm::formatv("--{0} must be finite and not negative", flag.ArgStr));
    setting = flag;
  };
  read(flags.learningRate, settings.learningRate);
  read(flags.weightDecay, settings.weightDecay);
  read(flags.momentum, settings.momentum);
  if (flags.momentum.getNumOccurrences() > 0 &&
      settings.kind != OptimizerKind::Momentum)
    throw storage::Error("--momentum needs --optimizer=momentum");
  return settings;
}

static ImportOptions readImportOptions(const Flags &flags) {
  ImportOptions options{.loss = flags.loss,
                        .optimizer = readOptimizer(flags),
                        .freeze = {flags.freeze.begin(), flags.freeze.end()},
                        .noDecay = {flags.noDecay.begin(), flags.noDecay.end()},
                        .keepsTestMode = flags.keepsTestMode,
                        .usesBatchStatistics = flags.usesBatchStatistics};
  if (flags.microBatchSize.getNumOccurrences() > 0) {
    if (flags.microBatchSize < 1)
      throw storage::Error("--micro-batch-size must be 1 or more");
    options.microBatchSize = flags.microBatchSize;
  }
  for (StringRef binding : flags.dims) {
    auto [name, digits] = binding.rsplit('=');
    int64_t size = 0;
    if (name.empty() || digits.getAsInteger(10, size) || size < 0)
      throw storage::Error(
          llvm::formatv("--dim must be NAME=N, got '{0}'", binding));
    if (options.dims.try_emplace(name.str(), size).first->second != size)
      throw storage::Error(llvm::formatv("--dim gives '{0}' two sizes", name));
  }
  return options;
}

static LogicalResult importModel(const Flags &flags, const Action &action,
                                 raw_ostream &stream) {
  if (flags.input == "-")
    throw storage::Error(
        llvm::formatv("--{0} needs the path of a model, since the "
                      "program refers to it for the weights",
                      action.flag));
  bool isOnnx = action.flag == "import-onnx";
  if (isOnnx && flags.keepsTestMode)
    throw storage::Error("--keep-test-mode needs --import-paddle; an ONNX "
                         "model is in the mode in which it was exported");
  if (!isOnnx && flags.usesBatchStatistics)
    throw storage::Error("--batch-statistics needs --import-onnx; a Paddle "
                         "model has them by default");
  Workspace workspace;
  OwningOpRef<ModuleOp> module = (isOnnx ? importOnnx : importPaddle)(
      flags.input.getValue(), readImportOptions(flags), workspace.getContext());
  if (!module)
    return failure();
  // This reads the model again, so not without need.
  if (llvm::sys::fs::exists(flags.output))
    checkDistinct(
        flags.output.getValue(),
        listWeightFiles(TunerDialect::WeightsAttrHelper(module->getContext())
                            .getAttr(*module)
                            .str()));
  if (flags.emitBytecode)
    return writeBytecodeToFile(*module, stream);
  module->print(stream, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return success();
}

static LogicalResult exportBundle(PlanOp plan, const Flags &flags) {
  if (flags.noWeights && !flags.weights.empty())
    throw storage::Error("give --weights or --no-weights, not both");
  if (flags.weights.getNumOccurrences() > 0 && flags.weights.empty())
    throw storage::Error("--weights needs a value");
  if (flags.isa.getNumOccurrences() > 0 &&
      flags.backend == runtime::Backend::CUDA)
    throw storage::Error("--isa is for the CPU, not for --backend=cuda");
  if (flags.output == "-" && llvm::outs().is_displayed())
    throw storage::Error("a bundle is not text; name its file with -o");
  std::optional<runtime::Bundle> bundle = compileBundle(
      plan, flags.input, {flags.isa, flags.backend}, /*evaluates=*/true);
  if (!bundle)
    return failure();
  std::string source =
      flags.weights.empty() ? bundle->model : flags.weights.getValue();
  if (source.empty() && !flags.noWeights)
    throw storage::Error(flags.input + " does not say where its weights are; "
                                       "give --weights=FILE or --no-weights");
  if (!bundle->model.empty())
    bundle->modelFiles = listWeightFiles(bundle->model);
  checkDistinct(flags.output.getValue(), bundle->modelFiles);
  checkDistinct(flags.output.getValue(),
                listWeightFiles(flags.weights.getValue()));
  std::unique_ptr<storage::TensorSource> weights;
  if (!flags.noWeights)
    weights = openWeights(source);
  runtime::writeBundle(flags.output == "-" ? "/dev/stdout"
                                           : flags.output.getValue(),
                       std::move(*bundle), weights.get());
  return success();
}

static LogicalResult withPlan(const Flags &flags,
                              function_ref<LogicalResult(PlanOp)> use) {
  Workspace workspace;
  workspace.getContext().allowUnregisteredDialects(flags.allowsUnregistered);
  OwningOpRef<ModuleOp> module = workspace.parse(flags.input);
  if (!module)
    return failure();
  FailureOr<PlanOp> plan = getOrBuildPlan(*module, "tuner-translate");
  return failed(plan) ? failure() : use(*plan);
}

static void refuseFlags(const cl::OptionCategory &category, StringRef needed) {
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (option->getNumOccurrences() > 0 &&
        llvm::is_contained(option->Categories, &category))
      throw storage::Error(llvm::formatv("--{0} needs {1}", name, needed));
}

static LogicalResult translate(const Flags &flags, const Action &action) {
  bool imports = action.flag.starts_with("import");
  if (!imports)
    refuseFlags(flags.import, "--import-onnx or --import-paddle");
  if (!imports && !action.write)
    return withPlan(flags,
                    [&](PlanOp plan) { return exportBundle(plan, flags); });
  refuseFlags(flags.bundle, "--export-bundle");

  std::string output;
  llvm::raw_string_ostream stream(output);
  auto write = [&](PlanOp plan) { return action.write(plan, stream); };
  if (failed(imports ? importModel(flags, action, stream)
                     : withPlan(flags, write)))
    return failure();
  writeOutput(flags.output, output);
  return success();
}

int main(int argc, char **argv) {
  return runTool("tuner-translate", argc, argv, [&] {
    dropLibraryFlags();
    Flags flags;
    cl::ParseCommandLineOptions(argc, argv, kOverview);

    if (flags.action.getNumOccurrences() == 0)
      throw storage::Error("give --import-onnx, --import-paddle, or one of the "
                           "--export flags in --help");
    checkDistinct(flags.output.getValue(), flags.input.getValue());
    return translate(flags,
                     kActions[llvm::to_underlying(flags.action.getValue())]);
  });
}
