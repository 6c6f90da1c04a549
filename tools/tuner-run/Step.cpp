#include "tuner-run/Step.h"

#include "tuner/Codegen/Compile.h"
#include "tuner/Import/Onnx.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Transforms/Evaluation.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

LogicalResult Step::compile(StringRef path, const Flags &flags) {
  Stopwatch stopwatch;
  Workspace workspace;
  OwningOpRef<ModuleOp> module = workspace.parse(path);
  if (!module)
    return failure();
  FailureOr<PlanOp> plan = getOrBuildPlan(*module, "tuner-run");
  if (failed(plan))
    return failure();
  // A relative path starts from the program's folder.
  if (StringAttr recorded =
          TunerDialect::WeightsAttrHelper(plan->getContext()).getAttr(*module))
    model = std::filesystem::path(path.str()).parent_path() / recorded.str();
  if (StringAttr labels = findPlainLabels(*plan))
    plainLabels = labels.str();

  auto compileInto = [&](PlanOp source, runtime::Executable &target) {
    FailureOr<runtime::Executable> compiled =
        tuner::compile(source, {flags.isa == InstructionSet::AVX2});
    if (succeeded(compiled))
      target = std::move(*compiled);
    return succeeded(compiled);
  };
  OwningOpRef<ModuleOp> copy =
      isGiven(flags.evalData) ? module->clone() : nullptr;
  if (isGiven(flags.recordRanges))
    probes = addRangeProbes(*plan);
  if (!compileInto(*plan, executable))
    return failure();
  if (copy) {
    reduceToEvaluation(findPlan(*copy));
    if (!compileInto(findPlan(*copy), evaluation))
      return failure();
  }
  compileSeconds = stopwatch.getSeconds();
  if (timesLaunches(flags)) {
    FailureOr<LaunchIndex> index = LaunchIndex::build(*plan);
    if (failed(index))
      return failure();
    launches = std::move(*index);
  }
  return success();
}

static void checkSourcesAreKept(const Flags &flags, const std::string &model) {
  std::vector<std::string> outputs = listOutputs(flags);
  if (savesOnnx(flags))
    outputs.push_back(flags.save + ".data");
  checkDistinct(outputs, {flags.weights, model});
  // This reads the model once more, so not without need.
  if (llvm::any_of(outputs, [](StringRef output) {
        return llvm::sys::fs::exists(output);
      }))
    for (const std::string &source : {flags.weights.getValue(), model})
      checkDistinct(outputs, listWeightFiles(source));
}

/// Finds what would fail later, and settles the trainer's options.
void Step::checkUse(StringRef path, const Flags &flags,
                    const Sources &sources) {
  const runtime::Mesh &mesh = executable.mesh;
  if (isGiven(flags.recordRanges) &&
      mesh.data * mesh.sharding * mesh.tensor > 1)
    throw storage::Error(
        "--record-ranges takes no plan with data, sharding or tensor "
        "parallelism; record on the program before it is parallelised");
  if (options.processes)
    options.processes->checkFit(executable);
  if (model.empty() && flags.weights.empty() && !sources.checkpoint)
    throw storage::Error(llvm::formatv(
        "{0} does not say where its weights are; give --weights=FILE", path));
  checkSourcesAreKept(flags, model);
  if (savesOnnx(flags)) {
    if (model.empty())
      throw storage::Error(llvm::formatv(
          "{0} was not imported, so it can be saved as .safetensors only",
          path));
    std::vector<std::string> names;
    for (const runtime::Stage &stage : executable.stages)
      for (const runtime::PlacedTensor &parameter : stage.parameters)
        names.push_back(parameter.name);
    checkOnnxTemplate(model, names);
  }

  if (!sources.checkpoint)
    return;
  auto progress = runtime::Progress::read(*sources.checkpoint);
  if ((isGiven(flags.seed) && progress.seed != options.seed) ||
      (flags.noShuffle && progress.shuffle))
    throw storage::Error(llvm::formatv(
        "the checkpoint is of a run with --seed={0}{1}", progress.seed,
        progress.shuffle ? " that shuffles" : " --no-shuffle"));
  options.seed = progress.seed;
  options.shuffle = progress.shuffle;
}

std::unique_ptr<Step> Step::load(StringRef path, const Flags &flags,
                                 const Sources &sources, Team &team) {
  auto step = std::make_unique<Step>();
  step->options = {flags.seed, !flags.noShuffle, team.getProcesses(),
                   timesLaunches(flags)};
  bool isCompiled = false;
  team.together([&] {
    isCompiled = succeeded(step->compile(path, flags));
    if (isCompiled)
      step->checkUse(path, flags, sources);
    else if (team.hasSeveral())
      throw storage::Error(llvm::formatv("cannot compile {0}", path));
  });
  if (!isCompiled)
    return nullptr;

  for (const Data *data : {&sources.data, &sources.evalData}) {
    std::string tensors;
    team.together([&] { tensors = data->describe(step->executable); });
    team.requireSame("data", tensors);
  }

  std::unique_ptr<storage::TensorSource> weights;
  team.together([&] {
    if (!sources.checkpoint)
      weights = openWeights(flags.weights.empty() ? step->model.string()
                                                  : flags.weights.getValue());
  });
  team.together([&] {
    step->trainer = std::make_unique<runtime::Trainer>(
        step->executable, weights ? *weights : *sources.checkpoint,
        sources.data.getShards(), step->options);
    if (sources.checkpoint)
      restoreCheckpoint(*step->trainer, step->executable, *sources.checkpoint);
    if (team.isLeader() && !step->plainLabels.empty())
      sources.data.warnOfCopiedLabels(step->plainLabels, step->executable);
  });
  if (sources.checkpoint)
    team.requireSame("checkpoint",
                     "that of step " +
                         std::to_string(step->trainer->getPosition().steps));
  if (isGiven(flags.evalData))
    team.together([&] {
      step->evaluator = std::make_unique<runtime::Trainer>(
          step->evaluation, sources.evalData.getShards(), team.getProcesses());
    });
  return step;
}

Score Step::evaluate() {
  runtime::Evaluation result;
  try {
    result = evaluator->evaluate(*trainer);
  } catch (const storage::Error &error) {
    throw storage::Error(std::string("--eval-data: ") + error.what());
  }
  Score score{trainer->getPosition().steps, result.loss};
  double counted = std::round(result.totals[kCountedLabels.str()]);
  if (counted > 0)
    score.accuracy = std::round(result.totals[kCorrectLabels.str()]) / counted;
  return score;
}

runtime::Tensors Step::collectParameters() {
  return runtime::collectParameters(*trainer, executable);
}

runtime::Tensors Step::collectCheckpoint() {
  return runtime::collectCheckpoint(*trainer, executable, options);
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

runtime::Tensors Step::collectState() {
  runtime::Tensors tensors = runtime::collectState(*trainer, executable);
  for (const RangeProbe &probe : probes)
    for (const std::string &label : {probe.largest, probe.sum, probe.count})
      tensors.erase("state." + label);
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
