#include "tuner-run/Step.h"

#include "tuner/Import/Onnx.h"
#include "tuner/Pipeline/Passes.h"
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

static std::unique_ptr<storage::TensorSource>
openWeights(const std::filesystem::path &path) {
  if (StringRef(path.native()).ends_with_insensitive(".safetensors"))
    return storage::openSafetensors(path);
  return openOnnxWeights(path);
}

std::unique_ptr<Step> Step::load(StringRef path, storage::TensorSource &data,
                                 const StepOptions &options) {
  Stopwatch stopwatch;
  Workspace workspace;
  OwningOpRef<ModuleOp> module = workspace.parse(path);
  if (!module)
    return nullptr;
  FailureOr<PlanOp> plan = getOrBuildPlan(*module, "tuner-run");
  if (failed(plan))
    return nullptr;
  auto step = std::make_unique<Step>();
  if (options.recordsRanges)
    step->probes = addRangeProbes(*plan);
  FailureOr<runtime::Executable> executable = compile(*plan, options.compile);
  if (failed(executable))
    return nullptr;

  step->executable = std::move(*executable);
  step->compileSeconds = stopwatch.getSeconds();
  std::unique_ptr<storage::TensorSource> weights = openWeights(
      options.weights.empty() ? findWeights(*module, path)
                              : std::filesystem::path(options.weights));
  checkDistinct(options.outputs, weights->getPath().string());
  step->trainer = std::make_unique<runtime::Trainer>(step->executable, *weights,
                                                     data, options.trainer);
  return step;
}

int64_t Step::countRows() const {
  if (executable.inputs.empty())
    return 0;
  return executable.inputs.front().type.shape.front() * executable.microBatches;
}

static std::string nameState(size_t stage, StringRef label) {
  return llvm::formatv("stage{0}.{1}", stage, label);
}

std::map<std::string, storage::TensorView> Step::getState() const {
  std::map<std::string, storage::TensorView> tensors = viewAll();
  for (const RangeProbe &probe : probes)
    for (const std::string &label : {probe.largest, probe.sum, probe.count})
      tensors.erase(nameState(probe.stage, label));
  return tensors;
}

std::map<std::string, storage::TensorView> Step::viewAll() const {
  std::map<std::string, storage::TensorView> tensors;
  for (auto [index, rank] : llvm::enumerate(executable.ranks)) {
    for (const runtime::PlacedTensor &parameter : rank.parameters)
      tensors[parameter.name] = trainer->view(index, parameter);
    for (const runtime::PlacedTensor &state : rank.state)
      tensors[nameState(index, state.name)] = trainer->view(index, state);
  }
  return tensors;
}

Ranges Step::getRanges() const {
  std::map<std::string, storage::TensorView> state = viewAll();
  Ranges ranges;
  for (const RangeProbe &probe : probes) {
    auto read = [&](StringRef label) {
      double number = 0;
      std::memcpy(&number, state.at(nameState(probe.stage, label)).bytes.data(),
                  sizeof number);
      return number;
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
