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
  FailureOr<runtime::Executable> executable = compile(*plan, options.compile);
  if (failed(executable))
    return nullptr;

  auto step = std::make_unique<Step>();
  step->executable = std::move(*executable);
  step->compileSeconds = stopwatch.getSeconds();
  std::unique_ptr<storage::TensorSource> weights = openWeights(
      options.weights.empty() ? findWeights(*module, path)
                              : std::filesystem::path(options.weights));
  step->trainer = std::make_unique<runtime::Trainer>(step->executable, *weights,
                                                     data, options.trainer);
  return step;
}

int64_t Step::countRows() const {
  if (executable.inputs.empty())
    return 0;
  return executable.inputs.front().type.shape.front() * executable.microBatches;
}
