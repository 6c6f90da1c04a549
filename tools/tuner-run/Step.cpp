#include "tuner-run/Step.h"

#include "tuner/Import/Onnx.h"
#include "tuner/Pipeline/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

/// A relative path in the program starts from the program's folder.
static std::filesystem::path findWeights(ModuleOp module, StringRef program) {
  StringAttr recorded =
      TunerDialect::WeightsAttrHelper(module.getContext()).getAttr(module);
  if (!recorded)
    throw storage::Error(llvm::formatv(
        "{0} does not say where its weights are; give --weights=FILE",
        program));
  return std::filesystem::path(program.str()).parent_path() / recorded.str();
}

static std::string describeData(const runtime::Executable &executable,
                                storage::TensorSource &data) {
  SmallVector<std::string> tensors;
  for (const runtime::NamedTensor &input : executable.inputs) {
    std::optional<storage::TensorView> view = data.find(input.name);
    tensors.push_back(view ? "'" + input.name + "' as " + view->type.str()
                           : "no '" + input.name + "'");
  }
  return llvm::join(tensors, ", ");
}

LogicalResult Step::compile(StringRef path, const StepOptions &options) {
  Stopwatch stopwatch;
  Workspace workspace;
  OwningOpRef<ModuleOp> module = workspace.parse(path);
  if (!module)
    return failure();
  FailureOr<PlanOp> plan = getOrBuildPlan(*module, "tuner-run");
  if (failed(plan))
    return failure();
  if (options.recordsRanges)
    probes = addRangeProbes(*plan);
  FailureOr<runtime::Executable> compiled =
      tuner::compile(*plan, options.compile);
  if (failed(compiled))
    return failure();
  executable = std::move(*compiled);
  compileSeconds = stopwatch.getSeconds();
  if (options.trainer.timesLaunches) {
    FailureOr<LaunchIndex> index = LaunchIndex::build(*plan);
    if (failed(index))
      return failure();
    launches = std::move(*index);
  }

  const runtime::Mesh &mesh = executable.mesh;
  if (options.recordsRanges && mesh.data * mesh.sharding * mesh.tensor > 1)
    throw storage::Error(
        "--record-ranges takes no plan with data, sharding or tensor "
        "parallelism; record on the program before it is parallelised");
  if (options.trainer.processes)
    options.trainer.processes->checkFit(executable);
  weightsPath = options.weights.empty()
                    ? findWeights(*module, path)
                    : std::filesystem::path(options.weights);
  return success();
}

std::unique_ptr<Step> Step::load(StringRef path, storage::TensorSource &data,
                                 const StepOptions &options, Team &team) {
  auto step = std::make_unique<Step>();
  bool isCompiled = false;
  team.together([&] {
    isCompiled = succeeded(step->compile(path, options));
    if (!isCompiled && team.hasSeveral())
      throw storage::Error(llvm::formatv("cannot compile {0}", path));
  });
  if (!isCompiled)
    return nullptr;

  std::string tensors;
  team.together([&] { tensors = describeData(step->executable, data); });
  team.requireSame("data", tensors);

  std::unique_ptr<storage::TensorSource> weights;
  team.together([&] {
    weights = openWeights(step->weightsPath);
    checkDistinct(options.outputs, weights->getPath().string());
  });
  team.together([&] {
    step->trainer = std::make_unique<runtime::Trainer>(
        step->executable, *weights, data, options.trainer);
  });
  return step;
}

static std::string nameState(size_t stage, StringRef label) {
  return llvm::formatv("stage{0}.{1}", stage, label);
}

static llvm::StringSet<> nameProbes(ArrayRef<RangeProbe> probes) {
  llvm::StringSet<> names;
  for (const RangeProbe &probe : probes)
    for (const std::string &label : {probe.largest, probe.sum, probe.count})
      names.insert(nameState(probe.stage, label));
  return names;
}

std::map<std::string, runtime::Tensor> Step::collectState() {
  llvm::StringSet<> hidden = nameProbes(probes);
  std::map<std::string, runtime::Tensor> tensors;
  for (auto [index, stage] : llvm::enumerate(executable.stages)) {
    for (const runtime::PlacedTensor &parameter : stage.parameters)
      tensors[parameter.name] = trainer->collectParameter(index, parameter);
    for (const runtime::PlacedTensor &state : stage.state)
      if (std::string name = nameState(index, state.name);
          !hidden.contains(name))
        tensors[name] = trainer->collectState(index, state);
  }
  return tensors;
}

Ranges Step::collectRanges() {
  llvm::StringSet<> wanted = nameProbes(probes);
  std::map<std::string, double> numbers;
  for (auto [index, stage] : llvm::enumerate(executable.stages))
    for (const runtime::PlacedTensor &state : stage.state)
      if (std::string name = nameState(index, state.name);
          wanted.contains(name))
        llvm::copy(trainer->collectState(index, state).bytes,
                   reinterpret_cast<std::byte *>(&numbers[name]));

  Ranges ranges;
  for (const RangeProbe &probe : probes) {
    auto read = [&](StringRef label) {
      return numbers.at(nameState(probe.stage, label));
    };
    // Of several values with one key, the extremes count.
    Range &range = ranges[probe.key];
    range.largest = std::max(range.largest, read(probe.largest));
    double typical = read(probe.sum) / read(probe.count);
    if (typical > 0 && (range.typical == 0 || typical < range.typical))
      range.typical = std::min(typical, range.largest);
  }
  return ranges;
}
